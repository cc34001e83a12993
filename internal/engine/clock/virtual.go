package clock

import (
	"cmp"
	"context"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/history"
)

type virtualClock struct {
	name   history.Clock
	bubble *bubble.Bubble
}

func (c *virtualClock) Name() history.Clock { return c.name }
func (c *virtualClock) Virtual() bool       { return true }
func (c *virtualClock) Ordered() bool       { return c.name == history.Virtual }
func (c *virtualClock) Idle()               { c.bubble.Wait() }

func (c *virtualClock) Run(_ context.Context, offset time.Duration, body func(context.Context)) bubble.Outcome {
	return bubble.Run(func(inside *bubble.Bubble) {
		c.bubble = inside
		time.Sleep(offset)
		// Waiting on the caller's context, a channel from outside, would stall the bubble.
		body(context.Background())
		// Retries that a dead controller left asleep end by themselves, given time.
		time.Sleep(3 * time.Minute)
	})
}

func (c *virtualClock) AtRest(signs Signs, quiet time.Duration) (bool, time.Time) {
	if restsAt := signs.Last.Add(quiet); time.Now().Before(restsAt) {
		return false, restsAt
	}
	return !signs.Waiting, time.Now().Add(quiet)
}

func (c *virtualClock) Timing(needs Needs) Timing {
	const forever = 200 * 365 * 24 * time.Hour
	return Timing{
		Quiet: time.Second, StartQuiet: time.Second, BurstGap: time.Second, Within: needs.Within, LongestWait: forever, Poll: forever,
		RecoverWithin: cmp.Or(needs.RecoverWithin, 2*time.Hour), OwnTimers: 65 * time.Minute, FirstList: 10 * time.Second, Stop: time.Minute,
	}
}
