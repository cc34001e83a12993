// Package upgrade answers requests that switch from HTTP to SPDY or WebSocket: a pod's exec, and a watch.
package upgrade

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
)

// Requested reports whether a request asks to switch protocols.
func Requested(request *http.Request) bool { return request.Header.Get("Upgrade") != "" }

// roundTrip runs a handler that takes over its connection, in memory. As from an http.Transport, the body of
// a 101 response is that connection. Closing it ends the handler's context.
func roundTrip(request *http.Request, handler http.HandlerFunc) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	client, server := net.Pipe()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	go func() {
		defer func() { _ = server.Close() }()
		handler(&pipeWriter{Conn: server, header: http.Header{}}, request.WithContext(ctx))
	}()
	reader := bufio.NewReader(client)
	response, err := http.ReadResponse(reader, request)
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = connection{reader, client, cancel}
	return response, nil
}

type connection struct {
	io.Reader
	io.Writer
	cancel context.CancelFunc
}

func (c connection) Close() error {
	c.cancel()
	return nil
}

// pipeWriter is an http.ResponseWriter that can be hijacked.
type pipeWriter struct {
	net.Conn
	header http.Header
}

func (w *pipeWriter) Header() http.Header { return w.header }

// WriteHeader has no error to return: a client that has gone shows in the next read.
func (w *pipeWriter) WriteHeader(code int) {
	_, _ = fmt.Fprintf(w.Conn, "HTTP/1.1 %d %s\r\n", code, http.StatusText(code))
	_ = w.header.Write(w.Conn)
	_, _ = io.WriteString(w.Conn, "\r\n")
}

func (w *pipeWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return w.Conn, bufio.NewReadWriter(bufio.NewReader(w.Conn), bufio.NewWriter(w.Conn)), nil
}
