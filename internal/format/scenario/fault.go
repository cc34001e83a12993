package scenario

import "time"

// Fault is trouble armed for the steps that follow.
type Fault struct {
	When Trigger
	Do   Action
	// Code is the status of an error. Zero means 500.
	Code int
	// Times is how many matching calls in a row it hits, or how many acting steps a drop-watch lasts. Zero means one.
	Times int
	// For is the length of a delay.
	For time.Duration
	// RetryAfter, in whole seconds, gives an error that header. client-go then retries by itself.
	RetryAfter time.Duration `json:",omitempty"`
}

// Trigger picks a call of the controller, or for stale, drop-watch and rewind a watched Kind.
// An empty field matches anything, except that Events and Leases match only when Kind names them.
type Trigger struct {
	Controller string
	// Verb is get, list, watch, create, update, patch, delete or deletecollection. A watch that
	// asks for the initial objects is also a list. With no Verb, any write matches.
	Verb string
	Kind string
	// Name is the object's name.
	Name string
	// Subresource "none" matches only the object itself.
	Subresource string
	Mock        string
	Route       string
	// Nth counts matching calls from the fault step on. Zero means the first.
	Nth int
}

// Action is what a fault does.
type Action string

// The faults.
const (
	FaultError       Action = "error"
	FaultConflict    Action = "conflict"
	FaultLostReply   Action = "lost-reply"
	FaultDelay       Action = "delay"
	FaultCrashBefore Action = "crash-before"
	FaultCrashAfter  Action = "crash-after"
	FaultStale       Action = "stale"
	FaultDropWatch   Action = "drop-watch"
	FaultRewind      Action = "rewind"
	FaultKillLeader  Action = "kill-leader"
	FaultPauseLeader Action = "pause-leader"
)

// OnWatch reports whether the action spoils a kind's watches rather than one call.
func (a Action) OnWatch() bool { return a == FaultStale || a == FaultDropWatch || a == FaultRewind }

// RivalLabel is the label that a rival writer sets: in a conflict fault, and on explored children.
const RivalLabel = "rehearse.invalid/rival"
