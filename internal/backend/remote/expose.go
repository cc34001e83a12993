package remote

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/rehearse/rehearse/internal/backend"
)

// Host is how a cluster reaches this machine.
type Host struct {
	// Listen is the local address to listen on, and Name what the cluster calls it.
	Listen, Name string
}

// Loopback is the Host for a server that runs on this machine.
var Loopback = Host{Listen: "127.0.0.1", Name: "127.0.0.1"}

type identity struct {
	certificate tls.Certificate
	caBundle    []byte
}

// lazyIdentity makes a serving certificate when one is first needed.
func lazyIdentity(host Host) func() (identity, error) {
	return sync.OnceValues(func() (identity, error) {
		chain, key, err := cert.GenerateSelfSignedCertKey(host.Name, nil, nil)
		if err != nil {
			return identity{}, err
		}
		certificate, err := tls.X509KeyPair(chain, key)
		return identity{certificate: certificate, caBundle: chain}, err
	})
}

func (r *run) Expose(handler http.Handler) (backend.Endpoint, error) {
	host := r.server.access.Host
	identity, err := r.server.identity()
	if err != nil {
		return backend.Endpoint{}, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return backend.Endpoint{}, errClosed
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host.Listen, "0"))
	if err != nil {
		return backend.Endpoint{}, fmt.Errorf("listening for the cluster: %w", err)
	}
	exposed := &http.Server{
		Handler:           handler,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{identity.certificate}},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	r.exposed = append(r.exposed, exposed)
	r.goroutines.Go(func() {
		defer func() { _ = listener.Close() }()
		_ = exposed.ServeTLS(listener, "", "")
	})
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	return backend.Endpoint{URL: "https://" + net.JoinHostPort(host.Name, port), CABundle: identity.caBundle}, nil
}
