// Package loopback puts a run's tap and mocks on sockets, for controllers in other processes.
package loopback

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

const localhost = "127.0.0.1"

// Options says where a Server listens.
type Options struct {
	// Address is the IP address that it listens on and puts in URLs. The default is 127.0.0.1.
	Address string
	// Site supplies ports and certificates. With none, the server has one of its own.
	Site *Site
	// Listen replaces net.Listen.
	Listen func(network, address string) (net.Listener, error)
	// OnlyAPI leaves out the mocks and the proxy.
	OnlyAPI bool
}

// Server serves one instance of a controller.
type Server struct {
	// APIAddress is the HOST:PORT of the API, which speaks TLS and asks for Token.
	APIAddress string
	Token      string
	// CA, as PEM, vouches for the API and for the hosts that mocks answer for.
	CA []byte
	// MockAddresses has the HOST:PORT of each mock, which speaks plain HTTP.
	MockAddresses map[string]string

	wiring       operator.Wiring
	address      string
	site         *Site
	bind         func(network, address string) (net.Listener, error)
	proxyAddress string
	// handlers are found by the HOST:PORT that they listen on.
	handlers map[string]http.Handler
	ctx      context.Context
	closers  []func()
}

// Serve listens for the API, for each mock, and as the HTTP proxy of every other call.
func Serve(wiring operator.Wiring, options Options) (*Server, error) {
	ctx, end := context.WithCancel(context.Background())
	s := &Server{
		Token: rand.Text(), MockAddresses: map[string]string{},
		wiring: wiring, address: cmp.Or(options.Address, localhost), site: options.Site, bind: options.Listen,
		handlers: map[string]http.Handler{}, ctx: ctx, closers: []func(){end},
	}
	if s.bind == nil {
		s.bind = net.Listen
	}
	if err := s.start(options.OnlyAPI); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) start(onlyAPI bool) (err error) {
	if s.site == nil {
		if s.site, err = NewSite(); err != nil {
			return err
		}
		s.closers = append(s.closers, s.site.Close)
	}
	s.CA = s.site.PEM
	secure, err := s.site.serving(s.address, "localhost")
	if err != nil {
		return err
	}
	if s.APIAddress, err = s.listen("api", Authenticated(s.Token, relay(s.wiring.API)), secure); err != nil || onlyAPI {
		return err
	}
	for name, endpoint := range s.wiring.Mocks {
		if s.MockAddresses[name], err = s.listen("mock "+name, relay(endpoint.Transport), nil); err != nil {
			return err
		}
	}
	s.proxyAddress, err = s.listen("proxy", http.HandlerFunc(s.proxy), nil)
	return err
}

func (s *Server) listen(name string, handler http.Handler, secure *tls.Config) (address string, err error) {
	port, err := s.site.Port(name)
	if err != nil {
		return "", err
	}
	address = net.JoinHostPort(s.address, strconv.Itoa(port))
	listener, err := s.bind("tcp", address)
	// A process being forked holds copies of closed sockets until it has started its program.
	for patience := 200; errors.Is(err, syscall.EADDRINUSE) && patience > 0; patience-- {
		time.Sleep(10 * time.Millisecond)
		listener, err = s.bind("tcp", address)
	}
	if err != nil {
		return "", err
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	if name != "proxy" {
		s.handlers[address] = handler
	}
	server := s.httpServer(handler)
	s.closers = append(s.closers, func() { _, _ = server.Close(), listener.Close() })
	go func() { _ = server.Serve(listener) }()
	return address, nil
}

func (s *Server) httpServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: httpbody.Draining(handler), ErrorLog: silence(), BaseContext: func(net.Listener) context.Context { return s.ctx }}
}

// silence takes net/http's complaints about connections, which crashes and faults break by design.
func silence() *log.Logger { return log.New(io.Discard, "", 0) }

// Close breaks every connection. It does not wait for requests, so one of them may call it.
func (s *Server) Close() {
	for _, closer := range s.closers {
		closer()
	}
}

// Kubeconfig returns a file that leads to the API, with the wiring's namespace as its default.
func (s *Server) Kubeconfig() []byte {
	type fields = map[string]any
	entry := func(key string, value fields) []fields { return []fields{{"name": "rehearse", key: value}} }
	// JSON is YAML too, and scripts can read it with no library.
	text, _ := json.MarshalIndent(fields{
		"apiVersion": "v1", "kind": "Config", "current-context": "rehearse",
		"clusters": entry("cluster", fields{"server": "https://" + s.APIAddress, "certificate-authority-data": s.CA}),
		"users":    entry("user", fields{"token": s.Token}),
		"contexts": entry("context", fields{"cluster": "rehearse", "user": "rehearse", "namespace": s.wiring.Namespace}),
	}, "", "  ")
	return text
}

// ProxyEnv returns the variables that send a process's HTTP calls here, and make it trust the CA,
// which the caller has put at caFile.
func (s *Server) ProxyEnv(caFile string) map[string]string {
	proxy, direct := "http://"+s.proxyAddress, s.address+",localhost"
	env := map[string]string{
		"HTTP_PROXY": proxy, "http_proxy": proxy, "HTTPS_PROXY": proxy, "https_proxy": proxy,
		"NO_PROXY": direct, "no_proxy": direct, "NODE_USE_ENV_PROXY": "1",
	}
	for _, name := range []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "AWS_CA_BUNDLE"} {
		env[name] = caFile
	}
	return env
}

// Authenticated answers as an API server does to a request that lacks the bearer token.
func Authenticated(wanted string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(wanted)) != 1 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = io.WriteString(w, `{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","message":"Unauthorized","reason":"Unauthorized","code":401}`)
			return
		}
		request.Header.Del("Authorization")
		request.Header.Del("Accept-Encoding") // the tap reads the replies
		next.ServeHTTP(w, request)
	})
}

// relay serves requests from a transport. Replies stream, and an error breaks the connection.
func relay(transport http.RoundTripper) http.Handler {
	return &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: silence(),
		Rewrite: func(proxied *httputil.ProxyRequest) {
			out := proxied.Out
			out.URL.Scheme, out.URL.Host, out.URL.RawQuery, out.RequestURI = "http", proxied.In.Host, proxied.In.URL.RawQuery, ""
			if proxied.In.TLS != nil {
				out.URL.Scheme = "https"
			}
			if out.Body == nil {
				out.Body = http.NoBody
			}
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
}
