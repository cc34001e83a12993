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

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// awareness is what one life of a controller has learnt about terminating objects.
type awareness struct {
	// told may still be on its way to the cache. It becomes known at the next rest.
	told, known map[types.UID]bool
	// shown holds what a watch or a list last showed under each name, unless a get has overtaken it.
	shown map[kube.Key]*history.Delivery
}

type ownershipCheck struct {
	*world
	found *findings
	// keys names every object of the run, since a Change may be recorded after its first use.
	keys  map[types.UID]kube.Key
	lives map[string]*awareness
}

func ownership(h *history.History, found *findings) {
	c := ownershipCheck{world: newWorld(h), found: found, keys: keysByUID(h), lives: map[string]*awareness{}}
	for i := range h.Entries {
		switch entry := &h.Entries[i]; {
		case isMark(entry, history.Started):
			delete(c.lives, entry.Controller)
		case isMark(entry, history.Rest):
			for _, life := range c.lives {
				maps.Copy(life.known, life.told)
				clear(life.told)
			}
		case entry.Delivery != nil:
			delivery := entry.Delivery
			c.life(entry.Controller).shown[delivery.Key] = delivery
			// A Deleted event also tells of an object that merely left a watch's selector.
			if r := c.advance(i).byUID[delivery.UID]; delivery.Terminating || delivery.Type == watch.Deleted && r != nil && !r.live {
				c.life(entry.Controller).told[delivery.UID] = true
			}
		case entry.Request != nil:
			c.advance(i)
			for _, write := range entry.Request.Writes {
				if !entry.Request.DryRun && stored(write) && write.Changed() {
					c.judge(i, write)
				}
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

func (c *ownershipCheck) life(controller string) *awareness {
	if c.lives[controller] == nil {
		c.lives[controller] = &awareness{told: map[types.UID]bool{}, known: map[types.UID]bool{}, shown: map[kube.Key]*history.Delivery{}}
	}
	return c.lives[controller]
}

// learn notes the terminations that a reply showed. A list may be an informer's, which a reconcile
// under way has not seen.
func (c *ownershipCheck) learn(entry *history.Entry) {
	request := entry.Request
	if request.Fault == scenario.FaultLostReply || request.Fault == scenario.FaultCrashAfter {
		return
	}
	if request.Verb == "get" && request.Code == http.StatusOK {
		delete(c.life(entry.Controller).shown, request.Key)
	}
	for i := range request.Listed {
		c.life(entry.Controller).shown[request.Listed[i].Key] = &request.Listed[i]
	}
	for _, uid := range request.Terminating {
		if life := c.life(entry.Controller); request.Verb == "list" || request.Verb == "watch" {
			life.told[uid] = true
		} else {
			life.known[uid] = true
		}
	}
}

func (c *ownershipCheck) judge(i int, write history.Write) {
	entry := &c.history.Entries[i]
	controller := entry.Controller
	report := func(cause, format string, args ...any) {
		did := deedOf(entry.Request, write)
		c.found.add(i, did.finding(scenario.CheckOwnership, cause, fmt.Sprintf("%s %s", controller, did)+fmt.Sprintf(format, args...)))
	}
	if write.Before != nil && !c.mayChange(controller, write.Before) {
		cause, why := c.whoseIs(write.Before)
		report(cause, ", %s", why)
	}
	if write.Before != nil && strings.HasPrefix(entry.Request.Verb, "delete") {
		if owner := c.unseenNamesake(controller, write.Before); owner != nil {
			report("namesake", " while cleaning up after an earlier %s; it belongs to the new one of that name", owner.key)
		}
	}
	if write.After == nil {
		return
	}
	for _, owner := range addedOwners(write) {
		if cause, why := c.unresolved(owner, write.After); cause != "" {
			report(cause, " with an owner reference to %s that does not resolve: %s", nameOf(owner), why)
		} else if write.Before == nil && c.life(controller).known[owner.UID] {
			report("terminating owner", " for %s, which it knew was being deleted", nameOf(owner))
		}
	}
	if write.Before != nil {
		c.judgeRivalLabel(i, write)
	}
}

func (c *ownershipCheck) mayChange(controller string, state *kube.Object) bool {
	if c.reconciles(controller, state.GroupVersionKind().GroupKind()) || c.made(controller, state) {
		return true
	}
	if r := c.byUID[state.GetUID()]; r != nil && controllingUID(state) == "" {
		for _, uid := range r.everOwners {
			if owner := c.byUID[uid]; owner != nil && owner.orphaning && owner.deleter == controller {
				return true
			}
		}
	}
	if slices.ContainsFunc(c.claimants(kube.KeyOf(state)), func(set *record) bool { return set.maker == controller || c.mayChange(controller, set.object) }) {
		return true
	}
	return c.anyAncestor(state, func(reference metav1.OwnerReference, owner *record) bool {
		return c.reconciles(controller, kindOf(reference)) || owner != nil && c.made(controller, owner.object)
	})
}

// unseenNamesake returns an object's living ancestor if all that the controller has been shown under
// that name is a terminating predecessor.
func (c *ownershipCheck) unseenNamesake(controller string, child *kube.Object) *record {
	visited := map[*record]bool{}
	for owner := c.parent(child); owner != nil && !visited[owner]; owner = c.parent(owner.object) {
		visited[owner] = true
		shown := c.life(controller).shown[owner.key]
		if owner.live && !terminating(owner.object) &&
			shown != nil && shown.Terminating && shown.Type != watch.Deleted && shown.UID != owner.object.GetUID() {
			return owner
		}
	}
	return nil
}

func (c *ownershipCheck) whoseIs(state *kube.Object) (cause, why string) {
	if owner := metav1.GetControllerOfNoCopy(state); owner != nil {
		return "another's", "which " + nameOf(*owner) + " controls"
	}
	if r := c.byUID[state.GetUID()]; r != nil && c.released(r, state) {
		return "released", "which an orphan delete had released"
	}
	return "stranger", "which it did not make and does not control"
}

// addedOwners returns the references that a write brought in. It is not to blame for the others.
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
	case owner.GroupKind() != kindOf(reference) || !c.served(reference):
		return "owner apiVersion", fmt.Sprintf("it is not served as %q", reference.APIVersion)
	case owner.Namespace != "" && child.GetNamespace() == "":
		return "owner scope", "a cluster-scoped object cannot have a namespaced owner"
	case owner.Namespace != "" && owner.Namespace != child.GetNamespace():
		return "owner namespace", "the owner is in another namespace"
	}
	return "", ""
}

func (c *ownershipCheck) served(reference metav1.OwnerReference) bool {
	catalog := c.history.Catalog
	if catalog == nil {
		return true
	}
	if _, listed := catalog.ForKind(kindOf(reference)); !listed {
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
	entry, key := &c.history.Entries[i], kube.KeyOf(write.After)
	c.found.add(i, verdict.Finding{
		Check: scenario.CheckOwnership, Severity: verdict.SeverityWarning, Cause: "erased label", Object: &key, Verb: entry.Request.Verb,
		Message: fmt.Sprintf("%s erased a label that another writer had put on %s", entry.Controller, key),
		Diff:    []verdict.Difference{{Path: diff.Field("metadata.labels", scenario.RivalLabel), Want: diff.JSON(value)}},
	})
}
