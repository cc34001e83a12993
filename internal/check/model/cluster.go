// Package model replays a history, to tell which objects exist at each moment and who made them.
package model

import (
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// Cluster holds the objects of a run, as far as its history has been replayed.
type Cluster struct {
	History *history.History
	ByUID   map[types.UID]*Record
	// Records are in the order in which the objects appeared.
	Records []*Record
	// Stopped holds the controllers that were started and do not run now.
	Stopped map[string]bool
	// Installed holds what controllers tried to create at start-up with nothing to reconcile, such as
	// a certificate authority. Those objects are nobody's children.
	Installed map[kube.Key]bool
	// Began is the API server's time at the start of the run, and Elapsed the time since.
	Began   time.Time
	Elapsed time.Duration
	// next is the first entry not yet replayed.
	next int
	// hasRoots says that the scenario has made an object of a reconciled kind.
	hasRoots bool
}

// Record is one object, which may have been deleted.
type Record struct {
	Key kube.Key
	// Object is its latest state.
	Object *kube.Object
	Live   bool
	// FirstSeen is the index of an entry.
	FirstSeen int
	// AllOwners and Versions hold every owner and resource version that it has had.
	AllOwners []types.UID
	Versions  []string
	// Orphaning says that it was deleted with the orphan policy, and Restored that a restore replaced it by a copy.
	Orphaning, Restored bool
	// DeletedBy is a controller, or "".
	DeletedBy string
	// DeleteAsked says that a controller or the scenario deleted it, and not the cluster.
	DeleteAsked bool
	// StatusGiven says that the scenario wrote its status.
	StatusGiven bool
	// StatusWritten names the fields of its status that controllers wrote.
	StatusWritten []string
	Origin
}

// Origin is the part of a Record that a restored copy inherits.
type Origin struct {
	// Creator is the controller that created it. Given says that the scenario did.
	Creator string
	Given   bool
	// AsCreated is its first state, or nil if the cluster created it.
	AsCreated *kube.Object
	// LastWriter is the last controller that changed it, and FinalizerBy the last that added a finalizer.
	LastWriter, FinalizerBy string
	// chosenOwner is the controlling owner that its creator gave it.
	chosenOwner types.UID
	// wasReleased says that an orphan delete released the original of this copy.
	wasReleased bool
}

// New returns the cluster before the first entry.
func New(h *history.History) *Cluster {
	return &Cluster{History: h, ByUID: map[types.UID]*Record{}, Stopped: map[string]bool{}, Installed: map[kube.Key]bool{}}
}

// Advance replays the entries before end.
func (c *Cluster) Advance(end int) *Cluster {
	for ; c.next < end; c.next++ {
		c.Elapsed = c.History.Entries[c.next].At
		switch entry := &c.History.Entries[c.next]; {
		case entry.Change != nil:
			if !kube.IsEvent(entry.Change.Object) {
				r := c.see(entry.Change.Object)
				r.Object, r.Live = entry.Change.Object, entry.Change.Type != watch.Deleted
				r.Versions = append(r.Versions, r.Object.GetResourceVersion())
			}
		case entry.Request != nil:
			if entry.Step == history.BeforeSteps && !c.hasRoots && (entry.Request.Verb == "create" || entry.Request.Verb == "patch") {
				c.Installed[entry.Request.Key] = true
			}
			c.noteWrites(entry.Request, entry.Controller)
		case entry.Input != nil:
			c.hasRoots = c.hasRoots || c.Reconciler(entry.Input.Key.GroupKind()) != ""
			c.noteWrites(entry.Input, "")
		case IsMark(entry, history.Restored):
			c.noteCopies(entry.Mark.Copies)
		case IsMark(entry, history.Stopped, history.Crashed, history.Exited):
			c.Stopped[entry.Controller] = true
		case IsMark(entry, history.Started):
			delete(c.Stopped, entry.Controller)
		}
	}
	return c
}

func (c *Cluster) see(object *kube.Object) *Record {
	r := c.RecordOf(object)
	for _, owner := range object.GetOwnerReferences() {
		if !slices.Contains(r.AllOwners, owner.UID) {
			r.AllOwners = append(r.AllOwners, owner.UID)
		}
	}
	if Terminating(object) && slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents) {
		r.Orphaning = true
	}
	return r
}

// RecordOf returns the record of an object, and adds one if it has none.
func (c *Cluster) RecordOf(object *kube.Object) *Record {
	r := c.ByUID[object.GetUID()]
	if r == nil {
		r = &Record{Key: kube.KeyOf(object), Object: object, FirstSeen: c.next}
		c.ByUID[object.GetUID()] = r
		c.Records = append(c.Records, r)
	}
	return r
}

