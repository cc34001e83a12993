package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/match"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/suggest"
	"github.com/rehearse/rehearse/internal/verdict"
)

func (r *run) mockNamed(name string) (mock.Definition, error) {
	definition, found := r.cast.mocks[name]
	if !found {
		return definition, r.mistake(fmt.Errorf("there is no mock %q%s", name, suggest.Hint(name, slices.Collect(maps.Keys(r.cast.mocks)))))
	}
	return definition, nil
}

// checkRoute refuses a mock or a route that does not exist. An empty route means any.
func (r *run) checkRoute(name, route string) error {
	definition, err := r.mockNamed(name)
	if err == nil && route != "" && !slices.Contains(definition.Routes, route) {
		return r.mistake(fmt.Errorf("mock %q has no route %q%s", name, route, suggest.Hint(route, definition.Routes)))
	}
	return err
}

func (r *run) scriptMock(step scenario.Step) error {
	script := *step.Mock
	if err := r.checkRoute(script.Name, script.Route); err != nil {
		return err
	}
	if err := r.mocks[script.Name].Script(script.Route, script.Replies); err != nil {
		return r.mistake(err)
	}
	r.scripted = append(r.scripted, script)
	return nil
}

// unscriptMocks gives every route its own replies back.
func (r *run) unscriptMocks() error {
	var problems []error
	for _, script := range r.scripted {
		problems = append(problems, r.mocks[script.Name].Script(script.Route, nil))
	}
	return errors.Join(problems...)
}

// accepted returns the calls that mocks have accepted, without replays.
func (r *run) accepted() []*history.Call {
	return ask(r, func(h *history.History) (calls []*history.Call) {
		for _, entry := range h.Entries {
			if call := entry.Call; call != nil && call.Receipt != nil && !call.Receipt.Replay {
				calls = append(calls, call)
			}
		}
		return calls
	})
}

// tally counts what matches an expectation, and keeps the differences of the nearest miss.
type tally struct {
	found   int
	nearest []verdict.Difference
}

func (t *tally) add(differences []verdict.Difference) {
	if len(differences) == 0 {
		t.found++
	} else if t.nearest == nil || len(differences) <= len(t.nearest) {
		t.nearest = differences
	}
}

func (t *tally) against(count *int, what string) *mismatch {
	wrong := miscount(t.found, count, what)
	if wrong != nil && count != nil {
		wrong.final = t.found > *count
	}
	if wrong != nil && t.nearest != nil && (count == nil || t.found < *count) {
		wrong.message += "; the nearest miss differs"
		wrong.diff = append(wrong.diff, t.nearest...)
	}
	return wrong
}

func (r *run) expectCalls(wanted *scenario.ExpectCalls) (expectation, error) {
	if isZero(wanted.Count) {
		r.expectAbsence(check.NoCall(wanted))
	}
	return func() (*mismatch, error) {
		var calls tally
		for _, call := range r.accepted() {
			if call.Mock != wanted.Mock || (wanted.Route != "" && call.Route != wanted.Route) {
				continue
			}
			if wanted.Match == nil {
				calls.add(nil)
			} else {
				calls.add(match.Value(wanted.Match, call.Receipt.Body))
			}
		}
		return calls.against(wanted.Count, strings.TrimSpace("matching calls accepted by "+wanted.Mock+" "+wanted.Route)), nil
	}, r.checkRoute(wanted.Mock, wanted.Route)
}

func (r *run) mail() []mock.Mail {
	var all []mock.Mail
	for _, call := range r.accepted() {
		if call.Receipt.Mail != nil {
			all = append(all, *call.Receipt.Mail)
		}
	}
	return all
}

func (r *run) expectMail(wanted *scenario.ExpectMail) (expectation, error) {
	if !slices.ContainsFunc(slices.Collect(maps.Values(r.cast.mocks)), func(definition mock.Definition) bool { return definition.Mail }) {
		return nil, r.mistake(errors.New("expectMail needs a mock of type mailgun, and the scenario's controllers have none"))
	}
	if isZero(wanted.Count) {
		r.expectAbsence(check.NoMail(wanted))
	}
	return func() (*mismatch, error) {
		var mails tally
		for _, sent := range r.mail() {
			mails.add(match.Mail(mock.Mail{From: wanted.From, To: wanted.To, Subject: wanted.Subject, Text: wanted.Text}, sent))
		}
		return mails.against(wanted.Count, "matching mails"), nil
	}, nil
}
