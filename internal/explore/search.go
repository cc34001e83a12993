package explore

import (
	"context"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// holds reports whether a plan is in the shard. It goes by the plan's name rather than its place,
// so shards agree even if their fault-free runs went in different orders.
func (s Shard) holds(p plan) bool {
	return s.Count <= 1 || int(p.hash()>>1)%s.Count == s.Index
}

// search tries the chosen plans, or lists them.
func (e *exploration) search(ctx context.Context, planner *planner) {
	all := planner.plans()
	if e.options.filters() {
		e.result.Words = wordsOf(all)
	}
	e.offered = slices.DeleteFunc(slices.Clone(all), func(p plan) bool { return !e.options.Shard.holds(p) })
	plans := slices.DeleteFunc(slices.Clone(e.offered), func(p plan) bool { return !e.options.chooses(p) })
	random := e.randomPlans(planner, len(all), len(plans) > 0)
	if e.options.List {
		for _, p := range slices.AppendSeq(plans, random) {
			e.result.Listed = append(e.result.Listed, verdict.Plan{ID: p.id(), Tier: p.tier, Name: p.name})
		}
		return
	}
	e.progress.Plans = len(plans)
	for _, p := range e.offered {
		e.untried[p.order] = true
	}

	var workers errgroup.Group
	workers.SetLimit(e.options.Parallel)
	start := func(p plan) bool {
		workers.Go(func() error {
			if !e.over(ctx) {
				e.tryWithAlike(ctx, p)
			}
			return nil
		})
		return !e.over(ctx)
	}
	e.gatherAlike(spread(plans))(start)
	random(start)
	_ = workers.Wait() // No worker returns an error.
	e.result.Coverage = coverage(e.offered, e.untried)
}

// randomPlans returns what is chosen of the last tier. That is nothing unless there is a budget, or it is asked for.
func (e *exploration) randomPlans(planner *planner, firstOrder int, othersChosen bool) iter.Seq[plan] {
	asked := e.options.Plan != "" && !othersChosen || slices.ContainsFunc(e.options.Only, func(word string) bool { return strings.EqualFold(word, tierRandom) })
	return func(yield func(plan) bool) {
		if !asked && (e.options.Budget == 0 || e.options.List || e.options.Plan != "") {
			return
		}
		for p := range planner.random(firstOrder) {
			if e.options.Plan != "" && e.options.chooses(p) {
				e.result.Words = append(e.result.Words, p.id())
			}
			if e.options.Shard.holds(p) && e.options.chooses(p) && !yield(p) {
				return
			}
		}
	}
}

// over reports whether no more plans are to be started.
func (e *exploration) over(ctx context.Context) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if ctx.Err() != nil || e.budgetIsSpent() {
		return true
	}
	for _, f := range e.failures {
		if e.options.FailFast && e.isNewError(f.finding()) {
			return true
		}
	}
	return false
}

func (e *exploration) updateProgress(count func(*Progress)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	count(&e.progress)
	e.progress.Findings = len(e.failures)
	if e.options.Progress != nil {
		e.options.Progress(e.progress)
	}
}

// try runs a plan and records what came of it. It reports whether the plan ran and found nothing new.
func (e *exploration) try(ctx context.Context, p plan) (clean bool) {
	began := time.Now()
	p, result := e.play(ctx, p)
	ran := !undecided(result) && !p.misfired(result)
	var found []verdict.Finding
	if ran {
		found = e.withoutControlFindings(ctx, p, e.newFindings(p, result.Findings))
	}
	if ctx.Err() != nil && (undecided(result) || p.control != nil) {
		return false // It was cut short, and counts as untried.
	}
	e.updateProgress(func(progress *Progress) {
		if progress.Done++; p.tier == tierRandom {
			progress.Plans++
		}
		if e.keepEdit(p, result, ran); p.tentative && !ran && !undecided(result) {
			progress.Done, progress.Plans = progress.Done-1, progress.Plans-1
			e.noteBadGuess(p, result)
		}
		delete(e.untried, p.order)
		e.spent += time.Since(began)
		if undecided(result) {
			e.undecided = append(e.undecided, p.name+": "+result.Reason)
		}
		if !ran && p.sort == upgradeVariation {
			e.noteUnplayedUpgrade(p, result)
			return
		}
		if !ran && !result.StoppedEarly {
			return
		}
		e.keepNotes(p, result)
		if ran {
			progress.Ran++
		}
		for _, finding := range found {
			e.recordFailure(occurrence{p, finding, result.History})
		}
		for _, finding := range result.Waived {
			e.keepWaived(finding)
		}
	})
	return ran && len(found) == 0
}

