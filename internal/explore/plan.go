package explore

import (
	"fmt"
	"hash/crc32"
	"slices"

	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// plan says how to make a scenario from a base, which it shares with many others.
type plan struct {
	// name is unique within the exploration.
	name string
	// tier, sort and step say what it tries: sort is the name of its fault or variation, and step the number of a
	// step as written. order is its place among the plans, where the plainest come first.
	tier, sort  string
	step, order int
	risk        risk
	base        *scenario.Scenario
	// keep is how many of the base's steps are kept.
	keep int
	// inserts go between the kept steps, and ending goes after them.
	inserts []insert
	ending  []scenario.Step
	given   []scenario.Manifest
	checks  []scenario.Check
	seed    *int64
	// probes asks for the run with forced reconciles, which `idempotent` judges.
	probes bool
	// control is a second plan. If it fails the check `repairs` too, the child was not meant to come back.
	control *plan
	// tentative says that it guesses at what the operator takes. It is no plan if the server refuses one of its
	// steps, or if the guess proves bad.
	tentative bool
	// instead is tried if the server refuses a step that the two do not share. ifWarned is tried after a warning, to
	// see whether a forced reconcile shows an error behind it.
	instead, ifWarned *plan
	// keepsRefusals says that a write which is invalid for good is the controller's fault, and not the plan's.
	keepsRefusals bool
	edited        editedField
	// crash is set if all that it adds is one crash. alike holds the later plans with the same one.
	crash *crashPoint
	alike []plan
}

// The tiers.
const (
	tierCalls      = "calls"
	tierWatches    = "watches"
	tierVariations = "variations"
	tierRandom     = "random"
)

func (p plan) hash() uint32 { return crc32.ChecksumIEEE([]byte(p.name)) }

func (p plan) id() string { return fmt.Sprintf("%08x", p.hash()) }

// insert is a step placed before one of the base's.
type insert struct {
	before int
	step   scenario.Step
}

func (p plan) scenario() *scenario.Scenario {
	s := *p.base
	s.Given = slices.Concat(s.Given, p.given)
	s.Checks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Checks, p.checks))))
	if p.seed != nil {
		s.Seed = p.seed
	}
	s.Steps = make([]scenario.Step, 0, p.keep+len(p.inserts)+len(p.ending))
	for i, step := range p.base.Steps[:p.keep] {
		for _, added := range p.inserts {
			if added.before == i {
				added.step.At = step.At
				s.Steps = append(s.Steps, added.step)
			}
		}
		s.Steps = append(s.Steps, step)
	}
	for _, step := range p.ending {
		if step.At == (scenario.Position{}) {
			step.At = s.At
		}
		s.Steps = append(s.Steps, step)
	}
	return &s
}

func faultStep(fault scenario.Fault) scenario.Step {
	return scenario.Step{Verb: verbs.Fault{Fault: fault}}
}

func hasStep(s *scenario.Scenario, test func(scenario.Step) bool) bool {
	return slices.ContainsFunc(s.Steps, test)
}

// withoutFaults returns a copy of a scenario with no fault step, or if it has none, with no upgrade.
func withoutFaults(s *scenario.Scenario) *scenario.Scenario {
	plain := *s
	if plain.Steps = slices.DeleteFunc(slices.Clone(s.Steps), isFault); len(plain.Steps) == len(s.Steps) {
		plain.Steps = slices.DeleteFunc(plain.Steps, scenario.Step.Upgrades)
	}
	return &plain
}

func isFault(step scenario.Step) bool { return scenario.Is[verbs.Fault](step) }

// endOfAct returns the index that follows an acting step and the expectations about it. For
// history.BeforeSteps these are the expectations that a scenario opens with.
func endOfAct(steps []scenario.Step, acting int) int {
	end := acting + 1
	for end < len(steps) && (steps[end].Expects() || scenario.Is[verbs.Capture](steps[end])) {
		end++
	}
	return end
}

// actOf returns the last acting step up to a step, or history.BeforeSteps.
func actOf(steps []scenario.Step, step int) int {
	for step >= 0 && !steps[step].Acts() {
		step--
	}
	return step
}
