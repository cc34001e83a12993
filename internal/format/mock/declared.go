package mock

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// declaredMock is one run's copy of a Service.
type declaredMock struct {
	routes  []route
	handler http.Handler
	// mux is the handler, when it is what knows which calls are served.
	mux *http.ServeMux

	mutex  sync.Mutex
	states []routeState
}

type routeState struct {
	// given counts the declared replies that were given, and accepted the calls that took effect.
	given, accepted int
	script          []scenario.Reply
	byKey           map[string]answer
}

func (m *declaredMock) find(request *http.Request) (index int, path map[string]string) {
	if m.mux != nil {
		if _, pattern := m.mux.Handler(request); pattern == "" {
			return -1, nil
		}
	}
	for i, route := range m.routes {
		if route.isForPods() {
			continue
		}
		if path, matches := route.pattern.match(request); matches {
			return i, path
		}
	}
	return -1, nil
}

func (m *declaredMock) Route(request *http.Request) (name string, found bool) {
	if index, _ := m.find(request); index >= 0 {
		return m.routes[index].Name, true
	}
	return "", false
}

func (m *declaredMock) Script(name string, replies []scenario.Reply) error {
	var names []string
	for i, route := range m.routes {
		if names = append(names, route.Name); route.Name != name {
			continue
		}
		if err := route.check(replies); err != nil {
			return err
		}
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.states[i].script = replies
		return nil
	}
	return errors.New(yamlfile.Unknown("route", name, names))
}

// turn is how a route will answer one call.
type turn struct {
	// reply is laid over ordinary, the route's declared success.
	reply, ordinary scenario.Reply
	number          int
	// handled says that the Go handler gives the ordinary answer.
	handled bool
}

func (m *declaredMock) Call(request *http.Request, accept func(Receipt)) (*http.Response, error) {
	body, err := readAll(request)
	if httpbody.IsTooLarge(err) {
		return Deliver(request, answer{status: http.StatusRequestEntityTooLarge, header: http.Header{}, body: []byte(err.Error())}.response(), "")
	}
	if err != nil {
		return nil, err
	}
	index, path := m.find(request)
	if index < 0 {
		return Deliver(request, answer{status: http.StatusNotFound, header: http.Header{}}.response(), "")
	}
	route, state := m.routes[index], &m.states[index]
	key := request.Header.Get(route.IdempotencyKey)

	m.mutex.Lock()
	if first, repeated := state.byKey[key]; repeated {
		m.mutex.Unlock()
		accept(Receipt{Replay: true, Body: decodeBody(request, body)})
		return Deliver(request, first.response(), "")
	}
	turn := state.next(route, m.handler != nil)
	lookup := variables(turn.number, path, request)
	ordinary, err := render(turn.ordinary, lookup)
	own, ownErr := render(turn.reply, lookup)
	if turn.handled && turn.reply.Accepts() {
		m.mutex.Unlock() // A handler may wait.
		ordinary, err = m.serve(request, body)
		m.mutex.Lock()
	}
	result := overlay(ordinary, turn.reply, own)
	err = errors.Join(err, ownErr)
	accepted := err == nil && turn.reply.Accepts() && ordinary.status < http.StatusBadRequest
	if accepted {
		state.remember(key, result, ordinary)
	}
	m.mutex.Unlock()

	if err != nil {
		return nil, err
	}
	if accepted {
		accept(Receipt{Effect: route.Effect, Body: decodeBody(request, body)})
	}
	return Deliver(request, result.response(), turn.reply.Break)
}

func readAll(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, request.Context().Err()
	}
	defer request.Body.Close()
	body, err := httpbody.Read(request.Body, request.ContentLength, httpbody.Limit)
	return body, errors.Join(err, request.Context().Err())
}

func (s *routeState) next(route route, hasHandler bool) turn {
	turn := turn{number: s.accepted + 1, handled: hasHandler && len(route.Replies) == 0}
	if len(s.script) > 0 {
		turn.reply = s.script[0]
		s.script = s.script[min(1, len(s.script)-1):]
	}
	if turn.reply.IsZero() && len(route.Replies) > 0 {
		turn.reply = route.Replies[min(s.given, len(route.Replies)-1)]
		s.given++
		if !turn.reply.Fails() && turn.reply.Break == "" {
			return turn
		}
	}
	for _, reply := range slices.Backward(route.Replies) {
		if !reply.Fails() {
			turn.ordinary = reply
			break
		}
	}
	return turn
}

// remember counts an accepted call. If it was answered with an error all the same, a repeat under
// its key gets the success that the caller missed.
func (s *routeState) remember(key string, given, ordinary answer) {
	s.accepted++
	if key == "" {
		return
	}
	if s.byKey == nil {
		s.byKey = map[string]answer{}
	}
	if s.byKey[key] = given; given.status >= http.StatusBadRequest {
		s.byKey[key] = ordinary
	}
}

// serve runs the Go handler. As under net/http, its panic breaks the connection.
func (m *declaredMock) serve(request *http.Request, body []byte) (result answer, err error) {
	result.header = http.Header{}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the mock's handler panicked: %v", cause)
		}
	}()
	incoming := request.Clone(request.Context())
	incoming.Body, incoming.RequestURI = io.NopCloser(bytes.NewReader(body)), request.URL.RequestURI()
	recorder := httptest.NewRecorder()
	m.handler.ServeHTTP(recorder, incoming)
	return answer{status: recorder.Code, header: recorder.Header(), body: recorder.Body.Bytes()}, nil
}
