package check

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// controllerView is what a controller has learnt about terminating objects since it last started.
type controllerView struct {
	// sent may not have reached the cache yet. It counts as known once the run is at rest.
	sent, known map[types.UID]bool
	// shown holds what a watch or a list last showed under each name, unless a get came later.
	shown map[kube.Key]*history.Delivery
}

type ownershipCheck struct {
	*model.Cluster
	found *findings
	// keys names every object of the run, since a Change may be recorded after its first use.
	keys  map[types.UID]kube.Key
	views map[string]*controllerView
}

func ownership(h *history.History, found *findings) {
	c := ownershipCheck{Cluster: model.New(h), found: found, keys: keysByUID(h), views: map[string]*controllerView{}}
	for i := range h.Entries {
		switch entry := &h.Entries[i]; {
		case model.IsMark(entry, history.Started, history.TookOver):
			delete(c.views, entry.Controller)
		case model.IsMark(entry, history.Rest):
			for _, view := range c.views {
				maps.Copy(view.known, view.sent)
				clear(view.sent)
			}
		case entry.Delivery != nil && entry.Standing == history.Leading:
			delivery := entry.Delivery
			c.view(entry.Controller).shown[delivery.Key] = delivery
			// A Deleted event also tells of an object that merely left a watch's selector.
			if r := c.Advance(i).ByUID[delivery.UID]; delivery.Terminating || delivery.Type == watch.Deleted && r != nil && !r.Live {
				c.view(entry.Controller).sent[delivery.UID] = true
			}
		case entry.Request != nil:
			c.Advance(i)
			for _, edit := range model.Edits(entry) {
				c.judge(i, edit)
			}
			c.learn(entry)
		}
	}
}

func keysByUID(h *history.History) map[types.UID]kube.Key {
	keys := map[types.UID]kube.Key{}
	for i := range h.Entries {
		switch entry := &h.Entries[i]; {
		case entry.Change != nil:
			keys[entry.Change.Object.GetUID()] = kube.KeyOf(entry.Change.Object)
		default:
			for _, shown := range entry.Shown() {
				if _, known := keys[shown.UID]; !known && shown.UID != "" {
					keys[shown.UID] = shown.Key
				}
			}
		}
	}
	return keys
}

func (c *ownershipCheck) view(controller string) *controllerView {
	if c.views[controller] == nil {
		c.views[controller] = &controllerView{sent: map[types.UID]bool{}, known: map[types.UID]bool{}, shown: map[kube.Key]*history.Delivery{}}
	}
	return c.views[controller]
}

// learn notes the terminations that a reply showed. A list may be an informer's, which a reconcile
// under way has not seen.
func (c *ownershipCheck) learn(entry *history.Entry) {
	request := entry.Request
	if entry.Standing != history.Leading || slices.Contains([]scenario.Action{scenario.FaultLostReply, scenario.FaultCrashAfter, scenario.FaultKillLeader}, request.Fault) {
		return
	}
	if request.Verb == "get" && request.Code == http.StatusOK {
		delete(c.view(entry.Controller).shown, request.Key)
	}
	for i := range request.Listed {
		c.view(entry.Controller).shown[request.Listed[i].Key] = &request.Listed[i]
	}
	for _, uid := range request.Terminating {
		if view := c.view(entry.Controller); request.Verb == "list" || request.Verb == "watch" {
			view.sent[uid] = true
		} else {
			view.known[uid] = true
		}
	}
}

func (c *ownershipCheck) judge(i int, edit model.Edit) {
	entry := &c.History.Entries[i]
	controller, write := entry.Controller, edit.Write
	report := func(cause, format string, args ...any) {
		c.found.add(i, editFinding(edit, scenario.CheckOwnership, cause, fmt.Sprintf("%s %s", controller, describeEdit(edit))+fmt.Sprintf(format, args...)))
	}
	if write.Before != nil && !c.mayChange(controller, write.Before) {
		cause, why := c.whyForbidden(write.Before)
		report(cause, ", %s", why)
	}
	if write.Before != nil && strings.HasPrefix(entry.Request.Verb, "delete") {
		if owner := c.unseenSuccessor(controller, write.Before); owner != nil {
			report("namesake", " while cleaning up after an earlier %s; it belongs to the new one of that name", owner.Key)
		}
	}
	if write.After == nil {
		return
	}
	for _, owner := range addedOwners(write) {
		if cause, why := c.unresolved(owner, write.After); cause != "" {
			report(cause, " with an owner reference to %s that does not resolve: %s", nameOf(owner), why)
		} else if write.Before == nil && c.view(controller).known[owner.UID] {
			report("terminating owner", " for %s, which it knew was being deleted", nameOf(owner))
		}
	}
	if write.Before != nil {
		c.judgeRivalLabel(i, write)
	}
}

