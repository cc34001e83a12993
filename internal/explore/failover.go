package explore

import (
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// failoverFaults kills and pauses the leader at each write and effect, from a step on. While a controller starts
// it has no standby.
func (s *survey) failoverFaults(from int) (all []plan) {
	for _, at := range s.sites() {
		if at.entry.Replica == 0 || at.entry.Standing != history.Leading || !changes(at.entry) || at.before < from || at.act < 0 || restarts(s.scenario.Steps[at.act]) {
			continue
		}
		killed := s.withFault(at.before, at.act, scenario.Fault{When: at.when, Do: scenario.FaultKillLeader})
		paused := s.withFault(at.before, at.act, scenario.Fault{When: at.when, Do: scenario.FaultPauseLeader})
		all = append(all, killed.withRisk(at.risk(scenario.FaultCrashAfter)), withoutExpectations(paused))
	}
	return all
}

// idlePauses pauses each leader as it renews its Lease, before the first step. If it goes on working, the whole
// scenario then gives it cause to.
func (s *survey) idlePauses() (all []plan) {
	first, planned := slices.IndexFunc(s.scenario.Steps, scenario.Step.Acts), map[string]bool{}
	for _, entry := range s.history.Entries {
		request := entry.Request
		if first < 0 || entry.Replica == 0 || planned[entry.Controller] || request == nil || !request.IsLock() || len(request.Writes) == 0 {
			continue
		}
		planned[entry.Controller] = true
		renewal := scenario.Trigger{Kind: s.kindName(request.Key.GroupKind()), Name: s.stableName(request.Key)}
		if len(s.scenario.Controllers) > 1 {
			renewal.Controller = entry.Controller
		}
		_, lease := kube.Term(request.Writes[0].After)
		p := s.withFault(first, history.BeforeSteps, scenario.Fault{When: renewal, Do: scenario.FaultPauseLeader})
		p.inserts = append(p.inserts, insert{first, scenario.Step{Verb: verbs.Wait{For: max(lease/2, time.Second).Round(time.Second)}}})
		all = append(all, withoutExpectations(p).withRisk(externalEffect))
	}
	return all
}

// withoutExpectations leaves a pause to the checks, which allow for a moment with two leaders. An expectation cannot.
func withoutExpectations(p plan) plan {
	whole, at := p.scenario(), p.keep
	if len(p.inserts) > 0 {
		at = p.inserts[0].before
	}
	p.ending = slices.DeleteFunc(slices.Clone(whole.Steps[at:]), scenario.Step.Expects)
	whole.Steps = slices.DeleteFunc(whole.Steps[:at], scenario.Step.Expects)
	p.base, p.keep, p.inserts = whole, len(whole.Steps), nil
	return p
}
