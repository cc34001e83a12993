package explore

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// failure is a cause of findings that some plans ran into.
type failure struct {
	// occurrences are the earliest of those plans.
	occurrences []occurrence
	plans       int
}

// occurrence is one plan's finding.
type occurrence struct {
	order   int
	plan    plan
	finding verdict.Finding
	history *history.History
}

// keptOccurrences bounds the memory that a cause takes, however many plans run into it.
const keptOccurrences = 3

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
					e.updateProgress(func(progress *Progress) { progress.Plans++ })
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
	for _, s := range e.failures {
		if s.isError() {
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

func (e *exploration) try(ctx context.Context, order int, p plan) {
	job := verdict.Job{Scenario: p.scenario(), Seed: e.options.Seed, SkipProbes: !p.probes}
	result := e.run(ctx, job)
	if undecided(result) && ctx.Err() == nil {
		result = e.run(ctx, job)
	}
	ran := !undecided(result) && !p.misfired(result)
	var found []verdict.Finding
	if ran {
		found = e.withoutControlFindings(ctx, p, e.newFindings(result.Findings))
	}
	e.updateProgress(func(progress *Progress) {
		progress.Done++
		if undecided(result) {
			e.undecided = append(e.undecided, p.name+": "+result.Reason)
		}
		if !ran && !result.StoppedEarly {
			return
		}
		e.keepNotes(p, result)
		if ran {
			progress.Ran++
		}
		for _, finding := range found {
			e.recordFailure(occurrence{order, p, finding, result.History})
		}
		for _, finding := range result.Waived {
			e.keepWaived(finding)
		}
	})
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
	if result.Unfired || result.Verdict == verdict.Error || result.Verdict == verdict.Skip {
		return true
	}
	return slices.ContainsFunc(result.Findings, func(finding verdict.Finding) bool {
		// A controller may exit when its start-up fails, since its pod restarts.
		if check.IsExit(finding) && finding.Step == history.BeforeSteps {
			return true
		}
		// The server refused a step of the variation, or its object had gone.
		return len(p.ending) > 0 && finding.Check == scenario.CheckExpect && isError(finding) && !check.IsUnanswered(finding)
	})
}

// newFindings picks the findings of a plan's run that the scenario as written does not have. It keeps
// only one of `recovers`, and none beside another error, which is the likely cause.
func (e *exploration) newFindings(findings []verdict.Finding) []verdict.Finding {
	var fresh, unrecovered []verdict.Finding
	explained := false
	for _, finding := range findings {
		switch {
		case e.known[finding.Cause], slices.ContainsFunc(fresh, sameCause(finding)):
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

// recordFailure adds an occurrence to the failure of its cause. The caller holds the mutex.
func (e *exploration) recordFailure(w occurrence) {
	s := e.failures[w.finding.Cause]
	if s == nil {
		s = &failure{}
		e.failures[w.finding.Cause] = s
	}
	s.plans++
	s.occurrences = append(s.occurrences, w)
	slices.SortFunc(s.occurrences, func(a, b occurrence) int { return cmp.Compare(a.order, b.order) })
	s.occurrences = slices.Delete(s.occurrences, min(len(s.occurrences), keptOccurrences), len(s.occurrences))
}
