package supervisor

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

var (
	// ErrExited ends a run whose controller exited. The history has the mark for the checks to find.
	ErrExited = errors.New("a controller exited")
	// ErrEndedAtStart gives no verdict, whatever the controller printed as it went.
	ErrEndedAtStart = errors.New("ended while starting")
)

// maxExcusedExits bounds the restarts of a controller whose exits are waived.
const maxExcusedExits = 10

// RestartCrashed starts again the controllers that a fault has killed, or whose exit is excused, and
// reports whether there were any.
func (s *Supervisor) RestartCrashed() (restarted bool, err error) {
	for _, c := range s.Controllers {
		at := slices.IndexFunc(c.replicas(), func(each *instance) bool {
			return each.connection.Status().Crashed || each.isDone() && !c.isFailingOver(each)
		})
		if at < 0 {
			continue
		}
		ended := c.replicas()[at]
		status, how := ended.connection.Status(), history.Crashed
		if !status.Crashed {
			if c.exits++; !status.LeaseFault || c.exits > maxExcusedExits {
				if err := s.exited(c, ended.Err()); err != nil {
					return false, err
				}
				how = history.Stopped
			}
		}
		if err := s.Restart(how, c); err != nil {
			return false, err
		}
		restarted = true
	}
	return restarted, nil
}

func (i *instance) isDone() bool {
	select {
	case <-i.Done():
		return true
	default:
		return false
	}
}

// exited deals with a controller that ended by itself. It returns nil if the run is to go on.
func (s *Supervisor) exited(c *Controller, cause error) error {
	if !c.hasRested && !s.FaultFired() && !record.Query(s.Recorder, func(h *history.History) bool { return c.isToBlame(h, cause) }) {
		return fmt.Errorf("%s %w: %w", c.title(), ErrEndedAtStart, cause)
	}
	s.Recorder.Mark(c.Name, history.Mark{Kind: history.Exited, Text: fmt.Sprint(cause)})
	if !s.ExitsWaived || c.exits > maxExcusedExits && !c.hasRested {
		return ErrExited
	}
	if c.exits > maxExcusedExits {
		return fmt.Errorf("controller %q exited %d times: %w", c.Name, c.exits, cause)
	}
	return nil
}

// traceback tells the panic of a Go or Rust runtime from a message that only looks like one.
var traceback = regexp.MustCompile(`goroutine \d+ .*\[|thread '.*panicked at`)

// isToBlame reports whether a controller's exit while starting is a verdict: it was refused under its own role,
// or it panicked. Before a process has been shown objects, only a traceback proves a panic.
func (c *Controller) isToBlame(h *history.History, cause error) bool {
	if errors.As(cause, new(operator.SetUpAdvice)) {
		return false
	}
	proven := c.Launcher.InProcess() || traceback.MatchString(fmt.Sprint(cause))
	for _, entry := range h.Entries {
		if entry.Controller != c.Name {
			continue
		}
		proven = proven || len(entry.Shown()) > 0
		panicked := entry.Mark != nil && entry.Mark.Kind == history.Panicked && (proven || traceback.MatchString(entry.Mark.Text))
		if panicked || entry.Request != nil && entry.Request.Denied {
			return true
		}
	}
	return false
}
