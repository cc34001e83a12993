package explore

import (
	_ "embed"
	"net/http"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

//go:embed models.yaml
var modelsFile []byte

// stockModels holds the least valid object of each kind that is often an optional child.
var stockModels = sync.OnceValue(func() map[schema.GroupKind]*kube.Object {
	var all []map[string]any
	if err := yaml.Unmarshal(modelsFile, &all); err != nil {
		panic(err)
	}
	models := map[schema.GroupKind]*kube.Object{}
	for _, fields := range all {
		model := &kube.Object{Object: fields}
		models[kube.KeyOf(model).GroupKind()] = model
	}
	return models
})

// plantInVacancies plants strangers under names where the controller wants no child, and may delete
// whatever it finds.
func (p *point) plantInVacancies() {
	p.plantWhereSought()
	if !slices.ContainsFunc(p.inventory[p.act], isRoot) {
		return
	}
	if p.previous != nil {
		for _, child := range p.inventory[p.previous.act] {
			if child.Made && !p.holds(child.Key) && len(child.Object.GetFinalizers()) == 0 && p.admitsStranger(child.Key) {
				p.plantNow(p.stranger(child.Object, child.Key))
			}
		}
	}
	// A look into a cache does not show which name was sought. The root's own is the likeliest.
	root := p.inventory[p.act][slices.IndexFunc(p.inventory[p.act], isRoot)].Key
	if !p.isFirstWith(isRoot) || root.Namespace == "" {
		return
	}
	for _, kind := range p.watchedKinds() {
		resource, _ := builtInKinds().ForKind(kind)
		if model := stockModels()[kind]; model != nil && resource.Namespaced && p.modelOf(kind) == nil && !p.reconciles(kind) {
			p.plantNow(p.stranger(model, resource.Key(root.Namespace, root.Name)))
		}
	}
}

// plantNow ends the scenario with a stranger's object, and a restart that makes the controller look.
func (p *point) plantNow(stranger scenario.Manifest) {
	p.add("a stranger at "+placeOf(stranger), scenario.Step{Apply: []scenario.Manifest{stranger}}, scenario.Step{Restart: &scenario.Lifecycle{}})
}

// plantWhereSought plants strangers under the names that a controller tried to read or delete in
// this step, though nothing was ever there.
func (p *point) plantWhereSought() {
	existed := map[kube.Key]bool{}
	var missing []kube.Key
	p.eachEntry(func(act int, entry *history.Entry) {
		if entry.Change != nil && act <= p.act {
			existed[kube.KeyOf(entry.Change.Object)] = true
		}
		if r := entry.Request; r != nil && act == p.act && (r.Verb == "delete" || r.Verb == "get") && r.Code == http.StatusNotFound && !slices.Contains(missing, r.Key) {
			missing = append(missing, r.Key)
		}
	})
	for _, key := range missing {
		model := stockModels()[key.GroupKind()]
		if model == nil {
			model = p.modelOf(key.GroupKind())
		}
		if model != nil && !existed[key] && p.admitsStranger(key) {
			p.plantBefore(p.stranger(model, key))
		}
	}
}

func (s *survey) admitsStranger(key kube.Key) bool {
	return !key.IsChatter() && !holdsOthers(key) && s.steadyName(key) != "" && !s.reconciles(key.GroupKind())
}

func (s *survey) reconciles(kind schema.GroupKind) bool {
	for _, kinds := range s.history.Reconciles {
		if slices.Contains(kinds, kind) {
			return true
		}
	}
	return false
}

// modelOf returns some object of a kind that the run saw, or nil.
func (s *survey) modelOf(kind schema.GroupKind) *kube.Object {
	for _, entry := range slices.Backward(s.history.Entries) {
		if entry.Change != nil && kube.KeyOf(entry.Change.Object).GroupKind() == kind {
			return entry.Change.Object
		}
	}
	return nil
}

// holds reports whether an object is there at this point. No point holds nothing.
func (p *point) holds(key kube.Key) bool {
	return p != nil && slices.ContainsFunc(p.inventory[p.act], func(h check.Holding) bool { return h.Key == key })
}