func undecided(result verdict.Result) bool {
	return result.Verdict == verdict.Error && !result.BadInput && !result.StoppedEarly
}

func isError(finding verdict.Finding) bool { return finding.Severity == verdict.SeverityError }

func sameCause(as verdict.Finding) func(verdict.Finding) bool {
	return func(other verdict.Finding) bool { return other.Cause == as.Cause }
}

// misfired reports whether a plan failed to set up the situation that it is about.
func (p plan) misfired(result verdict.Result) bool {
	if p.tentative && badGuess(result) != "" {
		return true
	}
	if result.Unfired || result.Verdict == verdict.Error || result.Verdict == verdict.Skip {
		return true
	}
	return slices.ContainsFunc(result.Findings, func(finding verdict.Finding) bool {
		// A controller may exit when its start-up fails, since its pod restarts.
		if check.IsExit(finding) && (finding.Step == history.BeforeSteps || p.faultsUpgrade(finding.Step)) {
			return true
		}
		// The server refused a step of the variation, or its object had gone. After a fault that is told as `recovers`.
		if at := finding.Step - p.keep - len(p.inserts); at >= 0 && at < len(p.ending) && p.ending[at].Acts() && isError(finding) &&
			strings.HasPrefix(finding.Cause, string(scenario.CheckRecovers)+" ") {
			return true
		}
		return (len(p.ending) > 0 || p.sort == upgradeVariation) && finding.Check == scenario.CheckExpect && isError(finding) && !check.IsUnanswered(finding)
	})
}

// newFindings picks the findings of a plan's run that the scenario as written does not have. It keeps
// only one of `recovers`, and none beside another error, which is the likely cause.
func (e *exploration) newFindings(p plan, findings []verdict.Finding) []verdict.Finding {
	var fresh, unrecovered []verdict.Finding
	explained := false
	for _, finding := range findings {
		switch {
		case e.known[finding.Cause], slices.ContainsFunc(fresh, sameCause(finding)):
		case finding.FaultFreeSeed != nil:
			fresh = append(fresh, finding)
		case finding.Check == scenario.CheckIsolated && finding.Step < p.keep && !slices.Contains(e.original.Checks, finding.Check):
			// The scenario's own roots may be meant to affect each other.
		case p.keepsRefusals && finding.Code == http.StatusUnprocessableEntity:
			fresh = append(fresh, finding)
		case !isError(finding) && finding.Check == scenario.CheckExpect:
			// A plan drops steps, and so makes absences true that the scenario as written has tested.
		case !isError(finding) && (finding.Check == scenario.CheckSettles || finding.Check == scenario.CheckIdempotent):
			// Retrying is the right answer to a foreign object or a missing fixture.
		case finding.Check == scenario.CheckRecovers:
			unrecovered = append(unrecovered, finding)
		default:
			fresh, explained = append(fresh, finding), explained || isError(finding)
		}
	}
	if explained || len(unrecovered) == 0 {
		return fresh
	}
	return append(fresh, unrecovered[max(0, slices.IndexFunc(unrecovered, isError))])
}

// withoutControlFindings drops the findings that a plan's control shows too.
func (e *exploration) withoutControlFindings(ctx context.Context, p plan, found []verdict.Finding) []verdict.Finding {
	if len(found) == 0 || p.control == nil {
		return found
	}
	control := e.run(ctx, verdict.Job{Scenario: p.control.scenario(), Seed: e.options.Seed, SkipProbes: true})
	return slices.DeleteFunc(found, func(finding verdict.Finding) bool {
		return finding.Check == scenario.CheckRepairs && slices.ContainsFunc(control.Findings, sameCause(finding))
	})
}
