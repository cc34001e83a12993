package tap

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/httpbody"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/scenario"
)

// Mock returns the line's way to a mock. With a nil service it takes calls that no mock answers for.
func (l *Line) Mock(name string, service mock.Mock) http.RoundTripper {
	return &mockLine{line: l, name: name, service: service}
}

type mockLine struct {
	line    *Line
	name    string
	service mock.Mock
}

func (m *mockLine) RoundTrip(request *http.Request) (*http.Response, error) {
	l := m.line
	body, unread := readBody(request, httpbody.Limit)
	if unread != nil && !httpbody.IsTooLarge(unread) {
		return nil, unread
	}
	l.slowZombie()
	address := *request.URL
	address.User = nil
	call := history.Call{Mock: m.name, Method: request.Method, URL: address.String()}
	routed := false
	if m.service != nil {
		call.Route, routed = m.service.Route(request)
	}

	signature := l.controller + " " + m.name + " " + request.Method + " " + request.URL.Path
	if err := l.hold(request.Context(), signature, l.tap.config.Recorder.Ask(l.controller+" "+m.name+" "+call.Route, signature)); err != nil {
		return nil, err
	}
	if !routed {
		call.Route = ""
		return m.refuse(request, call, http.StatusNotFound, "no mock has a route for this call")
	}
	if unread != nil {
		return m.refuse(request, call, http.StatusRequestEntityTooLarge, unread.Error())
	}
	fault := l.strike("", m.name+" "+call.Route, func(fault *Fault) bool {
		when := fault.spec.When
		return (when.Mock != "" || when.Route != "") && (when.Mock == "" || when.Mock == m.name) && (when.Route == "" || when.Route == call.Route)
	})
	send := func() (*http.Response, error) { return m.forward(request, body, call) }
	if fault == nil {
		return send()
	}
	call.Fault = fault.spec.Do
	switch fault.spec.Do {
	case scenario.FaultError:
		return m.refuse(request, call, fault.code(), injectedMessage)
	case scenario.FaultCrashBefore:
		l.record(history.Entry{Call: &call})
	}
	return l.suffer(request.Context(), fault, send)
}

func (m *mockLine) refuse(request *http.Request, call history.Call, code int, message string) (*http.Response, error) {
	leave, err := m.line.enter()
	if err != nil {
		return nil, err
	}
	defer leave()
	call.Code = code
	m.line.record(history.Entry{Call: &call})
	return jsonResponse(request, code, fmt.Appendf(nil, `{"message":%q}`, message)), nil
}

func (m *mockLine) forward(request *http.Request, body []byte, call history.Call) (*http.Response, error) {
	l := m.line
	leave, err := l.enter()
	if err != nil {
		return nil, err
	}
	defer leave()
	// A mock that hangs lets go when its caller dies.
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	go func() {
		select {
		case <-l.cut:
			cancel()
		case <-ctx.Done():
		}
	}()

	entry := -1
	response, err := m.service.Call(outgoing(ctx, request, body), func(receipt mock.Receipt) {
		call.Receipt = &receipt
		entry = l.record(history.Entry{Call: new(call)})
	})
	if err == nil {
		reply, broken := io.ReadAll(response.Body)
		_ = response.Body.Close()
		response.Body = io.NopCloser(io.MultiReader(bytes.NewReader(reply), ending{broken}))
		response.Request = request
		call.Code, call.ReplyDigest = response.StatusCode, fmt.Sprintf("%d %.8x", response.StatusCode, sha256.Sum256(reply))
	}
	if entry < 0 {
		l.record(history.Entry{Call: &call})
	} else {
		l.tap.config.Recorder.With(func(recorded *history.History) { recorded.Entries[entry].Call = &call })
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
