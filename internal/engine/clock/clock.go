// Package clock is how time passes in a run: virtually, in a testing/synctest bubble, or really. Code in a
// run reads the time and sleeps through package time on either.
package clock

import (
	"context"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/history"
)

// Clock serves one run.
type Clock interface {
	Name() history.Clock
	// Virtual says that waiting costs nothing, and that idleness is known rather than inferred.
	Virtual() bool
	// Ordered says that requests and watch events are held, and released in a seeded order.
	Ordered() bool
	// Run calls body on this clock. A virtual one starts later by offset.
	Run(ctx context.Context, offset time.Duration, body func(context.Context)) bubble.Outcome
	// Idle returns once the controllers can do nothing more at this instant, if that can be known.
	Idle()
	// AtRest reports whether the run has been quiet for long enough, and otherwise when to ask again.
	AtRest(signs Signs, quiet time.Duration) (rested bool, again time.Time)
	// Timing returns the waits that suit the clock.
	Timing(Needs) Timing
}

// Names lists the clocks from the most controlled to the least, the order in which they are tried.
var Names = []history.Clock{history.Virtual, history.Unscheduled, history.Real}

// New returns a clock for one run.
func New(name history.Clock) Clock {
	if name == history.Real {
		return &realClock{}
	}
	return &virtualClock{name: name}
}

// Signs is what can be seen of a run's activity.
type Signs struct {
	// Began is when the wait for rest began, and Last when something new last happened.
	Began, Last time.Time
	// Waiting says that something is known to be coming, such as the first request of a controller.
	Waiting bool
	// InFlight says that a request is unanswered.
	InFlight bool
	// Busy reports whether a controller has computed since the last call.
	Busy func() bool
}

// Needs is what a run asks of its clock. A zero Quiet or RecoverWithin means the default.
type Needs struct {
	InProcess                    bool
	Quiet, Within, RecoverWithin time.Duration
}

// Timing holds every wait of a run.
type Timing struct {
	// Quiet is how long nothing must happen before the run is at rest. StartQuiet is the same after a
	// start, when libraries poll for their caches every 100 ms.
	Quiet, StartQuiet time.Duration
	// BurstGap is the pause between changes that ends a burst of them.
	BurstGap time.Duration
	// Within is how long an expectation waits by default, and LongestWait the most that a step may ask for.
	Within, LongestWait time.Duration
	// Poll is how often a condition is tried though no change was seen.
	Poll time.Duration
	// RecoverWithin is the wait after a fault, and for finalizers at the end.
	RecoverWithin time.Duration
	// OwnTimers is how long a patient probe first lets the controller's timers run.
	OwnTimers time.Duration
	// FirstList is how long a controller that has connected may take to list or watch something.
	FirstList time.Duration
	// Stop is how long a controller may take to return once it is told to.
	Stop time.Duration
}

// Tick is the shortest wait that the engine makes.
const Tick = 10 * time.Millisecond
