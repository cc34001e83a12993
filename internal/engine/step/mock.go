package step

import (
	"slices"

	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Mock changes what a route answers.
type Mock struct {
	Name, Route string
	Replies     []scenario.Reply
}

type mockFile struct {
	Mock  string `yaml:"name,required" doc:"The mock's name."`
	Route string `yaml:"route,required" doc:"The route's name."`
	scenario.RepliesFile
}

func (f mockFile) read(step *scenario.Step, r *scenario.Reader) Mock {
	return Mock{Name: f.Mock, Route: f.Route, Replies: f.List(step.Source, r.Mistakes)}
}

func (Mock) Traits() scenario.Traits { return scenario.Traits{Prepares: true} }
func (m Mock) Subject() string       { return words(m.Name, m.Route) }

func (m Mock) Expand(e *scenario.Expander) scenario.Verb {
	return Mock{Name: e.Text(m.Name), Route: e.Text(m.Route), Replies: scenario.Each(m.Replies, e.Reply)}
}

func (m Mock) Marshal(scenario.Step) (any, scenario.Fields) {
	body := scenario.Fields{}.Set("name", m.Name).Set("route", m.Route)
	var replies []any
	for _, r := range m.Replies {
		reply := scenario.Fields{}.Set("status", r.Status).Set("headers", r.Headers)
		if r.JSON != nil {
			reply = reply.Always("json", r.JSON)
		}
		reply = reply.Set("body", r.Body).Set("accept", r.Accept).Set("break", r.Break).Set("lag", r.Lag).Set("retention", r.Retention)
		reply = reply.Set("stdout", r.Stdout).Set("stderr", r.Stderr).Set("exitCode", r.ExitCode)
		if len(m.Replies) == 1 {
			return append(body, reply...), nil
		}
		replies = append(replies, reply)
	}
	return body.Set("replies", replies), nil
}

// Lint tries the replies on a spare copy of the mock.
func (m Mock) Lint(l *lint.Linter, step scenario.Step) {
	valid := !slices.ContainsFunc(m.Replies, func(reply scenario.Reply) bool { return reply.Validate() != nil })
	if l.Route(step.Locate("name"), m.Name, step.Locate("route"), m.Route) && valid {
		l.Include(step.At, l.Mocks[m.Name].New().Script(m.Route, m.Replies))
	}
}

func (m Mock) Play(r *run.Run, _ scenario.Step) error {
	return r.Mocks.Script(m.Name, m.Route, m.Replies)
}
