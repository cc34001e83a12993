package run

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// Mocks are the external services of one run.
type Mocks struct {
	definitions map[string]mock.Definition
	running     map[string]mock.Mock
	// scripted lists the mock and the route of each script.
	scripted [][2]string
}

func newMocks(definitions map[string]mock.Definition) *Mocks {
	m := &Mocks{definitions: definitions, running: map[string]mock.Mock{}}
	for name, definition := range definitions {
		m.running[name] = definition.New()
	}
	return m
}

// CheckRoute refuses a mock or a route that does not exist. An empty route means any.
func (m *Mocks) CheckRoute(name, route string) error {
	switch definition, found := m.definitions[name]; {
	case !found:
		return Mistake(fmt.Errorf("there is no mock %q%s", name, suggest.Hint(name, slices.Collect(maps.Keys(m.definitions)))))
	case route != "" && !slices.Contains(definition.Routes, route):
		return Mistake(fmt.Errorf("mock %q has no route %q%s", name, route, suggest.Hint(route, definition.Routes)))
	}
	return nil
}

// Script sets a route's replies until the clean-up.
func (m *Mocks) Script(name, route string, replies []scenario.Reply) error {
	if err := m.CheckRoute(name, route); err != nil {
		return err
	}
	m.scripted = append(m.scripted, [2]string{name, route})
	return Mistake(m.running[name].Script(route, replies))
}

// unscript gives every route its own replies back.
func (m *Mocks) unscript() (err error) {
	for _, script := range m.scripted {
		err = errors.Join(err, m.running[script[0]].Script(script[1], nil))
	}
	return err
}

// AcceptedCalls returns the calls that mocks have accepted, without replays.
func (r *Run) AcceptedCalls() []*history.Call {
	return record.Query(r.Recorder, func(h *history.History) (calls []*history.Call) {
		for _, entry := range h.Entries {
			if call := entry.Call; call != nil && call.Receipt != nil && !call.Receipt.Replay {
				calls = append(calls, call)
			}
		}
		return calls
	})
}

// Mail returns the mail that has been accepted so far.
func (r *Run) Mail() (all []mock.Mail) {
	for _, call := range r.AcceptedCalls() {
		if call.Receipt.Mail != nil {
			all = append(all, *call.Receipt.Mail)
		}
	}
	return all
}
