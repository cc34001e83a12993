package explore

import (
	_ "embed"
	"net/http"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

//go:embed templates.yaml
var templatesFile []byte

// templates holds a minimal valid object of each kind that is often an optional child.
var templates = sync.OnceValue(func() map[schema.GroupKind]*kube.Object {
	var all []map[string]any
	if err := yaml.Unmarshal(templatesFile, &all); err != nil {
		panic(err)
	}
	byKind := map[schema.GroupKind]*kube.Object{}
	for _, fields := range all {
		template := &kube.Object{Object: fields}
		byKind[kube.KeyOf(template).GroupKind()] = template
	}
	return byKind
})

// takeUnusedName puts foreign objects under names where the controller wants no child, to find
// deletes that do not check the owner.
func takeUnusedName(c *checkpoint) {
	c.takeMissingNames()
	if !slices.ContainsFunc(c.items(), isRoot) {
		return
	}
	for _, child := range c.previous.items() {
		if child.Made && !c.has(child.Key) && len(child.Object.GetFinalizers()) == 0 && c.mayBeForeign(child.Key) {
			c.applyNow(c.foreignObject(child.Object, child.Key))
		}
	}
	// The history does not show which names were read from a cache. The root's own is the likeliest.
	root, found := c.firstNew(isRoot)
	if !found || root.Key.Namespace == "" {
		return
	}
	for _, kind := range c.watchedKinds() {
		resource, _ := builtInKinds().ForKind(kind)
		if template := templates()[kind]; template != nil && resource.Namespaced && c.exampleOf(kind) == nil && !c.reconciles(kind) {
			c.applyNow(c.foreignObject(template, resource.Key(root.Key.Namespace, root.Key.Name)))
		}
	}
}

// applyNow ends the scenario with a foreign object, and a restart that forces a reconcile.
func (c *checkpoint) applyNow(foreign scenario.Manifest) {
	c.add(placeOf(foreign), applyStep(foreign), restartStep)
}

// takeMissingNames puts foreign objects under the names that a controller tried to read or delete in
// this step, though nothing was ever there.
func (c *checkpoint) takeMissingNames() {
	existed := map[kube.Key]bool{}
	var missing []kube.Key
	c.eachEntry(func(act int, entry *history.Entry) {
		if entry.Change != nil && act <= c.act {
			existed[kube.KeyOf(entry.Change.Object)] = true
		}
		if r := entry.Request; r != nil && act == c.act && (r.Verb == "delete" || r.Verb == "get") && r.Code == http.StatusNotFound && !slices.Contains(missing, r.Key) {
			missing = append(missing, r.Key)
		}
	})
	for _, key := range missing {
		template := templates()[key.GroupKind()]
		if template == nil {
			template = c.exampleOf(key.GroupKind())
		}
		if template != nil && !existed[key] && c.mayBeForeign(key) {
			c.applyBefore(c.foreignObject(template, key))
		}
	}
}

func (s *survey) mayBeForeign(key kube.Key) bool {
	isLock := key.MayBeLock() && slices.ContainsFunc(s.history.Entries, func(entry history.Entry) bool {
		return entry.Request != nil && entry.Request.Key == key && entry.Request.IsLock()
	})
	return !isLock && !key.IsEventOrLease() && !containsOthers(key) && s.stableName(key) != "" && !s.reconciles(key.GroupKind())
}

func (s *survey) reconciles(kind schema.GroupKind) bool {
	for _, kinds := range s.history.Reconciles {
		if slices.Contains(kinds, kind) {
			return true
		}
	}
	return false
}

// exampleOf returns some object of a kind that the run saw, or nil.
func (s *survey) exampleOf(kind schema.GroupKind) *kube.Object {
	for _, entry := range slices.Backward(s.history.Entries) {
		if entry.Change != nil && kube.KeyOf(entry.Change.Object).GroupKind() == kind {
			return entry.Change.Object
		}
	}
	return nil
}
