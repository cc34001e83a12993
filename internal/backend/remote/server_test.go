package remote

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyAnUpgradeGoesOverHTTP1(t *testing.T) {
	api := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	api.EnableHTTP2 = true
	api.StartTLS()
	defer api.Close()
	s, err := newServer(Access{Kubeconfig: fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Config", "current-context": "c",
		"clusters": [{"name": "c", "cluster": {"server": %q, "insecure-skip-tls-verify": true}}],
		"contexts": [{"name": "c", "context": {"cluster": "c"}}]}`, api.URL)}, true)
	if err != nil {
		t.Fatal(err)
	}
	for want, header := range map[int]http.Header{2: {}, 1: {"Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}}} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/api/v1/namespaces/n/pods/p/exec", http.NoBody)
		request.Header = header
		response, err := s.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.ProtoMajor != want {
			t.Errorf("with %v: %s", header, response.Proto)
		}
	}
}