// noteWrites records who did what. The controller is empty for the scenario and the harness.
func (c *Cluster) noteWrites(request *history.Request, controller string) {
	for _, write := range request.Writes {
		if request.DryRun || !Stored(write) || !write.Changed() {
			continue
		}
		r := c.see(write.Object())
		if write.Before == nil {
			r.Creator, r.Given, r.AsCreated = controller, controller == "", write.After
			if c.Began.IsZero() && !write.After.GetCreationTimestamp().Time.IsZero() {
				c.Began = write.After.GetCreationTimestamp().Add(-c.Elapsed)
			}
		}
		if strings.HasPrefix(request.Verb, "delete") {
			r.DeletedBy, r.DeleteAsked = controller, true
			r.Orphaning = r.Orphaning || strings.EqualFold(request.Cascade, string(metav1.DeletePropagationOrphan))
			continue
		}
		if controller == "" && request.Subresource == "status" {
			r.StatusGiven = true
		}
		if controller == "" || write.After == nil {
			continue
		}
		r.LastWriter = controller
		if request.Subresource == "status" && write.Before != nil {
			before, _ := write.Before.Object["status"].(map[string]any)
			after, _ := write.After.Object["status"].(map[string]any)
			for name, value := range after {
				if !slices.Contains(r.StatusWritten, name) && !reflect.DeepEqual(before[name], value) {
					r.StatusWritten = append(r.StatusWritten, name)
				}
			}
		}
		if owner := ControllingUID(write.After); controller == r.Creator && (write.Before == nil || owner != ControllingUID(write.Before)) {
			r.chosenOwner = owner
		}
		if write.Before != nil && len(write.After.GetFinalizers()) > len(write.Before.GetFinalizers()) {
			r.FinalizerBy = controller
		}
	}
}

func (c *Cluster) noteCopies(copies map[types.UID]types.UID) {
	for originalUID, copyUID := range copies {
		original, restored := c.ByUID[originalUID], c.ByUID[copyUID]
		if original == nil || restored == nil {
			continue
		}
		original.Restored, restored.Origin = true, original.Origin
		restored.wasReleased = c.Released(original, original.Object)
		if owner, copied := copies[original.chosenOwner]; copied {
			restored.chosenOwner = owner
		}
	}
}

// Released reports whether, in the given state, an object has lost its owner to an orphan delete. A
// controller's own orphan delete, say to replace a StatefulSet, does not count.
func (c *Cluster) Released(r *Record, state *kube.Object) bool {
	return r.wasReleased || slices.ContainsFunc(r.AllOwners, func(uid types.UID) bool {
		owner := c.ByUID[uid]
		return owner != nil && owner.Orphaning && owner.DeletedBy == "" && !ownedBy(state, uid)
	})
}

// Made reports whether an object, in the given state, still counts as the controller's own work.
func (c *Cluster) Made(controller string, state *kube.Object) bool {
	r := c.ByUID[state.GetUID()]
	if r == nil || r.Creator != controller || c.Released(r, state) {
		return false
	}
	owner := ControllingUID(state)
	return owner == "" || owner == r.chosenOwner
}

// Reconciles reports whether a controller is in charge of a kind.
func (c *Cluster) Reconciles(controller string, kind schema.GroupKind) bool {
	return slices.Contains(c.History.Reconciles[controller], kind)
}

// Reconciler returns the first controller, by name, that is in charge of a kind, or "".
func (c *Cluster) Reconciler(kind schema.GroupKind) string {
	first := ""
	for controller := range c.History.Reconciles {
		if c.Reconciles(controller, kind) && (first == "" || controller < first) {
			first = controller
		}
	}
	return first
}

// Responsible returns the controller that a finding about an object should name, or "".
func (c *Cluster) Responsible(r *Record) string {
	for _, controller := range [...]string{r.Creator, r.FinalizerBy, c.Reconciler(r.Key.GroupKind()), r.LastWriter} {
		if controller != "" {
			return controller
		}
	}
	return ""
}

// AnyAncestor reports whether test holds for a reference on some chain of owners. The owner's
// record is nil if the run never saw it.
func (c *Cluster) AnyAncestor(state *kube.Object, test func(metav1.OwnerReference, *Record) bool) bool {
	visited := map[types.UID]bool{}
	for queue := state.GetOwnerReferences(); len(queue) > 0; queue = queue[1:] {
		reference := queue[0]
		if visited[reference.UID] {
			continue
		}
		visited[reference.UID] = true
		owner := c.ByUID[reference.UID]
		if test(reference, owner) {
			return true
		}
		if owner != nil {
			queue = append(queue, owner.Object.GetOwnerReferences()...)
		}
	}
	return false
}

// Terminating reports whether an object is being deleted.
func Terminating(object *kube.Object) bool { return object.GetDeletionTimestamp() != nil }

func ownedBy(object *kube.Object, uid types.UID) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == uid })
}

// ControllingUID returns the UID of an object's controlling owner, or "".
func ControllingUID(object *kube.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}

// KindOf returns the kind of an owner.
func KindOf(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// GeneratedPrefix returns an object's generateName if the server made its name from that, or "".
func GeneratedPrefix(object *kube.Object) string {
	const longestPrefix, suffix = 58, 5
	prefix, name := object.GetGenerateName(), object.GetName()
	kept := prefix[:min(len(prefix), longestPrefix)]
	if strings.HasPrefix(name, kept) && len(name) == len(kept)+suffix {
		return prefix
	}
	return ""
}
