package clock

import (
	"cmp"
	"context"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/history"
)

// realClock infers rest. It counts quiet in ticks during which no controller computes, so a starved
// process gets fewer ticks and waits longer.
type realClock struct {
	// calm is the quiet counted so far, for the wait and the activity in counting.
	calm     time.Duration
	counting [2]time.Time
	ticked   time.Time
}

const (
	// longestFlight is how long an unanswered request puts off rest.
	longestFlight = 30 * time.Second
	// A client with client-go's default rate limit pauses for 200 ms between requests.
	executableQuiet = 250 * time.Millisecond
	inProcessQuiet  = 60 * time.Millisecond
)

func (*realClock) Name() history.Clock { return history.Real }
func (*realClock) Virtual() bool       { return false }
func (*realClock) Ordered() bool       { return false }
func (*realClock) Idle()               {}

func (*realClock) Run(ctx context.Context, _ time.Duration, body func(context.Context)) bubble.Outcome {
	body(ctx)
	return bubble.Outcome{}
}

func (c *realClock) AtRest(signs Signs, quiet time.Duration) (bool, time.Time) {
	switch now := [2]time.Time{signs.Began, signs.Last}; {
	case now != c.counting || signs.Waiting || signs.InFlight && time.Since(signs.Last) < longestFlight:
		c.calm, c.counting, c.ticked = 0, now, time.Now()
	case time.Since(c.ticked) >= Tick:
		if c.ticked = time.Now(); !signs.Busy() {
			c.calm += Tick
		}
	}
	return c.calm >= quiet, c.ticked.Add(Tick)
}

func (*realClock) Timing(needs Needs) Timing {
	quiet := executableQuiet
	if needs.InProcess {
		quiet = inProcessQuiet
	}
	quiet = cmp.Or(needs.Quiet, quiet)
	return Timing{
		Quiet: quiet, StartQuiet: quiet + 120*time.Millisecond, BurstGap: 5 * time.Second, Within: needs.Within, LongestWait: time.Minute,
		// A condition may depend on objects that are not the run's, whose changes are not seen.
		Poll:          500 * time.Millisecond,
		RecoverWithin: min(cmp.Or(needs.RecoverWithin, max(needs.Within, 10*time.Second)), 5*time.Minute),
		OwnTimers:     3 * time.Second, FirstList: 5 * time.Second, Stop: 10 * time.Second,
	}
}
