package supervisor

import (
	"errors"
	"fmt"

	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/history"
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
		current := c.current.Load()
		if current == nil {
			continue
		}
		status, how := current.connection.Status(), history.Crashed
		if !status.Crashed {
			select {
			case <-current.Done():
			default:
				continue
			}
			if c.exits++; !status.LeaseFault || c.exits > maxExcusedExits {
				if err := s.exited(c, current.Err()); err != nil {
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

// exited deals with a controller that ended by itself. It returns nil if the run is to go on.
func (s *Supervisor) exited(c *Controller, cause error) error {
	if !c.hasRested && !s.FaultFired() && !record.Query(s.Recorder, c.isToBlame) {
		return fmt.Errorf("controller %q %w: %w", c.Name, ErrEndedAtStart, cause)
	}
	s.Recorder.Mark(c.Name, history.Mark{Kind: history.Exited, Text: fmt.Sprint(cause)})
	if !s.ExitsWaived {
		return ErrExited
	}
	if c.exits > maxExcusedExits {
		return fmt.Errorf("controller %q exited %d times: %w", c.Name, c.exits, cause)
	}
	return nil
}

// isToBlame reports whether a controller got far enough for its exit to be a verdict: it was refused under
// its own role, or it panicked in process or after it had been shown objects.
func (c *Controller) isToBlame(h *history.History) bool {
	shown := c.Launcher.InProcess()
	for _, entry := range h.Entries {
		if entry.Controller != c.Name {
			continue
		}
		shown = shown || len(entry.Shown()) > 0
		if (entry.Request != nil && entry.Request.Denied) || (shown && entry.Mark != nil && entry.Mark.Kind == history.Panicked) {
			return true
		}
	}
	return false
}
