// Package fault injects faults into a run. Each sort of fault has a file, and a line in All. The tap
// supplies the means: it hands over each call, and filters watches.
package fault

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/engine/scheduler"
	"github.com/rehearse/rehearse/internal/engine/supervisor"
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// Kind is one sort of fault. It acts either on calls, through OnCall, or on the watches of a kind.
type Kind struct {
	Name scenario.Action
	// Takes lists the fields of a fault step that only some faults have: code, retryAfter, for, times, mock and nth.
	Takes []string
	// OnCall answers a call that the fault hits. Hits, if set, narrows those calls further than `when` does.
	OnCall func(*Armed, *tap.Call) (*http.Response, error)
	Hits   func(*Armed, *tap.Call) bool
	// OnArm runs at the fault step, OnAct before the next acting step, and OnRest before a filter is removed.
	OnArm, OnAct, OnRest func(*Armed) error
	// Acts says that the fault step itself changes the controller's world, as an acting step does.
	Acts bool
	// NeedsStandby says that it strikes only a controller with two replicas.
	NeedsStandby bool
}

// All lists the faults.
var All = []Kind{errorFault, conflict, lostReply, delay, crashBefore, crashAfter, killLeader, pauseLeader, stale, dropWatch, rewind}

// Named returns the fault with a name, or the zero Kind.
func Named(name scenario.Action) Kind {
	if at := slices.IndexFunc(All, func(kind Kind) bool { return kind.Name == name }); at >= 0 {
		return All[at]
	}
	return Kind{}
}

// OnWatch reports whether the fault acts on a kind's watches rather than on one call.
func (k Kind) OnWatch() bool { return k.Name != "" && k.OnCall == nil }

// Injector holds the faults of one run. Only Intercept and AnyFired may be called from other goroutines.
type Injector struct {
	Tap        *tap.Tap
	Recorder   *record.Recorder
	Scheduler  *scheduler.Scheduler
	Supervisor *supervisor.Supervisor
	// Transport reaches the API server around the tap.
	Transport http.RoundTripper

	mutex sync.Mutex
	armed []*Armed
	// suspended keeps the faults from hitting what the harness itself sets off.
	suspended bool
	rivals    atomic.Int64
	anyFired  atomic.Bool
}

// Armed is a fault step that has been played.
type Armed struct {
	scenario.Fault
	// Step is the index of its step.
	Step int
	// Kind is the kind that `when` names, if any.
	Kind schema.GroupKind
	// Before holds the moment before each acting step so far, and Acted those steps.
	Before []*record.Moment
	Acted  []int

	injector *Injector
	sort     Kind
	// matches counts the calls that `when` has matched.
	matches int
	fired   atomic.Bool
	// sawFreshList says that a rewind met a list which it must leave alone.
	sawFreshList atomic.Bool
	// rewind is set once a rewind has chosen its past.
	rewind *history.Rewind
	watches
}

// Arm sets a fault for what follows.
func (i *Injector) Arm(armed *Armed) error {
	armed.injector, armed.sort = i, Named(armed.Do)
	i.mutex.Lock()
	i.armed = append(i.armed, armed)
	i.mutex.Unlock()
	return armed.call(armed.sort.OnArm)
}

func (a *Armed) call(hook func(*Armed) error) error {
	if hook == nil {
		return nil
	}
	return hook(a)
}

// Suspend turns the faults on calls off, or on again.
func (i *Injector) Suspend(suspended bool) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.suspended = suspended
}

// AnyFired reports whether a fault has had an effect.
func (i *Injector) AnyFired() bool { return i.anyFired.Load() }

// Unfired returns the faults that have had none.
func (i *Injector) Unfired() []*Armed {
	return slices.DeleteFunc(slices.Clone(i.armed), func(a *Armed) bool { return a.fired.Load() })
}

// WhyUnfired returns the end of a sentence about a fault that never fired, or "" if no reason is known.
func (a *Armed) WhyUnfired() string {
	if a.sawFreshList.Load() {
		return "; the controller lists with no resourceVersion, which asks for the latest state, so no server would show it the past"
	}
	if a.sort.NeedsStandby {
		return "; it strikes only the calls of a leader whose standby has started"
	}
	return ""
}

func (a *Armed) fire(controller, verb, target string) {
	a.fired.Store(true)
	a.injector.anyFired.Store(true)
	a.injector.Recorder.Mark(controller, history.Mark{Kind: history.FaultFired, Text: string(a.Do) + " at " + target, Action: a.Do, Verb: verb, Rewind: a.rewind})
}
