package history

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Mark is something that the harness did or saw.
type Mark struct {
	Kind MarkKind `json:"kind"`
	Text string   `json:"text,omitempty"`
	// Action is the fault of a FaultFired mark, and Verb that of the request or watch that it hit.
	// A call to a mock has no Verb.
	Action scenario.Action `json:"action,omitempty"`
	Verb   string          `json:"verb,omitempty"`
	// Rewind is set if the Action is a rewind.
	Rewind *Rewind `json:"rewind,omitempty"`
	// Key is the object concerned by CacheMutated. On Restless and NamespaceEmptied it may name a namespace.
	Key *kube.Key `json:"key,omitempty"`
	// Paths are the fields concerned by CacheMutated.
	Paths []string `json:"paths,omitempty"`
	// Copies maps each UID before a restore to that of its copy.
	Copies map[types.UID]types.UID `json:"copies,omitempty"`
	// Stretch is the last stretch of rest before StillAwake.
	Stretch *Stretch `json:"stretch,omitempty"`
}

// Rewind says that a controller was shown the objects of a kind as they were before a step.
type Rewind struct {
	Kind schema.GroupKind `json:"kind"`
	Step int              `json:"step"`
}

// Stretch is a time at rest, with what the entries do not show of it.
type Stretch struct {
	From   time.Duration `json:"from"`
	Length time.Duration `json:"length"`
	// Objects counts the objects that the controllers reconcile.
	Objects int `json:"objects"`
	// Wakeups counts, by controller, the wake-ups that came 100 ms or less after the last.
	Wakeups map[string]int64 `json:"wakeups,omitempty"`
	// Unpaused says that a request was repeated with no pause, and was slowed so that time could pass.
	Unpaused bool `json:"unpaused,omitempty"`
}

// MarkKind says what a Mark is.
type MarkKind string

// The marks.
const (
	// StepBegan opens a step. Text describes it.
	StepBegan MarkKind = "step"
	// Rest says that nothing is in flight, held or undelivered, and that nothing has changed for the
	// quiet period. The garbage collector may still be paused.
	Rest MarkKind = "rest"
	// Checkpoint stands, at rest, after an acting step that settled and the expectations that follow
	// it, or after start-up. Entry.Step is the acting step. Runs are compared at their checkpoints.
	Checkpoint MarkKind = "checkpoint"
	// Restless says that settling was given up. The run ends there.
	Restless MarkKind = "restless"
	// StillAwake says that a controller kept waking for as long as its rest was watched. It has Stretch.
	StillAwake MarkKind = "still-awake"

	// Started, Stopped and Crashed are the harness's doing. A controller that starts knows nothing.
	Started MarkKind = "started"
	Stopped MarkKind = "stopped"
	Crashed MarkKind = "crashed"
	// Panicked and Exited are the controller's own doing. Text has the panic or the last output.
	Panicked MarkKind = "panicked"
	Exited   MarkKind = "exited"
	// Leaked says that goroutines outlived their controller. Text names them.
	Leaked MarkKind = "leaked"
	// CacheMutated says that an object in an informer's cache was changed in place.
	CacheMutated MarkKind = "cache-mutated"

	// FaultFired says that a fault was injected. It has Action and Verb, and Text describes it.
	FaultFired MarkKind = "fault"
	// Restored follows the writes of a restore, and has Copies.
	Restored MarkKind = "restored"
	// Upgraded stands between the stop of a controller's previous release and the start of its own.
	Upgraded MarkKind = "upgraded"

	// ProbeBegan and ProbeEnded enclose forced reconciles, from rest to rest. Text says which:
	// "a further reconcile", "a later reconcile" or "a restart".
	ProbeBegan MarkKind = "probe"
	ProbeEnded MarkKind = "probed"

	// CleanupBegan precedes the harness's deletion of the reconciled objects. CleanupEnded follows
	// the wait for them and their children to go; the fixtures are still there.
	CleanupBegan MarkKind = "cleanup"
	CleanupEnded MarkKind = "cleaned"
	// NamespaceEmptied precedes a command's deletion of a namespace whose reconciled objects have gone, and
	// whose other objects have had their time to follow. It has Key.
	NamespaceEmptied MarkKind = "emptied"
)
