package explore

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// suspect is a cause that some plans ran into.
type suspect struct {
	// witnesses are the earliest of those plans.
	witnesses []witness
	plans     int
}

// witness is one plan's run into a cause.
type witness struct {
	order   int
	plan    plan
	finding verdict.Finding
	history *history.History
}

// keptWitnesses bounds the memory that a cause takes, however many plans run into it.
const keptWitnesses = 3

// holds reports whether a plan is in the shard. It goes by the plan's name rather than its place,
// so shards agree even if their fault-free runs went in different orders.
func (s Shard) holds(p plan) bool {
	return s.Count <= 1 || int(crc32.ChecksumIEEE([]byte(p.name))>>1)%s.Count == s.Index
}

func (e *exploration) search(ctx context.Context, planner *planner) {
	plans := slices.DeleteFunc(planner.plans(), func(p plan) bool { return !e.options.Shard.holds(p) })
	e.progress.Plans = len(plans)

	var workers errgroup.Group
	workers.SetLimit(e.options.Parallel)
	for order, p := range plans {
		workers.Go(func() error {
			if !e.over(ctx) {
				e.try(ctx, order, p)
			}
			return nil
		})
	}
	for n := 0; e.options.Budget > 0 && !e.over(ctx); n++ {
		if p := planner.random(n); e.options.Shard.holds(p) {
			workers.Go(func() error {
				if !e.over(ctx) {
					e.tally(func(progress *Progress) { progress.Plans++ })
					e.try(ctx, len(plans)+n, p)
				}
				return nil
			})
		}
	}
	_ = workers.Wait() // No worker returns an error.
}

func (e *exploration) over(ctx context.Context) bool {
	return ctx.Err() != nil || e.options.Budget > 0 && time.Since(e.began) >= e.options.Budget || e.stopsEarly()
}

func (e *exploration) stopsEarly() bool {
	if !e.options.FailFast {
		return false
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, s := range e.suspects {
		if s.witnesses[0].finding.Severity == verdict.SeverityError {
			return true
		}
	}
	return false
}

func (e *exploration) tally(count func(*Progress)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	count(&e.progress)
	e.progress.Findings = len(e.suspects)
	if e.options.Progress != nil {
		e.options.Progress(e.progress)
	}
}

func (e *exploration) try(ctx context.Context, order int, p plan) {
	job := verdict.Job{Scenario: p.scenario(), Seed: e.options.Seed, SkipProbes: !p.probes}
	result := e.run(ctx, job)
	if undecided(result) && ctx.Err() == nil {
		result = e.run(ctx, job)
	}
	ran := !undecided(result) && !p.misfired(result)
	var found []verdict.Finding
	if ran {
		found = e.unexcused(ctx, p, e.news(result.Findings))
	}
	e.tally(func(progress *Progress) {
		progress.Done++
		if undecided(result) {
			e.undecided = append(e.undecided, p.name+": "+result.Reason)
		}
		if !ran && !result.StoppedEarly {
			return
		}
		e.keepRemarks(p, result)
		if ran {
			progress.Ran++
		}
		for _, finding := range found {
			e.suspect(witness{order, p, finding, result.History})
		}
		for _, finding := range result.Waived {
			e.keepWaived(finding)
		}
	})
}

func undecided(result verdict.Result) bool {
	return result.Verdict == verdict.Error && !result.BadInput && !result.StoppedEarly
}

func sameCause(as verdict.Finding) func(verdict.Finding) bool {
	return func(other verdict.Finding) bool { return other.Cause == as.Cause }
}

// misfired reports whether a plan failed to set up the situation that it is about.
func (p plan) misfired(result verdict.Result) bool {
	if result.Unfired || result.Verdict == verdict.Error || result.Verdict == verdict.Skip {
		return true
	}
	return slices.ContainsFunc(result.Findings, func(finding verdict.Finding) bool {
		// To exit when start-up fails is sound: the pod starts again.
		if check.IsExit(finding) && finding.Step == history.BeforeSteps {
			return true
		}
		// The server refused a step of the variation, or its object had gone.
		return len(p.ending) > 0 && finding.Check == scenario.CheckExpect && finding.Severity == verdict.SeverityError && !check.IsUnanswered(finding)
	})
}

// news picks the findings of a plan's run that tell something new. A state that did not recover
// follows from any other error, and one such difference stands for the rest.
func (e *exploration) news(findings []verdict.Finding) []verdict.Finding {
	var fresh, unrecovered []verdict.Finding
	explained := false
	for _, finding := range findings {
		isError := finding.Severity == verdict.SeverityError
		switch {
		case e.known[finding.Cause], slices.ContainsFunc(fresh, sameCause(finding)):
		case !isError && finding.Check == scenario.CheckExpect:
			// A plan drops steps, and so makes absences true that the scenario as written has tested.
		case !isError && (finding.Check == scenario.CheckSettles || finding.Check == scenario.CheckIdempotent):
			// Retrying is the right answer to a stranger's object or a missing fixture.
		case finding.Check == scenario.CheckRecovers:
			unrecovered = append(unrecovered, finding)
		default:
			fresh, explained = append(fresh, finding), explained || isError
		}
	}
	if explained || len(unrecovered) == 0 {
		return fresh
	}
	return append(fresh, unrecovered[0])
}

// unexcused drops the findings that a plan's control shows too.
func (e *exploration) unexcused(ctx context.Context, p plan, found []verdict.Finding) []verdict.Finding {
	if len(found) == 0 || p.control == nil {
		return found
	}
	control := e.run(ctx, verdict.Job{Scenario: p.control.scenario(), Seed: e.options.Seed, SkipProbes: true})
	return slices.DeleteFunc(found, func(finding verdict.Finding) bool {
		return finding.Check == scenario.CheckRepairs && slices.ContainsFunc(control.Findings, sameCause(finding))
	})
}

// suspect books a witness. The caller holds the mutex.
func (e *exploration) suspect(w witness) {
	s := e.suspects[w.finding.Cause]
	if s == nil {
		s = &suspect{}
		e.suspects[w.finding.Cause] = s
	}
	s.plans++
	s.witnesses = append(s.witnesses, w)
	slices.SortFunc(s.witnesses, func(a, b witness) int { return cmp.Compare(a.order, b.order) })
	s.witnesses = slices.Delete(s.witnesses, min(len(s.witnesses), keptWitnesses), len(s.witnesses))
}
