package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"strings"
	"syscall"
	"time"

	kjson "sigs.k8s.io/json"
)

// The descriptors on which a worker finds its two links.
const (
	jobsFD   = 3
	worldsFD = 4
)

// maxStreams leaves room for every watch of a run.
const maxStreams = 1 << 16

var quiet = log.New(io.Discard, "", 0)

// socketPair returns this process's end of a new link, and the end to hand to a child.
func socketPair() (net.Conn, *os.File, error) {
	// No other child may inherit an end, or it would keep the link open after its worker has ended.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(fds[1]), "link")
	ours, err := connOf(fds[0])
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

func connOf(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "link")
	defer file.Close()
	return net.FileConn(file)
}

func http2Only() *http.Protocols {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	return &protocols
}

// dial speaks HTTP/2 on a link. Unless silence is zero, the link is closed once its peer has
// ignored a ping for that long.
func dial(conn net.Conn, silence time.Duration) (*http.ClientConn, error) {
	transport := &http.Transport{
		Protocols:          http2Only(),
		DisableCompression: true,
		DialContext:        func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		HTTP2:              &http.HTTP2Config{SendPingTimeout: silence / 10, PingTimeout: silence},
	}
	return transport.NewClientConn(context.Background(), "http", "link:80")
}

// serve answers requests on a link until it closes.
func serve(conn net.Conn, handler http.Handler) {
	listener := &oneConn{conn: conn, address: conn.LocalAddr(), closed: make(chan struct{})}
	server := &http.Server{
		Handler:   handler,
		Protocols: http2Only(),
		HTTP2:     &http.HTTP2Config{MaxConcurrentStreams: maxStreams},
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				close(listener.closed)
			}
		},
	}
	_ = server.Serve(listener) // It always ends with net.ErrClosed.
}

// oneConn is a listener that ends when its only connection does.
type oneConn struct {
	conn    net.Conn
	address net.Addr
	closed  chan struct{}
}

func (l *oneConn) Accept() (net.Conn, error) {
	if conn := l.conn; conn != nil {
		l.conn = nil
		return conn, nil
	}
	<-l.closed
	return nil, net.ErrClosed
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.address }

// refusal is an error that the peer answered with, unlike one of the link itself.
type refusal string

func (r refusal) Error() string { return string(r) }

// post sends a value to the peer. The caller closes the body of its answer.
func post(ctx context.Context, peer http.RoundTripper, path string, value any) (io.ReadCloser, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, refusal(err.Error())
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://link"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := peer.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		message, _ := io.ReadAll(response.Body)
		return nil, refusal(strings.TrimSpace(string(message)))
	}
	return response.Body, nil
}

func call[Answer any](ctx context.Context, peer http.RoundTripper, path string, question any) (Answer, error) {
	var answer Answer
	body, err := post(ctx, peer, path, question)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	return answer, decode(body, &answer)
}

// decode keeps whole numbers whole, as unstructured objects need.
func decode(body io.Reader, into any) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, into); err != nil {
		return refusal(err.Error())
	}
	return nil
}

// answering makes a function the other end of call.
func answering[Question, Answer any](answer func(*http.Request, Question) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var question Question
		var answered Answer
		var body []byte
		err := decode(r.Body, &question)
		if err == nil {
			answered, err = answer(r, question)
		}
		if err == nil {
			body, err = json.Marshal(answered)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = w.Write(body) // The caller sees a broken link for itself.
	}
}

// relay passes requests on to a transport under a new host name, and its errors back as broken
// streams.
func relay(transport http.RoundTripper, host string) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = "http", host, ""
			r.Out.URL.RawQuery, r.Out.RequestURI = r.In.URL.RawQuery, ""
		},
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler:  func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
}
