// Package history is the record of one run. Checks and reports are drawn from it alone.
package history

import (
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// History is everything that happened in one run, in order.
type History struct {
	// Namespace is the value of ${NAMESPACE}.
	Namespace string `json:"namespace"`
	Clock     Clock  `json:"clock"`
	// Reconciles lists the kinds that each controller, by name, is in charge of.
	Reconciles map[string][]schema.GroupKind `json:"reconciles"`
	// HasPrevious says that some controller has a release to be upgraded from.
	HasPrevious bool `json:"hasPrevious,omitempty"`
	// Catalog knows the kinds' scopes and names. It does not travel between processes.
	Catalog *kube.Catalog `json:"-"`
	Entries []Entry       `json:"entries"`
}

// Portable writes a text of this run so that it is valid in another.
func (h *History) Portable(text string) string {
	if h.Namespace == "" {
		return text
	}
	return strings.ReplaceAll(text, h.Namespace, "${NAMESPACE}")
}

// Clock says how time passed in a run.
type Clock string

// The clocks, from the most controlled to the least.
const (
	// Virtual time, with requests and watch events released one by one in a seeded order.
	Virtual Clock = "virtual"
	// Unscheduled is virtual time with requests served at once.
	Unscheduled Clock = "virtual, unscheduled"
	Real        Clock = "real"
)

// The values of Entry.Step outside a scenario's steps.
const (
	BeforeSteps = -1
	AfterSteps  = -2
	// DuringCommand is the time in which a user's command acts in the place of steps.
	DuringCommand = -3
)

// Entry is one thing that happened. Exactly one of the pointers is set.
type Entry struct {
	// At is the time since the run began, on the controller's clock.
	At time.Duration `json:"at"`
	// Step is the index of the step under way, or BeforeSteps or AfterSteps.
	Step int `json:"step"`
	// Controller is the name of the controller concerned, if any.
	Controller string `json:"controller,omitempty"`
	// Previous says that the controller had yet to be upgraded, or with no Controller that some controller had.
	Previous bool `json:"previous,omitempty"`
	// Replica is 1 or 2 for a controller that has two, and Standing is that replica's.
	Replica  int      `json:"replica,omitempty"`
	Standing Standing `json:"standing,omitempty"`

	Mark     *Mark     `json:"mark,omitempty"`
	Request  *Request  `json:"request,omitempty"`
	Input    *Request  `json:"input,omitempty"`
	Read     *Request  `json:"read,omitempty"`
	Change   *Change   `json:"change,omitempty"`
	Delivery *Delivery `json:"delivery,omitempty"`
	Call     *Call     `json:"call,omitempty"`
	Log      *Log      `json:"log,omitempty"`
}

// Shown returns the objects that the entry handed to a controller, by a watch or by a list.
func (e *Entry) Shown() []Delivery {
	switch {
	case e.Delivery != nil:
		return []Delivery{*e.Delivery}
	case e.Request != nil:
		return e.Request.Listed
	}
	return nil
}

// Request is a call to the API server: a controller's as Entry.Request, a write of the scenario, the
// harness or a user's command as Entry.Input, and any other call of that command as Entry.Read. It is
// recorded when the server has answered, so the Change that it made may stand before or after it.
// Discovery is not recorded.
type Request struct {
	// Verb is get, list, watch, create, update, patch, delete or deletecollection.
	Verb string `json:"verb"`
	// Key has no name for a collection. After a create it has the generated name.
	Key         kube.Key `json:"key"`
	Resource    string   `json:"resource"`
	Subresource string   `json:"subresource,omitempty"`
	// Cascade is a delete's propagation policy, if it named one.
	Cascade string `json:"cascade,omitempty"`
	DryRun  bool   `json:"dryRun,omitempty"`
	// Code is the server's status, even if a fault then lost the reply. It is 0 if none came.
	Code int `json:"code"`
	// Error is the message of a refusal.
	Error string `json:"error,omitempty"`
	// Denied says that the tap refused it under the controller's role.
	Denied bool `json:"denied,omitempty"`
	// Lock says that it is about a ConfigMap or an Endpoints that does the job of a Lease.
	Lock bool `json:"lock,omitempty"`
	// Fault is the fault that hit it.
	Fault scenario.Action `json:"fault,omitempty"`
	// Writes has one item for each object that a successful write was aimed at.
	Writes []Write `json:"writes,omitempty"`
	// Sent is the Secret that a refused write carried, so that reports can mask its values.
	Sent *kube.Object `json:"sent,omitempty"`
	// Mocked says that a mock's route took this request to pods/exec or pods/log, so that a Call follows.
	// Unmocked is what one asked for that no route took.
	Mocked   bool          `json:"mocked,omitempty"`
	Unmocked *mock.PodCall `json:"unmocked,omitempty"`
	// Body is kept only while a user's command runs: for its writes, and for those with which a controller
	// may create an object.
	Body *Body `json:"body,omitempty"`
	// Labels and Fields are the selectors of a Read.
	Labels string `json:"labels,omitempty"`
	Fields string `json:"fields,omitempty"`
	// Listed holds the items of a list, as the first events of a watch would show them. In a Read it also
	// holds the object of a get, or one event of a watch.
	Listed []Delivery `json:"listed,omitempty"`
	// Terminating lists the objects that the reply showed with a deletionTimestamp.
	Terminating []types.UID `json:"terminating,omitempty"`
}

// Body is what a write sent.
type Body struct {
	// Version is the one in the request's path.
	Version string `json:"version"`
	// Patch is the type of a patch, and empty for a whole object.
	Patch types.PatchType `json:"patch,omitempty"`
	JSON  json.RawMessage `json:"json"`
}

// IsWrite reports whether the request asked for a change.
func (r *Request) IsWrite() bool {
	return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" && !r.DryRun
}

// IsLock reports whether the request is about a Lease, or an object that does the job of one.
func (r *Request) IsLock() bool {
	return r.Lock || r.Key.IsLease() || r.Key.MayBeLock() && len(r.Writes) == 1 && kube.IsLock(r.Writes[0].Object())
}

// IsEventOrLock reports whether the request is about an object whose writes are no changes.
func (r *Request) IsEventOrLock() bool { return r.Key.IsEvent() || r.IsLock() }

// Write is a whole object before and after a write to it or to one of its subresources. Before is
// nil for a create, and After for a delete that removed it.
type Write struct {
	Before *kube.Object `json:"before,omitempty"`
	After  *kube.Object `json:"after,omitempty"`
}

// Changed reports whether the write moved a resourceVersion.
func (w Write) Changed() bool {
	return w.Before == nil || w.After == nil || w.Before.GetResourceVersion() != w.After.GetResourceVersion()
}

// Object returns the latest state that the write knows.
func (w Write) Object() *kube.Object {
	if w.After != nil {
		return w.After
	}
	return w.Before
}

// Change is a committed change, whoever made it. Replaying all of them gives the state at any
// Rest mark. An owner that lies outside the run appears as Added before the write that names it.
type Change = kube.Change

// Delivery is a watch event handed to a controller.
type Delivery struct {
	Type            watch.EventType `json:"type"`
	Key             kube.Key        `json:"key"`
	UID             types.UID       `json:"uid,omitempty"`
	ResourceVersion string          `json:"resourceVersion,omitempty"`
	Terminating     bool            `json:"terminating,omitempty"`
	// Resent marks an object sent again to force a reconcile.
	Resent bool `json:"resent,omitempty"`
}

// Call is a controller's request to a mock. One that was accepted is recorded at that moment.
type Call struct {
	// Mock is empty when no mock answers for the host, and Route when no route matches.
	Mock  string `json:"mock,omitempty"`
	Route string `json:"route,omitempty"`
	// For a call to a pod, Method is exec or log, and URL the pod and the command.
	Method string `json:"method"`
	URL    string `json:"url"`
	// Code is the mock's status, or 0 if none came.
	Code int `json:"code"`
	// ExitCode is that of an exec.
	ExitCode int `json:"exitCode,omitempty"`
	// ReplyDigest differs when the reply does, which makes the reply new input.
	ReplyDigest string          `json:"replyDigest,omitempty"`
	Fault       scenario.Action `json:"fault,omitempty"`
	// Receipt is nil unless the mock accepted the call.
	Receipt *mock.Receipt `json:"receipt,omitempty"`
}

// IsEffect reports whether the call did something outside that must not be done twice.
func (c *Call) IsEffect() bool { return c.Receipt != nil && c.Receipt.Effect && !c.Receipt.Replay }

// Log is a line that a controller logged.
type Log struct {
	Text  string `json:"text"`
	Error bool   `json:"error,omitempty"`
}
