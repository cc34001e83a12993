// Package serve puts the in-memory API and the simulated cluster on a loopback port, for kubectl
// and for controllers that are started by hand.
package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/backend/simulator"
	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/launch/loopback"
)

// Options configure Run.
type Options struct {
	// Kubeconfig is the file to write. It must be absent, empty, or one that Run wrote.
	Kubeconfig string
	// Address is a loopback HOST:PORT. The default is a free port on 127.0.0.1.
	Address string
	CRDs    []*apiextensionsv1.CustomResourceDefinition
	// Ready, if set, is called once the kubeconfig is there.
	Ready func(url string)
}

// InputError is a mistake in the options, as opposed to a failure of the machine.
type InputError struct{ Message string }

func (e *InputError) Error() string { return e.Message }

// Run serves until ctx ends, and then removes the kubeconfig, which is of no more use.
func Run(ctx context.Context, options Options) error {
	if err := checkReplaceable(options.Kubeconfig); err != nil {
		return err
	}
	listener, err := listen(cmp.Or(options.Address, "127.0.0.1:0"))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	secure, authority, err := certify(listener.Addr().(*net.TCPAddr).IP)
	if err != nil {
		return err
	}
	running, err := start(context.WithoutCancel(ctx), options.CRDs)
	if err != nil {
		return err
	}
	defer running.api.Close()

	// Clients send a token only over TLS.
	url, token := "https://"+listener.Addr().String(), rand.Text()
	remove, err := writeKubeconfig(options.Kubeconfig, url, authority, token)
	if err != nil {
		return err
	}
	defer remove()
	server := &http.Server{
		Handler: httpbody.Draining(loopback.Authenticated(token, running.api)), TLSConfig: secure,
		ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error { return errors.Join(running.drive(ctx), server.Close()) })
	if options.Ready != nil {
		options.Ready(url)
	}
	return group.Wait()
}

// listen refuses any address that another machine could reach, since every client has every right.
func listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	parsed, parseErr := netip.ParseAddrPort(net.JoinHostPort(host, port))
	if err != nil || parseErr != nil || !parsed.Addr().IsLoopback() {
		return nil, &InputError{fmt.Sprintf("%q is not a loopback address and port, such as 127.0.0.1:6443", address)}
	}
	return net.Listen("tcp", parsed.String())
}

func certify(address net.IP) (secure *tls.Config, authorityPEM []byte, err error) {
	authority, err := loopback.NewAuthority()
	if err != nil {
		return nil, nil, err
	}
	certificate, key, err := authority.Issue(address.String(), "localhost")
	if err != nil {
		return nil, nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, authority.PEM, err
}

// simulation is an API server and the simulator that follows it.
type simulation struct {
	api       *apiserver.Server
	simulator *simulator.Simulator
	changed   chan struct{}
}

func start(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) (s *simulation, err error) {
	s = &simulation{changed: make(chan struct{}, 1)}
	// A seed of its own keeps the UIDs of one session apart from those of the last.
	s.api, err = apiserver.New(apiserver.Options{CRDs: crds, Seed: time.Now().UnixNano(), OnChange: func(change kube.Change) {
		s.simulator.Observe(change)
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}})
	if err != nil {
		return nil, err
	}
	s.simulator = simulator.New(&kube.Client{Transport: s.api, Manager: simulator.Manager}, s.api.Catalog, simulator.Options{})
	if err := s.simulator.ObserveNamespaces(ctx); err != nil {
		return nil, err
	}
	return s, s.simulator.Settle(ctx)
}

func (s *simulation) drive(ctx context.Context) error {
	for {
		var due <-chan time.Time
		if next, found := s.simulator.NextWake(true); found {
			due = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.changed:
		case <-due:
		}
		s.simulator.Wake(true)
		if err := s.simulator.Settle(ctx); err != nil && ctx.Err() == nil {
			return err
		}
	}
}
