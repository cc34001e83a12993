package upgrade

import (
	"bufio"
	"context"
	"io"
	"net/http"

	"golang.org/x/net/websocket"
	"k8s.io/streaming/pkg/httpstream/wsstream"
)

// IsWebSocket reports whether a request asks for a WebSocket.
func IsWebSocket(request *http.Request) bool { return wsstream.IsWebSocketRequest(request) }

// Plain returns a request as one for JSON over HTTP.
func Plain(request *http.Request) *http.Request {
	plain := request.Clone(request.Context())
	plain.Header.Del("Upgrade")
	plain.Header.Del("Connection")
	plain.Header.Set("Accept", "application/json")
	return plain
}

// Watch answers a WebSocket watch from a plain one that it sends to next. A refusal passes as it is.
func Watch(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	response, err := next.RoundTrip(Plain(request))
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	return roundTrip(request, func(w http.ResponseWriter, request *http.Request) { ServeEvents(w, request, response.Body) })
}

// ServeEvents sends each line of events as one WebSocket message, and closes events when either side ends.
func ServeEvents(w http.ResponseWriter, request *http.Request, events io.ReadCloser) {
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	context.AfterFunc(ctx, func() { _ = events.Close() })
	websocket.Server{Handler: func(socket *websocket.Conn) {
		defer func() { _ = socket.Close() }()
		go func() {
			defer cancel()
			_, _ = io.Copy(io.Discard, socket) // Reading answers pings, and shows that the client has gone.
		}()
		for lines := bufio.NewReader(events); ; {
			line, err := lines.ReadString('\n')
			if err != nil || websocket.Message.Send(socket, line) != nil {
				return
			}
		}
	}}.ServeHTTP(w, request)
}
