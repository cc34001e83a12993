package explore

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/check/model"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// settling is the length of a wait that is there only to be followed by settling and a checkpoint.
const settling = time.Millisecond

// watchFaults is the second tier: for each watched kind at each acting step, a cache that is stale, loses
// events, is rewound or syncs late. It leaves out faults that would change nothing.
func (s *survey) watchFaults() []plan {
	delivered := map[int]map[schema.GroupKind]bool{}
	s.eachEntry(func(act int, entry *history.Entry) {
		if delivery := entry.Delivery; delivery != nil && !delivery.Resent {
			if delivered[act] == nil {
				delivered[act] = map[schema.GroupKind]bool{}
			}
			delivered[act][delivery.Key.GroupKind()] = true
		}
	})
	kinds, risks := s.watchedKinds(), s.watchRisks()

	var lagging, restarting, further []plan
	checkpoints := s.checkpoints()
	for act := history.BeforeSteps; act < len(s.scenario.Steps); act++ {
		for _, kind := range kinds {
			on, risk := scenario.Trigger{Kind: s.kindName(kind)}, risks[kindInAct{act, kind}]
			moved := act >= 0 && delivered[act][kind] && !restarts(s.scenario.Steps[act])
			if moved {
				lagging = append(lagging, s.withFault(act, act, scenario.Fault{When: on, Do: scenario.FaultStale}).withRisk(risk),
					s.withFault(act, act, scenario.Fault{When: on, Do: scenario.FaultDropWatch}).withRisk(risk))
			}
			if !slices.Contains(checkpoints, act) {
				continue
			}
			for _, back := range s.rewinds(act, func(earlier int) bool { return delivered[earlier][kind] }) {
				rewound := scenario.Fault{When: on, Do: scenario.FaultRewind}
				if back == 1 {
					restarting = append(restarting, s.endingWith(act, rewound).withRisk(risk))
				} else {
					rewound.When.Nth = back
					further = append(further, s.endingWith(act, rewound))
				}
			}
			if slices.ContainsFunc(s.inventory[act], func(h model.Item) bool { return h.Key.GroupKind() == kind }) {
				on.Verb = "list"
				late := scenario.Fault{When: on, Do: scenario.FaultDelay, For: s.listDelay()}
				restarting = append(restarting, s.endingWith(act, late, restartStep).withRisk(risk))
			}
		}
	}
	return slices.Concat(lagging, restarting, further)
}

// mostRewinds is how many past views of one kind are tried at a checkpoint.
const mostRewinds = 3

// rewinds returns how many acting steps to go back for each of the latest views that differ. With no root left,
// only the last step is worth undoing.
func (s *survey) rewinds(act int, moved func(act int) bool) (all []int) {
	back := 0
	for ; act >= 0 && len(all) < mostRewinds; act-- {
		if step := s.scenario.Steps[act]; step.Acts() {
			if back++; moved(act) && !restarts(step) {
				all = append(all, back)
			}
			if back == 1 && !slices.ContainsFunc(s.inventory[act], isRoot) {
				break
			}
		}
	}
	return all
}

func restarts(step scenario.Step) bool {
	return scenario.Is[verbs.Restart](step) || scenario.Is[verbs.Stop](step) || scenario.Is[verbs.Start](step) || scenario.Is[verbs.Restore](step) || step.Upgrades()
}

// listDelay is long enough for a controller to start work, and short where time is real.
func (s *survey) listDelay() time.Duration {
	if s.history.Clock == history.Real {
		return time.Second
	}
	return 5 * time.Second
}

// endingWith cuts the scenario after an acting step, and ends it with a fault.
func (s *survey) endingWith(act int, fault scenario.Fault, then ...scenario.Step) plan {
	p := s.compared(fmt.Sprintf("%s %s", fault, s.when("after", act)))
	p.sort, p.step = string(fault.Do), s.stepNumber(act)
	p.keep, p.ending = endOfAct(s.scenario.Steps, act), append([]scenario.Step{faultStep(fault)}, then...)
	return p
}
