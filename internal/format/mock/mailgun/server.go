// Package mailgun implements the Mailgun mock, for project files and for the public fakes/mailgun.
package mailgun

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/jarcoal/httpmock"

	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// The routes, as scenarios and [Server.Script] name them.
const (
	// RouteSend is POST /v3/{domain}/messages.
	RouteSend = "send"
	// RouteEvents is GET /v3/{domain}/events, and the paging links below it.
	RouteEvents = "events"
)

var (
	routes     = []string{RouteSend, RouteEvents}
	sendPath   = regexp.MustCompile(`^/v3/([^/?]+)/messages$`)
	eventsPath = regexp.MustCompile(`^/v3/([^/?]+)/events(?:/([^/?]+))?$`)
)

// Options describes the account. The zero value takes any domain and any key that is not empty.
type Options struct {
	// Domain, if set, is the only one that exists.
	Domain string
	// APIKey, if set, is the only one that is taken.
	APIKey string
}

// Server is one Mailgun account. It is safe for concurrent use.
type Server struct {
	options   Options
	transport *httpmock.MockTransport

	mutex          sync.Mutex
	ledger         []Message
	requests       []Request
	scripts        map[string][]scenario.Reply
	lag, retention time.Duration
}

// Request is an entry in the log of all calls, whether or not they sent anything.
type Request struct {
	Time time.Time
	// Route is empty for a call that matched none.
	Route  string
	Method string
	Path   string
	// Status is the reply's, even if the connection then broke.
	Status int
}

// New returns an account with an empty ledger.
func New(options Options) *Server {
	s := &Server{
		options: options, transport: httpmock.NewMockTransport(),
		scripts: map[string][]scenario.Reply{}, lag: defaultLag, retention: defaultRetention,
	}
	s.transport.RegisterRegexpResponder(http.MethodPost, sendPath, s.responder(RouteSend, s.send))
	s.transport.RegisterRegexpResponder(http.MethodGet, eventsPath, s.responder(RouteEvents, s.events))
	s.transport.RegisterNoResponder(s.responder("", func(*http.Request) *http.Response { return failure(http.StatusNotFound, "Not Found") }))
	return s
}

// Client returns a client whose every request, to any host, is answered by s.
func (s *Server) Client() *http.Client { return &http.Client{Transport: s} }

// Messages returns the ledger: each mail that was accepted, oldest first.
func (s *Server) Messages() []Message {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	messages := make([]Message, len(s.ledger))
	for i, message := range s.ledger {
		messages[i] = message.clone()
	}
	return messages
}

// Requests returns the log of calls, oldest first.
func (s *Server) Requests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

// RoundTrip answers a request in process. A broken connection is an error, from it or from the body.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	return s.call(request, func(mock.Receipt) {})
}

// ServeHTTP answers a request from a listener. A broken connection is really broken.
func (s *Server) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	httpbody.Draining(http.HandlerFunc(s.serve)).ServeHTTP(writer, request)
}

func (s *Server) serve(writer http.ResponseWriter, request *http.Request) {
	response, err := s.RoundTrip(request)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer response.Body.Close()
	maps.Copy(writer.Header(), response.Header)
	writer.WriteHeader(response.StatusCode)
	if _, err := io.Copy(writer, response.Body); err != nil {
		// The abort that follows is the answer, whether or not the first half got out.
		_ = http.NewResponseController(writer).Flush()
		panic(http.ErrAbortHandler)
	}
}

// Script sets a route's replies from here on. They are given in turn, and the last one repeats.
// With none, the route behaves normally again.
func (s *Server) Script(route string, replies ...scenario.Reply) error {
	if !slices.Contains(routes, route) {
		return fmt.Errorf("the Mailgun mock has no route %q%s", route, suggest.Hint(route, routes))
	}
	for i, reply := range replies {
		if err := reply.Validate(); err != nil {
			return fmt.Errorf("reply %d of route %s: %w", i+1, route, err)
		}
		if reply.HasOutput() {
			return fmt.Errorf("reply %d of route %s: stdout, stderr and exitCode are for a route under exec or logs", i+1, route)
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.scripts[route] = slices.Clone(replies)
	return nil
}
