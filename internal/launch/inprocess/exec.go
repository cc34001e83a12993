package inprocess

import (
	"net/http"
	"strings"

	"k8s.io/client-go/transport"

	"github.com/rehearse/rehearse/internal/base/upgrade"
)

// catchExec keeps client-go's executors off the network. They dial a socket of their own, whatever a config's
// Transport is, so their requests go to the tap with no upgrade, and it fails the scenario with the reason.
func catchExec(api http.RoundTripper) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return execCatcher{api: api, next: next} }
}

type execCatcher struct{ api, next http.RoundTripper }

func (c execCatcher) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/exec") && request.URL.Query().Has("command") {
		return c.api.RoundTrip(upgrade.Plain(request))
	}
	return c.next.RoundTrip(request)
}
