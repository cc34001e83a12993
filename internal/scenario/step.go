package scenario

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/yamlfile"
)

// Step is one line of a story. Exactly one of the verbs, from Apply down, is set.
type Step struct {
	At   Position
	Name string `json:",omitempty"`
	// NoSettle lets the next step race with this one.
	NoSettle bool `json:",omitempty"`
	// Rejected says that the server must refuse an apply, patch or delete.
	Rejected *Rejection `json:",omitempty"`
	// Within is how long an expectation may take to come true. Nil means the backend's default.
	Within *time.Duration `json:",omitempty"`
	// Holds is how long it must then stay true.
	Holds time.Duration `json:",omitempty"`
	// CountFrom is a count that is a variable, such as ${ready}. Expand puts it in the verb's Count.
	CountFrom string `json:",omitempty"`
	// Source places the verb's fields, those beside it too, in their file. It may be nil.
	Source *yamlfile.Node `json:"-"`

	Apply       []Manifest     `json:",omitempty"`
	Patch       *Patch         `json:",omitempty"`
	Delete      *Delete        `json:",omitempty"`
	Expect      *Expect        `json:",omitempty"`
	ExpectGone  *Ref           `json:",omitempty"`
	ExpectEvent *ExpectEvent   `json:",omitempty"`
	ExpectCalls *ExpectCalls   `json:",omitempty"`
	ExpectMail  *ExpectMail    `json:",omitempty"`
	Capture     *Capture       `json:",omitempty"`
	Mock        *Mock          `json:",omitempty"`
	Wait        *time.Duration `json:",omitempty"`
	Restart     *Lifecycle     `json:",omitempty"`
	Stop        *Lifecycle     `json:",omitempty"`
	Start       *Lifecycle     `json:",omitempty"`
	Restore     *struct{}      `json:",omitempty"`
	Fault       *Fault         `json:",omitempty"`
}

// Acts reports whether the step changes the controller's world, and so is followed by settling.
func (s Step) Acts() bool {
	return s.Apply != nil || s.Patch != nil || s.Delete != nil || s.Wait != nil ||
		s.Restart != nil || s.Stop != nil || s.Start != nil || s.Restore != nil
}

// Expects reports whether the step is an expectation.
func (s Step) Expects() bool {
	return s.Expect != nil || s.ExpectGone != nil || s.ExpectEvent != nil || s.ExpectCalls != nil || s.ExpectMail != nil
}

// Rejection describes the refusal that a write must get. Message is a substring.
type Rejection struct {
	Reason  string
	Message string
}

// Patch changes part of an object.
type Patch struct {
	Object      Ref
	Type        types.PatchType
	Body        any
	Subresource string
}

// Delete removes an object. An empty Cascade means background.
type Delete struct {
	Object  Ref
	Cascade metav1.DeletionPropagation
}

// Expect judges one object, or with no Object.Name every object of Object.Kind that has Labels.
type Expect struct {
	Object Ref
	Labels map[string]string
	Count  *int
	Match  map[string]any
	// OwnedBy must be the controlling owner.
	OwnedBy *Ref
	// Unowned is `ownedBy: none`.
	Unowned   bool
	CEL       []string
	Unchanged bool
}

// ExpectEvent counts Events, repeats included. With no Count, one or more will do.
type ExpectEvent struct {
	Object  *Ref
	Type    string
	Reason  string
	Message string
	Count   *int
}

// ExpectCalls counts the calls that a mock accepted. With no Count, one or more will do.
type ExpectCalls struct {
	Mock  string
	Route string
	Count *int
	Match map[string]any
}

// ExpectMail counts accepted mail. With no Count, one or more will do. Text is a substring.
type ExpectMail struct {
	Count   *int
	From    string
	To      []string
	Subject string
	Text    string
}

// Capture keeps the value at Path for later steps, as ${As}.
type Capture struct {
	As     string
	Object Ref
	Path   string
}

// Mock changes what a route answers.
type Mock struct {
	Name    string
	Route   string
	Replies []Reply
}

// Reply is one answer of a mock. The zero Reply is the route's ordinary success.
type Reply struct {
	Status  int               `json:",omitempty"`
	Headers map[string]string `json:",omitempty"`
	JSON    any               `json:",omitempty"`
	Body    string            `json:",omitempty"`
	// Accept says whether the call takes effect. Nil means that it does when Status is below 400.
	Accept *bool `json:",omitempty"`
	// Break spoils the connection once the call has been accepted or refused.
	Break Break `json:",omitempty"`
	// Lag is how late a mail mock's events appear, and Retention when they expire.
	Lag       *time.Duration `json:",omitempty"`
	Retention *time.Duration `json:",omitempty"`
}

// Break is a way for a mock's connection to fail.
type Break string

// The breaks: close with no reply, never reply, or end in the middle of the body.
const (
	BreakDrop Break = "drop"
	BreakHang Break = "hang"
	BreakCut  Break = "cut"
)

// Lifecycle names the controller to stop or start. Empty means all of the scenario's.
type Lifecycle struct {
	Controller string
}
