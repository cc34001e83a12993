package engine

import (
	"cmp"
	"time"

	"github.com/rehearse/rehearse/internal/history"
)

// timing holds every wait of a run, on the run's own clock.
type timing struct {
	// quiet is how long nothing must happen before the run is at rest, and startQuiet the same
	// after a start, when libraries poll for their caches every 100 ms.
	quiet, startQuiet time.Duration
	// burstGap is the pause between changes that ends a burst of them.
	burstGap time.Duration
	within   time.Duration
	// recoverWithin is the wait after a fault, and for finalizers at the end.
	recoverWithin time.Duration
	// ownTimers is how long a patient probe lets the controller's timers run first.
	ownTimers time.Duration
	// firstLook is how long a controller that has connected may take to list or watch something.
	firstLook time.Duration
	// stop is how long a controller may take to return once it is told to.
	stop time.Duration
}

const (
	firstContact = time.Minute
	// A client of client-go's default rate limit pauses for 200 ms between requests.
	executableQuiet = 250 * time.Millisecond
	inProcessQuiet  = 60 * time.Millisecond
)

func timingOf(r *run) timing {
	if r.clock != history.Real {
		return timing{
			quiet: time.Second, startQuiet: time.Second, burstGap: time.Second, within: r.traits.Within,
			recoverWithin: cmp.Or(r.scenario.RecoverWithin, 2*time.Hour), ownTimers: 65 * time.Minute,
			firstLook: 10 * time.Second, stop: time.Minute,
		}
	}
	quiet := executableQuiet
	if r.cast.inProcess {
		quiet = inProcessQuiet
	}
	quiet = cmp.Or(r.trial.engine.config.Quiet, quiet)
	return timing{
		quiet: quiet, startQuiet: quiet + 120*time.Millisecond, burstGap: 5 * time.Second, within: r.traits.Within,
		recoverWithin: min(cmp.Or(r.scenario.RecoverWithin, max(r.traits.Within, 10*time.Second)), 5*time.Minute),
		ownTimers:     3 * time.Second, firstLook: 5 * time.Second, stop: 10 * time.Second,
	}
}
