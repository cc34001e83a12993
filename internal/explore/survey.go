package explore

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// survey is a scenario with what one run of it showed.
type survey struct {
	scenario *scenario.Scenario
	// original is the scenario as its author wrote it.
	original *scenario.Scenario
	history  *history.History
	// inventory holds the objects at each step's checkpoint.
	inventory map[int][]model.Item
	// stable holds the portable keys that name the same object in every run.
	stable    map[kube.Key]bool
	ambiguous sets.Set[string]
	// incomplete says that the run did not reach its end.
	incomplete bool
	// timers is measured only for the scenario as it is written.
	timers

	options *Options
	// fullest gives the place of each kind's main root.
	fullest func() map[string]placeInRun
	// specFields and furtherEdits are filled in as its variations are planned. The further ones belong to the last tier.
	specFields   map[string]int
	furtherEdits []iter.Seq[plan]
}

const namespaceVariable = "${NAMESPACE}"

func portableKey(h *history.History, key kube.Key) kube.Key {
	key.Namespace, key.Name = h.Portable(key.Namespace), h.Portable(key.Name)
	return key
}

// stableNames returns the names that two runs with different seeds both used.
func stableNames(one, other *history.History) map[kube.Key]bool {
	stable, others := namesIn(one), namesIn(other)
	for key := range stable {
		stable[key] = stable[key] && others[key]
	}
	return stable
}

// namesIn holds true for each name that a run used, and false for those that the server generated.
func namesIn(h *history.History) map[kube.Key]bool {
	names := map[kube.Key]bool{}
	for i := range h.Entries {
		if change := h.Entries[i].Change; change != nil {
			names[portableKey(h, kube.KeyOf(change.Object))] = model.GeneratedPrefix(change.Object) == ""
		} else if request := h.Entries[i].Request; request != nil {
			if _, seen := names[portableKey(h, request.Key)]; !seen {
				names[portableKey(h, request.Key)] = true
			}
		}
	}
	return names
}

var builtInKinds = sync.OnceValue(func() *kube.Catalog { return apiserver.Catalog(nil) })

// kindName writes a kind, with its group if it could be taken for another.
func (s *survey) kindName(kind schema.GroupKind) string {
	builtIn, err := builtInKinds().Resolve(kind.Kind)
	if err == nil && builtIn.GroupKind() != kind || err != nil && s.ambiguous.Has(kind.Kind) {
		return kind.String()
	}
	return kind.Kind
}

// ambiguousKinds returns the names of the kinds that a run knew in more than one group.
func ambiguousKinds(h *history.History) sets.Set[string] {
	kinds := slices.Concat(slices.Collect(maps.Values(h.Reconciles))...)
	for key := range namesIn(h) {
		kinds = append(kinds, key.GroupKind())
	}
	seen, ambiguous := sets.New[string](), sets.New[string]()
	for kind := range sets.New(kinds...) {
		if seen.Has(kind.Kind) {
			ambiguous.Insert(kind.Kind)
		}
		seen.Insert(kind.Kind)
	}
	return ambiguous
}

// stableName returns an object's name if that is the same in every run, or "".
func (s *survey) stableName(key kube.Key) string {
	if key = portableKey(s.history, key); s.stable[key] {
		return key.Name
	}
	return ""
}

// ref names an object for a step, if any name will find it in another run.
func (s *survey) ref(object *kube.Object) (ref scenario.Ref, found bool) {
	key := kube.KeyOf(object)
	ref = scenario.Ref{Kind: strings.ToLower(s.kindName(key.GroupKind())), Name: s.stableName(key)}
	if prefix := model.GeneratedPrefix(object); prefix != "" {
		ref.Name = s.history.Portable(prefix) + "*"
	}
	if key.Namespace != s.history.Namespace {
		ref.Namespace = s.history.Portable(key.Namespace)
	}
	return ref, ref.Name != ""
}

// eachEntry visits the entries of the scenario's steps, each with the acting step that it follows.
func (s *survey) eachEntry(visit func(act int, entry *history.Entry)) {
	for i := range s.history.Entries {
		entry := &s.history.Entries[i]
		if entry.Step == history.AfterSteps {
			return
		}
		visit(actOf(s.scenario.Steps, entry.Step), entry)
	}
}

// checkpoints returns, in order, the steps after which everything was running and at rest.
func (s *survey) checkpoints() []int {
	var steps []int
	stopped := map[string]bool{}
	s.eachEntry(func(_ int, entry *history.Entry) {
		switch mark := entry.Mark; {
		case mark == nil:
		case mark.Kind == history.Stopped:
			stopped[entry.Controller] = true
		case mark.Kind == history.Started:
			delete(stopped, entry.Controller)
		case mark.Kind == history.Checkpoint && len(stopped) == 0:
			steps = append(steps, entry.Step)
		}
	})
	return steps
}

// watchedKinds returns the kinds that the controllers watch, in order.
func (s *survey) watchedKinds() []schema.GroupKind {
	watched := sets.New[schema.GroupKind]()
	s.eachEntry(func(_ int, entry *history.Entry) {
		if request := entry.Request; request != nil && request.Verb == "watch" && !request.Key.IsEventOrLease() {
			watched.Insert(request.Key.GroupKind())
		}
	})
	return slices.SortedFunc(maps.Keys(watched), func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
}

// stepNumber returns the number that a step has in the scenario as written, from 1. Start-up is 0, and steps
// that were added at the end come one after the last.
func (s *survey) stepNumber(index int) int {
	if index < 0 {
		return 0
	}
	if s.scenario == s.original {
		return index + 1
	}
	at := slices.IndexFunc(s.original.Steps, func(step scenario.Step) bool { return step.At == s.scenario.Steps[index].At })
	if at < 0 {
		at = len(s.original.Steps)
	}
	return at + 1
}

// when words a step for the name of a plan, as in "after step 2".
func (s *survey) when(preposition string, index int) string {
	switch number := s.stepNumber(index); {
	case number == 0:
		return preposition + " start-up"
	case number > len(s.original.Steps):
		return preposition + " the final deletion"
	default:
		return fmt.Sprintf("%s step %d", preposition, number)
	}
}

// compared returns a plan of the whole scenario that is judged against its fault-free runs. Where
// steps race, a fault may decide the race, so only the expectations judge the outcome.
func (s *survey) compared(name string) plan {
	p := plan{name: name, base: s.scenario, keep: len(s.scenario.Steps)}
	if !verbs.Races(s.scenario) {
		p.checks = []scenario.Check{scenario.CheckEffects, scenario.CheckRecovers, scenario.CheckPreserves}
	}
	return p
}
