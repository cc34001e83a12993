package loopback

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/rehearse/rehearse/internal/history"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// proxy answers as an HTTP proxy. It never dials: every host is a mock, or else a stray.
func (s *Server) proxy(w http.ResponseWriter, request *http.Request) {
	handler, known := s.handlerFor(request.Host)
	if request.Method != http.MethodConnect {
		handler.ServeHTTP(w, request)
		return
	}
	raw, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = raw.Close() }()
	defer context.AfterFunc(s.ctx, func() { _ = raw.Close() })()
	if _, err := io.WriteString(raw, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	connection, err := s.open(tunnel{raw, bufio.NewReader(io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), raw))}, request.URL.Hostname())
	switch {
	case err == nil:
		s.serveOne(connection, handler)
	case s.ctx.Err() != nil:
	case known:
		s.wiring.Log(history.Log{Text: fmt.Sprintf("rehearse: no TLS with the mock of %s; does the client trust $SSL_CERT_FILE? %v", request.Host, err)})
	default:
		// No request will come, but the attempt is a stray call all the same.
		stray := &http.Request{Method: http.MethodConnect, URL: &url.URL{Scheme: "https", Host: request.Host}, Host: request.Host, Header: http.Header{}, Body: http.NoBody}
		if response, err := s.wiring.Stray.RoundTrip(stray.WithContext(s.ctx)); err == nil {
			_ = response.Body.Close()
		}
	}
}

// handlerFor finds who answers for a HOST or HOST:PORT.
func (s *Server) handlerFor(address string) (handler http.Handler, known bool) {
	if own, found := s.handlers[address]; found {
		return own, true // for clients that ignore NO_PROXY
	}
	if name, found := s.wiring.MockFor(address); found {
		return s.handlers[s.MockAddresses[name]], true
	}
	return relay(s.wiring.Stray), false
}

// tunnel is a connection whose first bytes can be looked at.
type tunnel struct {
	net.Conn
	reader *bufio.Reader
}

func (t tunnel) Read(buffer []byte) (int, error) { return t.reader.Read(buffer) }

// open plays the host's side of TLS, if that is what the client speaks.
func (s *Server) open(connection tunnel, host string) (net.Conn, error) {
	first, err := connection.reader.Peek(1)
	if err != nil || first[0] != tlsHandshake {
		return connection, err
	}
	config, err := s.site.serving(host)
	if err != nil {
		return nil, err
	}
	secure := tls.Server(connection, config)
	return secure, secure.HandshakeContext(s.ctx)
}

// serveOne serves HTTP on one connection until it closes.
func (s *Server) serveOne(connection net.Conn, handler http.Handler) {
	listener := make(singleListener, 1)
	listener <- connection
	server := s.httpServer(handler)
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked {
			close(listener)
		}
	}
	_ = server.Serve(listener)
}

type singleListener chan net.Conn

func (l singleListener) Accept() (net.Conn, error) {
	if connection, open := <-l; open {
		return connection, nil
	}
	return nil, net.ErrClosed
}

func (singleListener) Close() error   { return nil }
func (singleListener) Addr() net.Addr { return &net.TCPAddr{} }
