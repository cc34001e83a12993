package check

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
)

// world replays a history, and knows where each object came from.
type world struct {
	history *history.History
	// next is the first entry not yet replayed.
	next  int
	byUID map[types.UID]*record
	// records are in the order in which the objects appeared.
	records []*record
	// stopped holds the controllers that were started and do not run now.
	stopped map[string]bool
	// tasked says that the scenario has made an object of a reconciled kind.
	tasked bool
	// installed holds what controllers set out to create at start-up with nothing to reconcile, such as
	// a certificate authority. It is part of their installation, and nobody's child.
	installed map[kube.Key]bool
}

// record is one object, alive or not.
type record struct {
	key kube.Key
	// object is its latest state.
	object *kube.Object
	live   bool
	// born is the entry at which it was first seen.
	born int
	// everOwners holds every owner that it has had.
	everOwners []types.UID
	// orphaning says that it was deleted so as to leave its dependents behind.
	orphaning bool
	// deleter is the controller that deleted it.
	deleter string
	// statusGiven says that the scenario wrote its status.
	statusGiven bool
	provenance
}

// provenance is what a restored copy inherits.
type provenance struct {
	// maker is the controller that created it, and given says that the scenario did.
	maker string
	given bool
	// chosenOwner is the controlling owner that its maker gave it.
	chosenOwner types.UID
	// editor is the last controller that changed it, and guard the last that added a finalizer.
	editor, guard string
	// wasReleased says that an orphan delete released the original of this copy.
	wasReleased bool
}

func newWorld(h *history.History) *world {
	return &world{history: h, byUID: map[types.UID]*record{}, stopped: map[string]bool{}, installed: map[kube.Key]bool{}}
}

// advance replays the entries before end.
func (w *world) advance(end int) *world {
	for ; w.next < end; w.next++ {
		switch entry := &w.history.Entries[w.next]; {
		case entry.Change != nil:
			if !kube.KeyOf(entry.Change.Object).IsEvent() {
				r := w.see(entry.Change.Object)
				r.object, r.live = entry.Change.Object, entry.Change.Type != watch.Deleted
			}
		case entry.Request != nil:
			if entry.Step == history.BeforeSteps && !w.tasked && (entry.Request.Verb == "create" || entry.Request.Verb == "patch") {
				w.installed[entry.Request.Key] = true
			}
			w.noteWrites(entry.Request, entry.Controller)
		case entry.Input != nil:
			w.tasked = w.tasked || w.reconciler(entry.Input.Key.GroupKind()) != ""
			w.noteWrites(entry.Input, "")
		case isMark(entry, history.Restored):
			w.noteCopies(entry.Mark.Copies)
		case isMark(entry, history.Stopped, history.Crashed, history.Exited):
			w.stopped[entry.Controller] = true
		case isMark(entry, history.Started):
			delete(w.stopped, entry.Controller)
		}
	}
	return w
}

func (w *world) see(object *kube.Object) *record {
	r := w.record(object)
	for _, owner := range object.GetOwnerReferences() {
		if !slices.Contains(r.everOwners, owner.UID) {
			r.everOwners = append(r.everOwners, owner.UID)
		}
	}
	if terminating(object) && slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents) {
		r.orphaning = true
	}
	return r
}

func (w *world) record(object *kube.Object) *record {
	r := w.byUID[object.GetUID()]
	if r == nil {
		r = &record{key: kube.KeyOf(object), object: object, born: w.next}
		w.byUID[object.GetUID()] = r
		w.records = append(w.records, r)
	}
	return r
}

// noteWrites records who did what. The controller is empty for the scenario and the harness.
func (w *world) noteWrites(request *history.Request, controller string) {
	for _, write := range request.Writes {
		if request.DryRun || !stored(write) || !write.Changed() {
			continue
		}
		r := w.see(write.Object())
		if write.Before == nil {
			r.maker, r.given = controller, controller == ""
		}
		if strings.HasPrefix(request.Verb, "delete") {
			r.deleter = controller
			r.orphaning = r.orphaning || strings.EqualFold(request.Cascade, string(metav1.DeletePropagationOrphan))
			continue
		}
		if controller == "" && request.Subresource == "status" {
			r.statusGiven = true
		}
		if controller == "" || write.After == nil {
			continue
		}
		r.editor = controller
		if owner := controllingUID(write.After); controller == r.maker && (write.Before == nil || owner != controllingUID(write.Before)) {
			r.chosenOwner = owner
		}
		if write.Before != nil && len(write.After.GetFinalizers()) > len(write.Before.GetFinalizers()) {
			r.guard = controller
		}
	}
}

func (w *world) noteCopies(copies map[types.UID]types.UID) {
	for originalUID, copyUID := range copies {
		original, restored := w.byUID[originalUID], w.byUID[copyUID]
		if original == nil || restored == nil {
			continue
		}
		restored.provenance = original.provenance
		restored.wasReleased = w.released(original, original.object)
		if owner, copied := copies[original.chosenOwner]; copied {
			restored.chosenOwner = owner
		}
	}
}

// released reports whether, in the given state, an object has been let go by an orphan delete. One
// that a controller does itself, say to replace a StatefulSet, is no order to keep its hands off.
func (w *world) released(r *record, state *kube.Object) bool {
	return r.wasReleased || slices.ContainsFunc(r.everOwners, func(uid types.UID) bool {
		owner := w.byUID[uid]
		return owner != nil && owner.orphaning && owner.deleter == "" && !ownedBy(state, uid)
	})
}

// made reports whether an object, in the given state, still counts as the controller's own work.
func (w *world) made(controller string, state *kube.Object) bool {
	r := w.byUID[state.GetUID()]
	if r == nil || r.maker != controller || w.released(r, state) {
		return false
	}
	owner := controllingUID(state)
	return owner == "" || owner == r.chosenOwner
}

func (w *world) reconciles(controller string, kind schema.GroupKind) bool {
	return slices.Contains(w.history.Reconciles[controller], kind)
}

// reconciler returns the first controller, by name, that is in charge of a kind, or "".
func (w *world) reconciler(kind schema.GroupKind) string {
	first := ""
	for controller := range w.history.Reconciles {
		if w.reconciles(controller, kind) && (first == "" || controller < first) {
			first = controller
		}
	}
	return first
}

// responsible returns the controller that answers for an object, or "".
func (w *world) responsible(r *record) string {
	for _, controller := range [...]string{r.maker, r.guard, w.reconciler(r.key.GroupKind()), r.editor} {
		if controller != "" {
			return controller
		}
	}
	return ""
}

// anyAncestor reports whether test holds for a reference on some chain of owners. The owner's
// record is nil if the run never saw it.
func (w *world) anyAncestor(state *kube.Object, test func(metav1.OwnerReference, *record) bool) bool {
	visited := map[types.UID]bool{}
	for queue := state.GetOwnerReferences(); len(queue) > 0; queue = queue[1:] {
		reference := queue[0]
		if visited[reference.UID] {
			continue
		}
		visited[reference.UID] = true
		owner := w.byUID[reference.UID]
		if test(reference, owner) {
			return true
		}
		if owner != nil {
			queue = append(queue, owner.object.GetOwnerReferences()...)
		}
	}
	return false
}

func terminating(object *kube.Object) bool { return object.GetDeletionTimestamp() != nil }

func ownedBy(object *kube.Object, uid types.UID) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == uid })
}

func controllingUID(object *kube.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}

func kindOf(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

func nameOf(owner metav1.OwnerReference) string {
	return kube.Key{Kind: owner.Kind, Name: owner.Name}.String()
}
