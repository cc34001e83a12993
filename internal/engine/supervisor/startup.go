package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// firstContact is how long a controller may take to connect, and its webhooks to answer.
const firstContact = time.Minute

// starting reports whether the controller runs and has yet to come to rest.
func (c *Controller) starting() bool {
	current := c.current.Load()
	return current != nil && !current.rested
}

// Starting reports whether some controller has not come to rest since its start.
func (s *Supervisor) Starting() bool {
	return slices.ContainsFunc(s.Controllers, (*Controller).starting)
}

// AwaitingFirstList reports whether a controller has yet to list or watch anything.
func (s *Supervisor) AwaitingFirstList() (awaited bool, err error) {
	for _, c := range s.Controllers {
		if !c.starting() {
			continue
		}
		current := c.current.Load()
		switch status := current.connection.Status(); {
		case status.Listed:
		case status.Contacted:
			current.contacted = cmp.Or(current.contacted, time.Now())
			awaited = awaited || time.Since(current.contacted) < s.Timing.FirstList
		case time.Since(current.launched) < firstContact:
			awaited = true
		default:
			s.Kill(c)
			problem := fmt.Errorf("controller %q did not connect to the API within %v", c.Name, firstContact)
			if c.Launcher.InProcess() {
				return false, fmt.Errorf("%w; its Start function must use env.Config", problem)
			}
			return false, fmt.Errorf("%w: %w", problem, current.Err())
		}
	}
	return awaited, nil
}

// FinishStarts is called at rest, and waits for the webhooks of the controllers that just started.
func (s *Supervisor) FinishStarts() error {
	for _, c := range s.Controllers {
		if !c.starting() {
			continue
		}
		done := s.Tap.Open()
		ctx, cancel := context.WithTimeout(s.Context, firstContact)
		err := c.webhooks.Ready(ctx)
		cancel()
		done()
		if err != nil {
			return fmt.Errorf("the webhooks of controller %q: %w", c.Name, err)
		}
		c.current.Load().rested, c.hasRested = true, true
	}
	return nil
}
