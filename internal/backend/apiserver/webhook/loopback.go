package webhook

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httputil"
	"path"
)

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// overTLS sends each request to its URL, and trusts only an authority in PEM.
func overTLS(authority []byte) http.Handler {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	return &httputil.ReverseProxy{
		// A real server cleans the path too, which envtest begins with two slashes.
		Rewrite:   func(proxied *httputil.ProxyRequest) { proxied.Out.URL.Path = path.Clean(proxied.In.URL.Path) },
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, DisableKeepAlives: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
}
