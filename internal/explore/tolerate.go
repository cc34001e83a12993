package explore

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/scenario"
)

// tolerate returns the scenario without the expectations that a correct controller may miss under a
// fault. From the first transient step on, it has none: each step is given time to play out, and
// only the states reached then are compared.
func tolerate(written *survey) *scenario.Scenario {
	effects := map[string]bool{}
	for _, entry := range written.history.Entries {
		if entry.Call != nil && entry.Call.IsEffect() {
			effects[entry.Call.Mock+" "+entry.Call.Route] = true
		}
	}
	tolerant := *written.scenario
	tolerant.Steps = nil
	for _, step := range written.scenario.Steps[:written.transient] {
		if step, kept := tolerateStep(step, effects, races(written.scenario)); kept {
			tolerant.Steps = append(tolerant.Steps, step)
		}
	}
	tolerant.Steps = append(tolerant.Steps, patient(written.scenario.Steps[written.transient:], written.patience)...)
	return &tolerant
}

// tolerateStep leaves the counting of effects to the check of that name, unless it must keep the counts.
func tolerateStep(step scenario.Step, effects map[string]bool, keepCounts bool) (tolerant scenario.Step, kept bool) {
	switch {
	case step.ExpectEvent != nil:
		// Events are best effort: a crash loses one, and a retry repeats one.
		return step, false
	case step.ExpectMail != nil && step.ExpectMail.Count != nil:
		return step, keepCounts
	case step.ExpectCalls != nil && step.ExpectCalls.Count != nil:
		return step, keepCounts && effects[step.ExpectCalls.Mock+" "+step.ExpectCalls.Route]
	case step.Expect != nil:
		expect := *step.Expect
		kind, _, _ := strings.Cut(strings.ToLower(expect.Object.Kind), ".")
		if slices.Contains([]string{"event", "events", "ev", "lease", "leases"}, kind) {
			return step, false
		}
		expect.Unchanged, expect.Match = false, withoutCounters(expect.Match)
		expect.CEL = slices.DeleteFunc(slices.Clone(expect.CEL), countsWrites.MatchString)
		step.Expect = &expect
	}
	return step, true
}

// countsWrites finds CEL that compares a generation with a number, or reads a resource version.
var countsWrites = regexp.MustCompile(`[gG]eneration\s*[=!<>]+\s*[\d$]|resourceVersion`)

// withoutCounters copies a match without the fields that count writes. It is nil if none is left.
func withoutCounters(match map[string]any) map[string]any {
	kept := maps.Clone(match)
	for name, value := range match {
		if name == "generation" || name == "observedGeneration" || name == "resourceVersion" {
			delete(kept, name)
		}
		switch value := value.(type) {
		case map[string]any:
			if inner := withoutCounters(value); inner != nil {
				kept[name] = inner
			} else if len(value) > 0 {
				delete(kept, name)
			}
		case []any:
			items := slices.Clone(value)
			for i, item := range items {
				if fields, isMap := item.(map[string]any); isMap && withoutCounters(fields) != nil {
					items[i] = withoutCounters(fields)
				}
			}
			kept[name] = items
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// patient returns the steps with no expectation, and with a long wait in place of each settling.
func patient(steps []scenario.Step, patience time.Duration) []scenario.Step {
	var all []scenario.Step
	for _, step := range steps {
		switch {
		case step.Expects():
		case step.Wait != nil:
			step.Wait = new(max(*step.Wait, patience))
			all = append(all, step)
		case step.Acts() && !step.NoSettle:
			step.NoSettle = true
			all = append(all, step, scenario.Step{At: step.At, Wait: &patience})
		default:
			all = append(all, step)
		}
	}
	return all
}
