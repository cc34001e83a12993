package mock

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Service declares a mock by its routes, by a Go handler, or by both.
type Service struct {
	// Hosts are the real host names that it answers for.
	Hosts []string
	// Routes name its calls. A Handler with none gets one, AnyRoute, for all that it serves.
	Routes []Route
	// Handler makes, for each run, the handler that answers the routes that have no Replies.
	Handler func() http.Handler
}

// AnyRoute is the one route of a Service that declares none.
const AnyRoute = "any"

// Route is one kind of call to a Service.
type Route struct {
	Name string
	// Request is a method and a path, such as "GET /v1/accounts/{id}". {name...} takes the rest of
	// a path. Where two routes match, the one that spells out more wins.
	Request string
	// Replies are given in turn, and the last one repeats. They may hold ${CALL}, ${NOW}, ${path.NAME}
	// and ${query.NAME}.
	Replies []scenario.Reply
	// Effect marks a call that must not happen twice.
	Effect bool
	// IdempotencyKey names a header. A call that repeats its value gets the first one's reply,
	// and is no new effect.
	IdempotencyKey string
	// Command, in place of Request, takes the pods/exec whose arguments, joined by spaces, match it. * stands
	// for any text. Logs takes pods/log instead. Labels and Container narrow either.
	Command   string
	Logs      bool
	Labels    map[string]string
	Container string
}

// Define checks the service, and returns its Definition.
func (s Service) Define() (Definition, error) {
	definition := Definition{Hosts: s.Hosts}
	declared := s.Routes
	if len(declared) == 0 {
		if s.Handler == nil {
			return definition, errors.New("a mock needs routes or a handler")
		}
		declared = []Route{{Name: AnyRoute, Request: "/{path...}"}}
	}
	var routes []route
	for _, each := range declared {
		compiled, err := each.compile()
		if err != nil {
			return definition, fmt.Errorf("route %s: %w", each.Name, err)
		}
		for _, other := range routes {
			if other.Name == each.Name {
				return definition, fmt.Errorf("two routes are named %q", each.Name)
			}
			if other.requests() == compiled.requests() {
				return definition, fmt.Errorf("routes %s and %s take the same requests", other.Name, each.Name)
			}
		}
		routes, definition.Routes = append(routes, compiled), append(definition.Routes, each.Name)
	}
	slices.SortStableFunc(routes, func(a, b route) int { return b.pattern.rank - a.pattern.rank })
	definition.New = func() Mock {
		mock := &declaredMock{routes: routes, states: make([]routeState, len(routes))}
		if s.Handler != nil {
			mock.handler = s.Handler()
		}
		if mux, isMux := mock.handler.(*http.ServeMux); isMux && len(s.Routes) == 0 {
			mock.mux = mux
		}
		return mock
	}
	return definition, nil
}

// Validate says what is wrong with the route by itself.
func (r Route) Validate() error {
	_, err := r.compile()
	return err
}

type route struct {
	Route
	pattern pattern
}

// requests is equal for two routes that take the same calls.
func (r route) requests() [4]string {
	if r.isForPods() {
		return [...]string{"pod", r.Command, labels.FormatLabels(r.Labels), r.Container}
	}
	return [...]string{"http", r.pattern.method, r.pattern.path.String(), r.pattern.query.Encode()}
}

func (r Route) compile() (compiled route, err error) {
	if r.Name == "" {
		return compiled, errors.New("a route needs a name")
	}
	compiled.Route = r
	if err := r.checkPodFields(); err != nil {
		return compiled, err
	}
	if r.isForPods() {
		compiled.pattern.rank = r.podRank()
	} else if compiled.pattern, err = parsePattern(r.Request); err != nil {
		return compiled, err
	}
	return compiled, compiled.check(r.Replies)
}

// check says why the route cannot give these replies.
func (r route) check(replies []scenario.Reply) error {
	for _, reply := range replies {
		if err := reply.Validate(); err != nil {
			return err
		}
		if reply.Lag != nil || reply.Retention != nil {
			return errors.New("lag and retention are for the Mailgun mock alone")
		}
		if r.isForPods() {
			if err := r.checkPodReply(reply); err != nil {
				return err
			}
			continue
		}
		if reply.HasOutput() {
			return errors.New("stdout, stderr and exitCode are for a route under exec or logs")
		}
		_, err := render(reply, func(name string) (any, bool, error) {
			if scenario.IsTimeVariable(name) {
				return timeVariable(name)
			}
			if scenario.IsPodVariable(name) {
				return nil, false, fmt.Errorf("${%s} is for a route under exec or logs", name)
			}
			if parameter, found := strings.CutPrefix(name, "path."); found && !slices.Contains(r.pattern.parameters, parameter) {
				return nil, false, fmt.Errorf("${%s}: %s", name, yamlfile.Unknown("part of the path", parameter, r.pattern.parameters))
			}
			return "", true, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// variables gives a call's values to its reply. All that a caller sent is text.
func variables(call int, path map[string]string, request *http.Request) vars.Lookup {
	return func(name string) (any, bool, error) {
		if scenario.IsTimeVariable(name) {
			return timeVariable(name)
		}
		if parameter, found := strings.CutPrefix(name, "path."); found {
			return path[parameter], true, nil
		}
		if parameter, found := strings.CutPrefix(name, "query."); found {
			return request.URL.Query().Get(parameter), true, nil
		}
		return fmt.Sprint(call), name == "CALL", nil
	}
}
