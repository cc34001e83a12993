package explore

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// site is a call of a controller at which a fault can be injected.
type site struct {
	// before is the step that the fault step precedes. The trigger counts calls from there.
	before int
	// act is the acting step that the call answers.
	act   int
	when  scenario.Trigger
	entry *history.Entry
	// nearEffect marks an external effect and the write that follows it, where the worst bugs are.
	nearEffect bool
	// changes counts what the controllers had changed before it, in the cluster or outside.
	changes int
}

// idleRepeats is how often in one step a call that changes nothing gets a fault. A controller that
// polls would otherwise give plans without end.
const idleRepeats = 2

// timerRepeats is the same for a call that does change something, when a timer repeats it.
const timerRepeats = 4

// sites lists the calls that succeeded, other than those about Events and Leases: Events are best
// effort, and a controller may exit when it loses its Lease.
func (s *survey) sites() []site {
	type counter struct {
		before int
		when   scenario.Trigger
	}
	var all []site
	seen, idle := map[counter]int{}, map[counter]int{}
	rounds, listed := map[counter][]time.Duration{}, map[scenario.Trigger]bool{}
	afterEffect, afterRefusal, changed := false, false, 0
	refusesOnce := hasStep(s.scenario, func(step scenario.Step) bool {
		script, _ := step.Verb.(verbs.Mock)
		return len(script.Replies) > 1
	})
	s.eachEntry(func(act int, entry *history.Entry) {
		if entry.Mark != nil && entry.Mark.Kind == history.Started {
			clear(listed)
		}
		before := changed
		if hasConsequence(entry) {
			changed++
		}
		when, isCall := s.trigger(entry)
		if !isCall {
			return
		}
		if when.Verb == "list" || when.Verb == "watch" {
			// A watch with no list before it brings the objects itself, and a fault counts it as a list.
			asList := when
			if asList.Verb = "list"; when.Verb == "watch" && !listed[asList] {
				seen[counter{s.faultPosition(act), asList}]++
			}
			listed[asList] = true
		}
		at := counter{s.faultPosition(act), when}
		// A trigger with no name counts the named calls too.
		nameless := at
		nameless.when.Name = ""
		if seen[at]++; nameless != at {
			seen[nameless]++
		}
		when.Nth = seen[at]
		if !succeeded(entry) {
			afterRefusal = afterRefusal || entry.Call != nil && refusesOnce
			return
		}
		// If the write that records a refusal is lost, the controller calls again and gets the mock's next reply.
		if afterRefusal && entry.Request != nil && changes(entry) {
			afterRefusal = false
			return
		}
		if !changes(entry) {
			if idle[at]++; idle[at] <= idleRepeats {
				all = append(all, site{before: at.before, act: act, when: when, entry: entry, changes: before})
			}
			return
		}
		if past := rounds[nameless]; len(past) == 0 || entry.At-past[len(past)-1] >= roundGap {
			rounds[nameless] = append(past, entry.At)
		}
		if len(rounds[nameless]) <= timerRepeats {
			all = append(all, site{before: at.before, act: act, when: when, entry: entry, changes: before, nearEffect: afterEffect || entry.Call != nil})
		}
		afterEffect, afterRefusal = entry.Call != nil, false
	})
	return all
}

// faultPosition returns the step before which a fault for an acting step's calls is placed. One that
// stands first is armed before the controller starts, and so counts the calls of start-up too.
func (s *survey) faultPosition(act int) int {
	if act < 0 || !slices.ContainsFunc(s.scenario.Steps[:act], func(step scenario.Step) bool { return !isFault(step) }) {
		return 0
	}
	return act
}

func (s *survey) trigger(entry *history.Entry) (when scenario.Trigger, isCall bool) {
	switch request := entry.Request; {
	case entry.Call != nil && entry.Call.Route != "":
		when = scenario.Trigger{Mock: entry.Call.Mock, Route: entry.Call.Route}
	case request != nil && request.Mocked:
		return when, false // Its call follows.
	case request != nil && !request.IsEventOrLock():
		when = scenario.Trigger{Verb: request.Verb, Kind: s.kindName(request.Key.GroupKind()), Name: s.stableName(request.Key), Subresource: request.Subresource}
		if request.Subresource == "" && request.Verb != "delete" && request.Verb != "deletecollection" {
			when.Subresource = "none"
		}
	default:
		return when, false
	}
	if len(s.scenario.Controllers) > 1 {
		when.Controller = entry.Controller
	}
	return when, true
}

