package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/rehearse/rehearse/internal/check/model"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// planner makes the plans of one scenario. The same histories always give the same plans.
type planner struct {
	seed int64
	// written is the scenario as its author wrote it, and tolerant its form for runs with faults.
	written, tolerant *survey
	// deleting is the tolerant form with the reconciled objects deleted at its end. It is nil unless
	// the controller has work to do then.
	deleting *survey
	// pool holds the plans with one inserted fault, from which pairs are drawn.
	pool []plan
}

func (e *exploration) newPlanner(ctx context.Context) (*planner, error) {
	p := &planner{seed: e.options.Seed}
	var err error
	if p.written, err = e.survey(ctx, e.original, nil); err != nil {
		return nil, err
	}
	p.written.timers = e.measureTimers(ctx, p.written)
	tolerant := tolerate(p.written)
	if reflect.DeepEqual(tolerant, e.original) {
		p.tolerant = p.written
	} else if p.tolerant, err = e.survey(ctx, tolerant, p.written); err != nil {
		return nil, err
	}
	if p.tolerant.incomplete {
		e.note("no faults were tried, because it does not reach its end once its timers shift")
	} else if ending := p.tolerant.finalDeletion(); len(ending) > 0 {
		deleting := plan{base: tolerant, keep: len(tolerant.Steps), ending: ending}
		if p.deleting, err = e.survey(ctx, deleting.scenario(), p.written); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// survey runs a scenario with no added fault. Unless an earlier survey has done so, it runs
// it under a second seed too, to learn which names are the same in every run.
func (e *exploration) survey(ctx context.Context, s *scenario.Scenario, earlier *survey) (*survey, error) {
	job := verdict.Job{Scenario: s, Seed: e.options.Seed, SkipProbes: true, KeepHistory: true}
	var second verdict.Result
	var runs sync.WaitGroup
	if earlier == nil {
		reseeded := job
		reseeded.Scenario = plan{base: s, keep: len(s.Steps), seed: new(*cmp.Or(s.Seed, &job.Seed) + 1)}.scenario()
		runs.Go(func() { second = e.run(ctx, reseeded) })
	}
	first := e.run(ctx, job)
	runs.Wait()
	if first.Verdict == verdict.Error && !first.StoppedEarly || first.History == nil {
		return nil, errors.New("a run without faults gave nothing to plan from: " + cmp.Or(first.Reason, "it has no history"))
	}
	h := first.History
	surveyed := &survey{scenario: s, original: e.original, history: h, inventory: model.Inventory(h), ambiguous: ambiguousKinds(h), incomplete: first.StoppedEarly || slices.ContainsFunc(first.Findings, endsRun)}
	surveyed.options, surveyed.fullest, surveyed.specFields = &e.options, sync.OnceValue(surveyed.findFullest), e.specFields
	if earlier != nil {
		surveyed.stable = earlier.stable
	} else {
		surveyed.stable = stableNames(h, cmp.Or(second.History, h))
	}
	return surveyed, nil
}

// asWritten is the sort of the plan that adds nothing but the comparison with other runs.
const asWritten = "as-written"

// plans returns the first three tiers, with the likeliest of each sort first.
func (p *planner) plans() []plan {
	var calls, watches []plan
	if s := p.tolerant; !s.incomplete {
		if hasStep(s.scenario, func(step scenario.Step) bool {
			return isFault(step) || scenario.Is[verbs.Restore](step) || step.Upgrades()
		}) {
			calls = append(calls, s.compared("as written"))
			calls[0].sort = asWritten
		}
		calls, watches = slices.Concat(calls, s.callFaults(history.BeforeSteps), s.readFaults(), s.failoverFaults(history.BeforeSteps), s.idlePauses()), s.watchFaults()
		p.pool = slices.DeleteFunc(s.afterUpgrade(slices.Concat(calls, watches)), func(p plan) bool { return len(p.inserts) == 0 })
		if p.deleting != nil && !p.deleting.incomplete {
			calls = slices.Concat(calls, p.deleting.callFaults(len(s.scenario.Steps)), p.deleting.failoverFaults(len(s.scenario.Steps)))
		}
	}
	all := slices.Concat(inTier(tierCalls, calls), inTier(tierWatches, watches), inTier(tierVariations, p.written.variationPlans()))
	all = p.written.afterUpgrade(all)
	// A step and the wait that follows it in the tolerant form have one number.
	named := map[string]int{}
	for i := range all {
		if named[all[i].name]++; named[all[i].name] > 1 {
			all[i].name += fmt.Sprintf(" (%d)", named[all[i].name])
		}
		all[i].order = i
	}
	return all
}

func inTier(tier string, plans []plan) []plan {
	for i := range plans {
		plans[i].tier = tier
	}
	return plans
}