func (c *ownershipCheck) mayChange(controller string, state *kube.Object) bool {
	if c.Reconciles(controller, state.GroupVersionKind().GroupKind()) || c.Made(controller, state) {
		return true
	}
	if r := c.ByUID[state.GetUID()]; r != nil && model.ControllingUID(state) == "" {
		for _, uid := range r.AllOwners {
			if owner := c.ByUID[uid]; owner != nil && owner.Orphaning && owner.DeletedBy == controller {
				return true
			}
		}
	}
	if slices.ContainsFunc(c.StatefulSetsOf(kube.KeyOf(state)), func(set *model.Record) bool { return set.Creator == controller || c.mayChange(controller, set.Object) }) {
		return true
	}
	return c.AnyAncestor(state, func(reference metav1.OwnerReference, owner *model.Record) bool {
		return c.Reconciles(controller, model.KindOf(reference)) || owner != nil && c.Made(controller, owner.Object)
	})
}

// unseenSuccessor returns an ancestor of a child that was recreated, if the controller's cache still
// shows the old, terminating object of that name.
func (c *ownershipCheck) unseenSuccessor(controller string, child *kube.Object) *model.Record {
	visited := map[*model.Record]bool{}
	for owner := c.Parent(child); owner != nil && !visited[owner]; owner = c.Parent(owner.Object) {
		visited[owner] = true
		shown := c.view(controller).shown[owner.Key]
		if owner.Live && !model.Terminating(owner.Object) &&
			shown != nil && shown.Terminating && shown.Type != watch.Deleted && shown.UID != owner.Object.GetUID() {
			return owner
		}
	}
	return nil
}

func (c *ownershipCheck) whyForbidden(state *kube.Object) (cause, why string) {
	if owner := metav1.GetControllerOfNoCopy(state); owner != nil {
		return "another's", "which " + nameOf(*owner) + " controls"
	}
	if r := c.ByUID[state.GetUID()]; r != nil && c.Released(r, state) {
		return "released", "which an orphan delete had released"
	}
	return "stranger", "which it did not make and does not control"
}

// addedOwners returns the references that a write added. It is not responsible for the others.
func addedOwners(write history.Write) []metav1.OwnerReference {
	owners := write.After.GetOwnerReferences()
	if write.Before == nil || len(owners) == 0 {
		return owners
	}
	before := write.Before.GetOwnerReferences()
	return slices.DeleteFunc(owners, func(owner metav1.OwnerReference) bool {
		return slices.ContainsFunc(before, func(old metav1.OwnerReference) bool {
			return old.UID == owner.UID && old.Name == owner.Name && old.Kind == owner.Kind && old.APIVersion == owner.APIVersion
		})
	})
}

// unresolved says why the garbage collector would not find an owner. One that has just been deleted
// resolves: no controller can rule that race out.
func (c *ownershipCheck) unresolved(reference metav1.OwnerReference, child *kube.Object) (cause, why string) {
	owner, known := c.keys[reference.UID]
	switch {
	case !known:
		return "owner UID", "no object has that UID"
	case owner.Kind != reference.Kind || owner.Name != reference.Name:
		return "owner name", "that UID belongs to " + owner.String()
	case owner.GroupKind() != model.KindOf(reference) || !c.served(reference):
		return "owner apiVersion", fmt.Sprintf("it is not served as %q", reference.APIVersion)
	case owner.Namespace != "" && child.GetNamespace() == "":
		return "owner scope", "a cluster-scoped object cannot have a namespaced owner"
	case owner.Namespace != "" && owner.Namespace != child.GetNamespace():
		return "owner namespace", "the owner is in another namespace"
	}
	return "", ""
}

func (c *ownershipCheck) served(reference metav1.OwnerReference) bool {
	catalog := c.History.Catalog
	if catalog == nil {
		return true
	}
	if _, listed := catalog.ForKind(model.KindOf(reference)); !listed {
		return true // Its CRD came during the run.
	}
	_, err := catalog.ForVersion(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
	return err == nil
}

func (c *ownershipCheck) judgeRivalLabel(i int, write history.Write) {
	value, had := write.Before.GetLabels()[scenario.RivalLabel]
	if !had {
		return
	}
	if _, has := write.After.GetLabels()[scenario.RivalLabel]; has {
		return
	}
	entry, key := &c.History.Entries[i], kube.KeyOf(write.After)
	c.found.add(i, verdict.Finding{
		Check: scenario.CheckOwnership, Severity: verdict.SeverityWarning, Cause: "erased label", Object: &key, Verb: entry.Request.Verb,
		Message: fmt.Sprintf("%s erased a label that another writer had put on %s", entry.Controller, key),
		Diff:    []verdict.Difference{{Path: diff.Field("metadata.labels", scenario.RivalLabel), Want: diff.JSON(value)}},
	})
}

func nameOf(owner metav1.OwnerReference) string {
	return kube.Key{Kind: owner.Kind, Name: owner.Name}.String()
}
