package driver

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// results holds what has been judged so far.
type results struct {
	// live counts the scenarios written in Go.
	live        atomic.Int64
	interrupted atomic.Bool

	mu     sync.Mutex
	judged map[resultKey]judged
	// asked has the tasks that each mode was called for, those of other shards included.
	asked map[Mode]map[*Task]bool
}

type resultKey struct {
	mode Mode
	task *Task
	on   *target
}

type judged struct {
	reported report.Result
	// usage is the part of the engine's result that shows what a controller needed, and the words of its plans.
	usage verdict.Result
}

// take notes that a task was asked for, and reports whether this shard has work on it. Run splits
// the scenarios among shards, and Explore the plans of each.
func (d *Driver) take(mode Mode, task *Task) bool {
	d.results.mu.Lock()
	defer d.results.mu.Unlock()
	if d.results.asked[mode] == nil {
		d.results.asked[mode] = map[*Task]bool{}
	}
	d.results.asked[mode][task] = true
	shard := d.config.Shard
	return shard == nil || mode == Explore || task.index%shard.Count == shard.Index
}

func (d *Driver) origin(task *Task) report.Origin {
	origin := report.Origin{Index: task.index, Scenario: task.Scenario, Strict: d.config.Strict}
	for _, name := range task.Scenario.Controllers {
		origin.Operators = append(origin.Operators, task.group.Operators[name])
	}
	return origin
}

// convert gives a result its reported form and verdict, and tells its target of a failure.
func (d *Driver) convert(on *target, task *Task, result verdict.Result, rerun string, replay func(file string) string) report.Result {
	origin := d.origin(task)
	origin.Rerun, origin.Replay, origin.Timelines = rerun, replay, d.config.Reports.HTML != "" || d.config.Reports.JSON != ""
	converted := report.Convert(result, origin)
	if d.config.Plans.List {
		converted.Exploration = nil
	} else if converted.Exploration != nil {
		converted.Filter = d.config.Plans.filter()
	}
	if d.baseline != nil {
		converted = d.baseline.Apply(converted)
	}
	if converted.Verdict == verdict.Fail || converted.Verdict == verdict.Error && d.config.Strict && len(converted.Findings) > 0 {
		on.failed.Store(true)
	}
	return d.config.Plans.label(converted, d.config.Shard != nil)
}

// add keeps a scenario's latest result, but lets no later one hide a failure.
func (r *results) add(key resultKey, result verdict.Result, reported report.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.judged[key].reported.Verdict != verdict.Fail {
		r.judged[key] = judged{reported, verdict.Result{UsedRules: result.UsedRules, Checks: result.Checks, Waived: result.Waived, Words: result.Words}}
	}
}

// AskedForAll reports whether each mode in use has been called for every scenario.
func (d *Driver) AskedForAll() bool {
	d.results.mu.Lock()
	defer d.results.mu.Unlock()
	for _, tasks := range d.results.asked {
		if len(tasks) < len(d.Tasks) {
			return false
		}
	}
	return len(d.results.asked) > 0
}

// Report gathers the results so far, by backend and then by scenario.
func (d *Driver) Report() *report.Report {
	d.results.mu.Lock()
	defer d.results.mu.Unlock()
	all := &report.Report{
		Run:   report.Run{Rehearse: Version(), Command: string(Run), Seed: d.config.Seed, Strict: d.config.Strict, RealClock: d.config.RealClock},
		Shard: d.config.Shard, Interrupted: d.results.interrupted.Load(), Seconds: time.Since(d.began).Seconds(),
	}
	all.List, all.Filter, all.BadFilter = d.config.Plans.List, d.config.Plans.filter(), d.badFilter()
	if d.baseline != nil {
		all.Baseline = d.baseline.Digest()
	}
	for _, mode := range [...]Mode{Explore, Drive} {
		if d.results.asked[mode] != nil {
			all.Command = string(mode)
		}
	}
	for _, on := range d.targets {
		all.Backends = append(all.Backends, on.backend.Name())
	}
	for key, one := range d.results.judged {
		// A Runner can both run and explore a scenario, and the report must keep the two apart.
		if key.mode == Explore && d.results.asked[Run] != nil {
			one.reported.Index += len(d.Tasks)
			one.reported.Scenario += " (explored)"
		}
		all.Results = append(all.Results, one.reported)
	}
	slices.SortFunc(all.Results, func(a, b report.Result) int {
		return cmp.Or(slices.Index(all.Backends, a.Backend)-slices.Index(all.Backends, b.Backend), a.Index-b.Index)
	})
	all.Disagreements = report.Compare(all.Results)
	// After a failure, or with plans left out, a controller would seem to need less than it does.
	if all.Outcome() == report.Passed && !all.List && all.Filter == "" {
		d.addUnused(all)
	}
	return all
}

// Save writes the report files.
func (d *Driver) Save(all *report.Report) (err error) {
	if d.config.Reports.JSON != "" {
		all.Suite, err = d.suite.Digest()
	}
	return errors.Join(err, d.config.Reports.Write(all))
}
