package step

import (
	"cmp"

	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/check/nearmiss"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// ExpectCalls counts the calls that a mock accepted. With no Count, one or more will do.
type ExpectCalls struct {
	Mock, Route string
	Count       *int
	Match       map[string]any
}

type expectCallsFile struct {
	Mock  string         `yaml:"mock,required,short" doc:"The mock's name."`
	Route string         `yaml:"route" doc:"Only calls to this route."`
	Match map[string]any `yaml:"match" doc:"Only calls whose body has this subset."`
	counting
	expecting
}

func (f expectCallsFile) read(step *scenario.Step, r *scenario.Reader) ExpectCalls {
	f.fill(step)
	refuseEmpty(step, r, "route", "match")
	return ExpectCalls{Mock: f.Mock, Route: f.Route, Count: f.count(step, r), Match: f.Match}
}

func (ExpectCalls) Traits() scenario.Traits { return scenario.Traits{Expects: true} }
func (x ExpectCalls) Subject() string       { return words(x.Mock, x.Route) }

func (x ExpectCalls) Expand(e *scenario.Expander) scenario.Verb {
	return ExpectCalls{Mock: e.Filter(x.Mock), Route: e.Filter(x.Route), Count: e.Count(x.Count), Match: e.Match(x.Match)}
}

func (x ExpectCalls) Marshal(step scenario.Step) (any, scenario.Fields) {
	return scenario.Fields{}.Set("mock", x.Mock).Set("route", x.Route).Count(step, x.Count).Set("match", x.Match), nil
}

func (x ExpectCalls) Lint(l *lint.Linter, step scenario.Step) {
	l.Route(step.Locate("mock"), x.Mock, step.Locate("route"), x.Route)
	l.Fields(step, "match", nil, x.Match, match.AsMatch)
}

func (x ExpectCalls) Play(r *run.Run, step scenario.Step) error {
	if err := r.Mocks.CheckRoute(x.Mock, x.Route); err != nil {
		return err
	}
	if isZero(x.Count) {
		r.ExpectAbsence(nearmiss.NoCall(x.Mock, x.Route, x.Match))
	}
	return r.Expect(step, func() (*run.Failure, error) {
		var calls tally
		for _, call := range r.AcceptedCalls() {
			switch {
			case call.Mock != x.Mock || cmp.Or(x.Route, call.Route) != call.Route:
			case x.Match == nil:
				calls.add(nil)
			default:
				calls.add(match.Value(x.Match, call.Receipt.Body))
			}
		}
		return calls.against(x.Count, "matching calls accepted by "+x.Subject()), nil
	})
}
