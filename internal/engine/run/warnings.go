package run

import (
	"net/http"
	"slices"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

// warningTransport keeps the warnings that the harness's writes draw.
type warningTransport struct{ ownTransport }

func (w warningTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.ownTransport.RoundTrip(request)
	if err == nil && request.Method != http.MethodGet {
		warnings, _ := utilnet.ParseWarningHeaders(response.Header.Values("Warning")) // kubectl too shows those that parse.
		for _, warning := range warnings {
			w.run.Objects.warnings = append(w.run.Objects.warnings, warning.Text)
		}
	}
	return response, err
}

// needWarning fails a step unless one of its writes drew the warning that it names.
func (o *Objects) needWarning(step scenario.Step) error {
	switch {
	case slices.ContainsFunc(o.warnings, func(warning string) bool { return strings.Contains(warning, step.Warns) }):
		return nil
	case len(o.warnings) == 0:
		return Failf(nil, "%s drew no warning, and should have drawn one with %q", step, step.Warns)
	}
	return Failf(nil, "%s drew no warning with %q, but %q", step, step.Warns, o.warnings)
}