// succeeded leaves out refusals, since a controller acts differently if it never sees one, and calls
// that the scenario's own faults hit.
func succeeded(entry *history.Entry) bool {
	if call := entry.Call; call != nil {
		return call.Fault == "" && (call.IsEffect() || call.Code > 0 && call.Code < http.StatusBadRequest && call.ExitCode == 0)
	}
	return entry.Request.Fault == "" && entry.Request.Code > 0 && entry.Request.Code < http.StatusBadRequest
}

func changes(entry *history.Entry) bool {
	if entry.Call != nil {
		return entry.Call.IsEffect()
	}
	return slices.ContainsFunc(entry.Request.Writes, history.Write.Changed)
}

// callFaults is the first tier: every fault at each write and external call, from a step on.
func (s *survey) callFaults(from int) []plan {
	sites := slices.DeleteFunc(s.sites(), func(at site) bool {
		return at.before < from || at.entry.Request != nil && !at.entry.Request.IsWrite()
	})
	slices.SortStableFunc(sites, func(a, b site) int { return cmp.Compare(a.rank(), b.rank()) })
	var all []plan
	for _, at := range sites {
		actions := []scenario.Action{scenario.FaultCrashBefore, scenario.FaultError, scenario.FaultCrashAfter, scenario.FaultLostReply}
		if request := at.entry.Request; request != nil && (request.Verb == "update" || request.Verb == "patch") &&
			slices.ContainsFunc(request.Writes, func(write history.Write) bool { return write.Before != nil }) {
			actions = append(actions, scenario.FaultConflict)
		}
		for _, action := range actions {
			p := s.withFault(at.before, at.act, scenario.Fault{When: at.when, Do: action}).withRisk(at.risk(action))
			p.crash = s.crashPoint(at, action)
			all = append(all, p)
		}
	}
	return all
}

// risk ranks the faults that let a call take place and then hide that from the controller.
func (at site) risk(action scenario.Action) risk {
	switch {
	case at.nearEffect:
		return externalEffect
	case action == scenario.FaultLostReply || action == scenario.FaultCrashAfter:
		return riskOf(at.entry)
	}
	return 0
}

func (at site) rank() int {
	switch {
	case at.nearEffect && at.entry.Request != nil:
		return 0
	case at.nearEffect:
		return 1
	case changes(at.entry):
		return 2
	}
	return 3
}

// readFaults fails each read, to find errors that are mistaken for NotFound.
// It skips start-up, where a controller may exit instead.
func (s *survey) readFaults() []plan {
	var all []plan
	for _, at := range s.sites() {
		if at.act < 0 || restarts(s.scenario.Steps[at.act]) {
			continue
		}
		if at.when.Verb == "get" || at.when.Verb == "list" {
			all = append(all, s.withFault(at.before, at.act, scenario.Fault{When: at.when, Do: scenario.FaultError}))
		}
	}
	return all
}

// withFault puts a fault before a step, to hit in the acting step act.
func (s *survey) withFault(before, act int, fault scenario.Fault) plan {
	p := s.compared(fmt.Sprintf("%s %s", fault, s.when("in", act)))
	p.sort, p.step = string(fault.Do), s.stepNumber(act)
	if fault.When.Nth == 1 {
		fault.When.Nth = 0
	}
	if before == p.keep {
		p.ending = []scenario.Step{faultStep(fault), {Verb: verbs.Wait{For: settling}}}
	} else {
		p.inserts = []insert{{before, faultStep(fault)}}
	}
	return p
}

// finalDeletion returns steps that delete the reconciled objects, if the controller writes or calls
// out when the harness does so. Faults can then be injected into its finalizers, which a happy-path
// scenario never reaches.
func (s *survey) finalDeletion() []scenario.Step {
	works := slices.ContainsFunc(s.history.Entries, func(entry history.Entry) bool {
		return entry.Step == history.AfterSteps && (entry.Call != nil || entry.Request != nil && !entry.Request.IsEventOrLock() && changes(&entry))
	})
	checkpoints := s.checkpoints()
	if !works || len(checkpoints) == 0 || checkpoints[len(checkpoints)-1] != actOf(s.scenario.Steps, len(s.scenario.Steps)-1) {
		return nil
	}
	var steps []scenario.Step
	for _, item := range slices.Backward(s.inventory[checkpoints[len(checkpoints)-1]]) {
		if ref, found := s.ref(item.Object); found && item.Given && item.Reconciled {
			steps = append(steps, scenario.Step{Verb: verbs.Delete{Selection: verbs.Selection{Object: ref}}})
		}
	}
	return steps
}
