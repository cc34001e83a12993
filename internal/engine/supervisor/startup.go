package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
)

// firstContact is how long a controller may take to connect, and its webhooks to answer.
const firstContact = time.Minute

// starting reports whether the controller runs and has yet to come to rest.
func (c *Controller) starting() bool {
	return slices.ContainsFunc(c.replicas(), func(each *instance) bool { return !each.rested })
}

// Starting reports whether some controller has not come to rest since its start.
func (s *Supervisor) Starting() bool {
	return slices.ContainsFunc(s.Controllers, (*Controller).starting)
}

// AwaitingFirstList reports whether a controller has yet to list or watch anything.
func (s *Supervisor) AwaitingFirstList() (awaited bool, err error) {
	for _, c := range s.Controllers {
		for _, each := range c.replicas() {
			if each.rested {
				continue
			}
			switch status := each.connection.Status(); {
			case status.Listed, each == c.standby && each.connection.Election().Campaigned:
			case status.Contacted:
				each.contacted = cmp.Or(each.contacted, time.Now())
				awaited = awaited || time.Since(each.contacted) < s.Timing.FirstList
			case time.Since(each.launched) < firstContact:
				awaited = true
			default:
				s.Kill(c)
				problem := fmt.Errorf("%s did not connect to the API within %v", c.title(), firstContact)
				if c.Launcher.InProcess() {
					return false, fmt.Errorf("%w; its Start function must use env.Config", problem)
				}
				return false, fmt.Errorf("%w: %w", problem, each.Err())
			}
		}
		awaited = awaited || s.awaitsElection(c)
	}
	return awaited, nil
}

// FinishStarts is called at rest. It waits for the webhooks of the controllers that just started, and starts
// the standbys that are missing.
func (s *Supervisor) FinishStarts() error {
	for _, c := range s.Controllers {
		leader := c.current.Load()
		if leader == nil {
			continue
		}
		if !leader.rested {
			done := s.Tap.Open()
			err := s.awaitWebhooks(c)
			done()
			if err != nil {
				return fmt.Errorf("the webhooks of %s: %w", c.title(), err)
			}
			leader.rested = true
		}
		if err := s.addStandby(c); err != nil {
			return err
		}
		c.hasRested = c.hasRested || !c.starting()
	}
	return nil
}

const unservedCure = "If the controller serves them, give it ${WEBHOOK_PORT} and ${WEBHOOK_CERT_DIR}, or set `webhookPort`. " +
	"If they are off by default, turn them on in `args` or `env`, or leave their configurations out of the project file"

func (s *Supervisor) awaitWebhooks(c *Controller) error {
	if c.webhooks == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.Context, firstContact)
	defer cancel()
	// On the virtual clock the whole wait is quick.
	if bubble.ID() == "" && !c.Launcher.InProcess() {
		var stop func()
		ctx, stop = untilIdle(ctx, c.current.Load().Busy)
		defer stop()
	}
	err := c.webhooks.Ready(ctx)
	if err != nil && ctx.Err() != nil && s.Context.Err() == nil && !c.Launcher.InProcess() {
		return fmt.Errorf("%w\n%s", err, unservedCure)
	}
	return err
}
