package tap

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"

	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/history"
)

// Mock returns the connection's way to a mock, which from then on also answers for pods. With a nil service it
// takes calls that no mock answers for.
func (c *Connection) Mock(name string, service mock.Mock) http.RoundTripper {
	if pods, answers := service.(mock.Pods); answers {
		c.pods[name] = pods
	}
	return &mockConnection{connection: c, name: name, service: service}
}

type mockConnection struct {
	connection *Connection
	name       string
	service    mock.Mock
}

func (m *mockConnection) RoundTrip(request *http.Request) (*http.Response, error) {
	c := m.connection
	body, unread := readBody(request, httpbody.Limit)
	if unread != nil && !httpbody.IsTooLarge(unread) {
		return nil, unread
	}
	c.slowAfterClose()
	address := *request.URL
	address.User = nil
	call := history.Call{Mock: m.name, Method: request.Method, URL: address.String()}
	routed := false
	if m.service != nil {
		call.Route, routed = m.service.Route(request)
	}

	signature := c.controller + " " + m.name + " " + request.Method + " " + request.URL.Path
	if err := c.hold(request.Context(), signature, c.tap.config.Recorder.NoteRequest(c.controller+" "+m.name+" "+call.Route, signature)); err != nil {
		return nil, err
	}
	if !routed {
		call.Route = ""
		return m.refuse(request, call, http.StatusNotFound, "no mock has a route for this call")
	}
	if unread != nil {
		return m.refuse(request, call, http.StatusRequestEntityTooLarge, unread.Error())
	}
	return c.tap.config.Intercept(&Call{
		Context: request.Context(), Controller: c.controller, Request: &history.Request{}, Mock: m.name, Route: call.Route,
		Send:       func() (*http.Response, error) { return m.forward(request, body, call) },
		Refuse:     func(code int) (*http.Response, error) { return m.refuse(request, call, code, injectedMessage) },
		connection: c, entry: history.Entry{Call: &call},
	})
}

func (m *mockConnection) refuse(request *http.Request, call history.Call, code int, message string) (*http.Response, error) {
	leave, err := m.connection.enter()
	if err != nil {
		return nil, err
	}
	defer leave()
	call.Code = code
	m.connection.record(history.Entry{Call: &call})
	return jsonResponse(request, code, fmt.Appendf(nil, `{"message":%q}`, message)), nil
}

func (m *mockConnection) forward(request *http.Request, body []byte, call history.Call) (*http.Response, error) {
	c := m.connection
	leave, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer leave()
	// A mock that hangs lets go when its caller dies.
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	go func() {
		select {
		case <-c.closed:
			cancel()
		case <-ctx.Done():
		}
	}()

	entry := -1
	response, err := m.service.Call(outgoing(ctx, request, body), func(receipt mock.Receipt) {
		call.Receipt = &receipt
		entry = c.record(history.Entry{Call: new(call)})
	})
	if err == nil {
		reply, broken := io.ReadAll(response.Body)
		_ = response.Body.Close()
		response.Body = io.NopCloser(io.MultiReader(bytes.NewReader(reply), ending{broken}))
		response.Request = request
		call.Code, call.ReplyDigest = response.StatusCode, fmt.Sprintf("%d %.8x", response.StatusCode, sha256.Sum256(reply))
	}
	if entry < 0 {
		c.record(history.Entry{Call: &call})
	} else {
		c.tap.config.Recorder.With(func(recorded *history.History) { recorded.Entries[entry].Call = &call })
	}
	return response, err
}

// ending ends a body as the mock's did: cleanly, or with its error.
type ending struct{ err error }

func (e ending) Read([]byte) (int, error) {
	if e.err != nil {
		return 0, e.err
	}
	return 0, io.EOF
}
