package explore

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/engine/fault"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// words returns all that Options.Only can pick a plan by, in lower case.
func (p plan) words() sets.Set[string] {
	number := strconv.Itoa(p.step)
	words := sets.New(p.tier, p.sort, number, "step"+number, "step-"+number)
	addKind := func(kind string) {
		short, _, _ := strings.Cut(kind, ".")
		words.Insert(strings.ToLower(kind), strings.ToLower(short))
	}
	added := append(slices.Clone(p.ending), scenario.Step{Verb: verbs.Apply{Manifests: p.given}})
	for _, inserted := range p.inserts {
		added = append(added, inserted.step)
	}
	for _, step := range added {
		switch verb := step.Verb.(type) {
		case verbs.Fault:
			words.Insert(string(verb.Do))
			addKind(verb.When.Kind + verb.When.Mock)
		case verbs.Delete:
			addKind(verb.Object.Kind)
		case verbs.Patch:
			addKind(verb.Object.Kind)
		case verbs.Apply:
			for _, manifest := range verb.Manifests {
				addKind(manifest.Object.GroupVersionKind().GroupKind().String())
			}
		}
	}
	return words.Delete("")
}

// wordsOf returns every word and ID of some plans.
func wordsOf(plans []plan) []string {
	all := sets.New(tierRandom)
	for _, p := range plans {
		all.Insert(p.id()).Insert(p.words().UnsortedList()...)
	}
	return sets.List(all)
}

func (o Options) filters() bool { return o.Plan != "" || len(o.Only) > 0 }

// chooses reports whether a plan has one of the words of each topic that Only has words of.
func (o Options) chooses(p plan) bool {
	if o.Plan != "" && !strings.EqualFold(o.Plan, p.id()) {
		return false
	}
	if len(o.Only) == 0 {
		return true
	}
	words, asked, matched := p.words(), sets.New[string](), sets.New[string]()
	for _, word := range o.Only {
		word = strings.ToLower(word)
		if asked.Insert(topicOf(word)); words.Has(word) {
			matched.Insert(topicOf(word))
		}
	}
	return matched.Equal(asked)
}

func topicOf(word string) string {
	if _, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimPrefix(word, "step"), "-"), 10, 0); err == nil {
		return "step"
	}
	if slices.Contains([]string{tierCalls, tierWatches, tierVariations, tierRandom}, word) || fault.Named(scenario.Action(word)).Name != "" ||
		slices.ContainsFunc(variations, func(v variation) bool { return v.name == word }) {
		return "what is tried"
	}
	return "kind"
}
