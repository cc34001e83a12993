package mailgun

import (
	"net/http"
	"slices"

	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Mock describes the mock for a controller's Mocks. Each run gets its own account with these options.
func (o Options) Mock() mock.Definition {
	return mock.Definition{
		Hosts:  []string{"api.mailgun.net", "api.eu.mailgun.net"},
		Routes: slices.Clone(routes),
		Mail:   true,
		New:    func() mock.Mock { return runMock{New(o)} },
	}
}

// runMock is a Server as a run uses it.
type runMock struct{ server *Server }

func (runMock) Route(request *http.Request) (name string, found bool) {
	switch {
	case request.Method == http.MethodPost && sendPath.MatchString(request.URL.Path):
		return RouteSend, true
	case request.Method == http.MethodGet && eventsPath.MatchString(request.URL.Path):
		return RouteEvents, true
	}
	return "", false
}

func (m runMock) Call(request *http.Request, accept func(mock.Receipt)) (*http.Response, error) {
	return m.server.call(request, accept)
}

func (m runMock) Script(route string, replies []scenario.Reply) error {
	return m.server.Script(route, replies...)
}
