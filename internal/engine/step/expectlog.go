package step

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/check/nearmiss"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// ExpectLog counts the logged lines that hold Message. With no Count, one or more will do.
type ExpectLog struct {
	Message string
	Count   *int
}

type expectLogFile struct {
	Message string `yaml:"message,required,short" doc:"Text that the line holds."`
	counting
	expecting
}

func (f expectLogFile) read(step *scenario.Step, r *scenario.Reader) ExpectLog {
	f.fill(step)
	refuseEmpty(step, r, "message")
	if strings.Contains(f.Message, "\n") {
		r.Add(step.Locate("message"), "message is looked for in one line, so it cannot hold a line break")
	}
	return ExpectLog{f.Message, f.count(step, r)}
}

func (x ExpectLog) Traits() scenario.Traits {
	return scenario.Traits{Expects: true, ReadsLog: x.Message}
}
func (x ExpectLog) Subject() string                { return strconv.Quote(x.Message) }
func (ExpectLog) Lint(*lint.Linter, scenario.Step) {}

func (x ExpectLog) Expand(e *scenario.Expander) scenario.Verb {
	count := e.Count(x.Count)
	return ExpectLog{e.Literal(count, "message", x.Message, "a substring"), count}
}

func (x ExpectLog) Marshal(step scenario.Step) (any, scenario.Fields) {
	return scenario.Fields{}.Set("message", x.Message).Count(step, x.Count), nil
}

func (x ExpectLog) Play(r *run.Run, step scenario.Step) error {
	if isZero(x.Count) {
		r.ExpectAbsence(nearmiss.NoLog(x.Message))
	}
	complete := r.Recorder.KeepLog(x.Message)
	return r.Expect(step, func() (*run.Failure, error) {
		var lines tally
		r.Recorder.With(func(h *history.History) {
			for _, entry := range h.Entries {
				if entry.Log != nil && strings.Contains(entry.Log.Text, x.Message) {
					lines.add(nil)
				}
			}
		})
		if !complete && (x.Count != nil || lines.found == 0) {
			return nil, fmt.Errorf("%v: part of a very long log was dropped before this step's message was known", step.At)
		}
		return lines.against(x.Count, "logged lines that hold "+x.Subject()), nil
	})
}
