package explore

import (
	"slices"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/check/equiv"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// tolerate returns the scenario without the expectations that a correct controller may miss under a
// fault. From the first transient step on, it has none: each step is given time to converge, and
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
		if step, kept := tolerateStep(step, effects, verbs.Races(written.scenario)); kept {
			tolerant.Steps = append(tolerant.Steps, step)
		}
	}
	tolerant.Steps = append(tolerant.Steps, withLongWaits(written.scenario.Steps[written.transient:], written.longWait)...)
	return &tolerant
}

// tolerateStep drops counts of effects, which the check `effects` compares, unless keepCounts is set.
func tolerateStep(step scenario.Step, effects map[string]bool, keepCounts bool) (tolerant scenario.Step, kept bool) {
	step.Warns = "" // A webhook whose controller has crashed gives none.
	switch verb := step.Verb.(type) {
	case verbs.ExpectEvent, verbs.ExpectLog:
		// Events and logs are best effort: a crash loses one, and a retry repeats one.
		return step, false
	case verbs.ExpectMail:
		return step, verb.Count == nil || keepCounts
	case verbs.ExpectCalls:
		return step, verb.Count == nil || keepCounts && effects[verb.Mock+" "+verb.Route]
	case verbs.Expect:
		kind, _, _ := strings.Cut(strings.ToLower(verb.Object.Kind), ".")
		if slices.Contains([]string{"event", "events", "ev", "lease", "leases"}, kind) {
			return step, false
		}
		verb.Match, verb.CEL = equiv.UnderFaults(verb.Match, verb.CEL)
		verb.Unchanged = false
		step.Verb = verb
	}
	return step, true
}

// withLongWaits returns the steps with no expectation, and with a long wait in place of each settling.
func withLongWaits(steps []scenario.Step, longWait time.Duration) []scenario.Step {
	var all []scenario.Step
	for _, step := range steps {
		switch {
		case step.Expects():
		case scenario.Is[verbs.Wait](step):
			step.Verb = verbs.Wait{For: max(step.Verb.Traits().Waits, longWait)}
			all = append(all, step)
		case step.Acts() && !step.NoSettle:
			step.NoSettle = true
			all = append(all, step, scenario.Step{At: step.At, Verb: verbs.Wait{For: longWait}})
		default:
			all = append(all, step)
		}
	}
	return all
}
