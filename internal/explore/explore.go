// Package explore looks for the bugs that a scenario does not mention. From the scenario's
// fault-free history it makes plans, which are ordinary scenarios with faults or variations added,
// and has a verdict.Judge run them. What fails is confirmed, shrunk, summarized and saved.
package explore

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Options steer the exploration of one scenario.
type Options struct {
	Seed int64
	// Budget is how long it may take. With none, the first three tiers run to their end.
	Budget time.Duration
	// Parallel is how many plans run at once. Zero means one for each processor.
	Parallel int
	// FailFast stops at the first error.
	FailFast bool
	Shard    Shard
	// Only keeps the plans that have one of these words: a tier, a fault, a variation, the number of a step, or a kind.
	Only []string
	// Plan keeps the plan with this ID.
	Plan string
	// List returns the plans in Result.Listed, and runs none.
	List bool
	// NoShortcuts does even the work that should not change a finding, such as a plan that another has stood for.
	NoShortcuts bool
	// Known, if set, picks the findings that do not stop a FailFast exploration and are not shrunk.
	Known func(verdict.Finding) bool
	Specs Specs
	// RealPods says that the backend runs containers, and so cannot make pods fail.
	RealPods bool
	// Out is the folder that replayable scenarios are written to. With none, nothing is written.
	Out string
	// Progress is told of each finished plan, never twice at once.
	Progress func(Progress)
}

// Shard picks one of Count equal shares of the plans. The zero Shard is all of them.
type Shard struct{ Index, Count int }

// Progress says how far an exploration has got.
type Progress struct {
	// Plans grows while the budget is spent on the last tier.
	Plans int
	// Done counts the plans that were tried, and Ran those among them whose faults all fired.
	Done, Ran int
	// Findings counts distinct causes.
	Findings int
}

// exploration is the state of one call of Scenario.
type exploration struct {
	judge    verdict.Judge
	original *scenario.Scenario
	options  Options
	began    time.Time

	mutex    sync.Mutex
	result   verdict.Result
	progress Progress
	// known holds the causes that the scenario as written already shows.
	known    map[string]bool
	failures map[string]*failure
	// untried holds the plans of the first three tiers that have not been tried, by order, and offered all of them.
	untried map[int]bool
	offered []plan
	// spent is the time that the tried plans took between them.
	spent time.Duration
	// undecided gives the reason for each plan that reached no verdict.
	undecided []string
	// notes holds the notes of the plans, and the checks that they left unjudged, with the plans for each.
	notes map[string][]string
	// specFields counts, by kind, the fields that there are edits for.
	specFields map[string]int
	// judged holds the checks that some plan judged.
	judged map[scenario.Check]bool
}

// Scenario runs a scenario as it is written, and then explores it.
func Scenario(ctx context.Context, judge verdict.Judge, s *scenario.Scenario, options Options) verdict.Result {
	options.Parallel = cmp.Or(max(options.Parallel, 0), runtime.GOMAXPROCS(0))
	e := &exploration{
		judge: judge, original: s, options: options, began: time.Now(), known: map[string]bool{}, failures: map[string]*failure{},
		untried: map[int]bool{}, notes: map[string][]string{}, judged: map[scenario.Check]bool{}, specFields: map[string]int{},
	}
	e.result = judge.Judge(ctx, verdict.Job{Scenario: s, Seed: options.Seed, Explored: true, NoShortcuts: options.NoShortcuts})
	if e.result.Verdict == verdict.Pass || e.result.Verdict == verdict.Fail {
		e.explore(ctx)
		e.concludeChecks()
		slices.SortStableFunc(e.result.Findings, byHarm)
		e.result.Exploration = &verdict.Exploration{Plans: e.progress.Plans, Ran: e.progress.Ran}
	}
	e.result.Seconds = time.Since(e.began).Seconds()
	return e.result
}

func (e *exploration) explore(caller context.Context) {
	failsFast := e.options.FailFast && slices.ContainsFunc(e.result.Findings, e.isNewError)
	if e.result.Verdict == verdict.Fail && (failsFast || slices.ContainsFunc(e.result.Findings, endsRun)) {
		e.note("not explored, because it fails as it is written")
		return
	}
	for _, finding := range e.result.Findings {
		e.known[finding.Cause] = true
	}
	ctx, cancel := e.withinBudget(caller)
	defer cancel()
	planner, err := e.newPlanner(ctx)
	switch {
	case ctx.Err() != nil && caller.Err() == nil:
		e.result.Coverage = []verdict.Coverage{{By: byAll}}
		e.note("the budget ended before any plan was made")
		return
	case err != nil:
		e.giveNoVerdict(err.Error())
		return
	}
	e.search(ctx, planner)
	e.report(ctx)

	switch {
	case caller.Err() != nil:
		e.giveNoVerdict("the exploration was interrupted")
	case len(e.undecided) > 0:
		e.giveNoVerdict(fmt.Sprintf("%d of the plans reached no verdict, such as: %s", len(e.undecided), slices.Min(e.undecided)))
	}
}

// isNewError reports whether a finding is one that FailFast stops at.
func (e *exploration) isNewError(finding verdict.Finding) bool {
	return finding.IsError() && !e.isKnown(finding)
}

func (e *exploration) isKnown(finding verdict.Finding) bool {
	return e.options.Known != nil && e.options.Known(finding)
}

// endsRun reports whether a finding keeps a scenario from reaching its end.
func endsRun(finding verdict.Finding) bool {
	return isError(finding) && slices.Contains([]scenario.Check{scenario.CheckExpect, scenario.CheckRecovers, scenario.CheckSettles, scenario.CheckAlive}, finding.Check)
}

// run judges one more scenario, and counts its runs.
func (e *exploration) run(ctx context.Context, job verdict.Job) verdict.Result {
	job.Explored, job.NoShortcuts = true, e.options.NoShortcuts
	result := e.judge.Judge(ctx, job)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.result.Runs += result.Runs
	e.result.Tainted = e.result.Tainted || result.Tainted
	for controller, rules := range result.UsedRules {
		if e.result.UsedRules == nil {
			e.result.UsedRules = map[string][]int{}
		}
		e.result.UsedRules[controller] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.result.UsedRules[controller], rules))))
	}
	return result
}

func (e *exploration) note(text string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.result.Notes = append(e.result.Notes, text)
}

// giveNoVerdict keeps an unfinished exploration from passing. A failure stays one.
func (e *exploration) giveNoVerdict(reason string) {
	if e.result.Verdict == verdict.Fail {
		e.note(reason)
		return
	}
	e.result.Verdict, e.result.Reason = verdict.Error, reason
}
