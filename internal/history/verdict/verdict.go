// Package verdict holds what is asked of the engine and what it answers.
package verdict

import (
	"context"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// Judge runs scenarios on one backend. It is safe for concurrent use.
type Judge interface {
	Judge(ctx context.Context, job Job) Result
}

// Job is one scenario to judge.
type Job struct {
	Scenario *scenario.Scenario
	Seed     int64
	// SkipProbes leaves out the pass that forces reconciles for the idempotent check.
	SkipProbes bool
	// Explored says that the job is part of an exploration, which judges the scenario's waivers itself.
	Explored bool
	// NoShortcuts does even the work that should not change a finding.
	NoShortcuts bool
	// KeepHistory returns the history of a pass too.
	KeepHistory bool
	// KeepEndState fills Result.EndState.
	KeepEndState bool
	// Clock is the first clock to try. Empty means the most controlled one that the run can have.
	Clock history.Clock
	// Retry says that Clock was set because a better one stalled.
	Retry bool
	// CommandDir, if set, makes the run serve a user's command in the place of steps. The run writes
	// KubeconfigFile there and then ServingFile, and goes on until the caller removes the latter.
	// A run that ends before that removes it.
	CommandDir string
}

// The files in a job's CommandDir. A run may be in another process than the command's parent.
const (
	KubeconfigFile = "kubeconfig"
	ServingFile    = "serving"
)

// Verdict is the outcome of a scenario.
type Verdict string

// The verdicts. Error means that none was reached.
const (
	Pass  Verdict = "pass"
	Fail  Verdict = "fail"
	Error Verdict = "error"
	Skip  Verdict = "skip"
)

// Result is the outcome of one scenario on one backend.
type Result struct {
	Scenario    string
	At          scenario.Position
	Tags        []string
	Controllers []string
	Backend     string
	Seed        int64
	Verdict     Verdict
	// Reason explains an Error or a Skip.
	Reason string
	// BadInput marks an Error that is a mistake in the scenario, found only while running it.
	BadInput bool
	Clock    history.Clock
	Runs     int
	Seconds  float64
	Findings []Finding
	Waived   []Finding
	// Checks says how each check that applies to the scenario ended. A Skip has none.
	Checks []CheckOutcome
	// Unplayed counts the steps that were never begun. A Pass has none.
	Unplayed int
	// Notes are facts for the reader, such as a check that could not run or a fallback clock.
	Notes []string
	// StoppedEarly marks an Error whose run ended at a waived finding.
	StoppedEarly bool
	// Unfired says that a fault never fired. The scenario fails; an explored plan did not run.
	Unfired bool
	// Tainted says that goroutines of the run live on, so that its process should be replaced.
	Tainted bool
	// RetryOn is set on an Error that a stalled run may have caused, by keeping a package-level lock.
	// A fresh process can judge the job with this as its Clock.
	RetryOn history.Clock
	// UsedRules lists, by controller, the indexes of the granted permissions that it used.
	UsedRules map[string][]int
	// History is that of the run with the first error. With none, it is set on request, and
	// for a warning or a waived finding unless probes were skipped.
	History *history.History
	// EndState is the state after the last step, normalised for comparison: each object's fields,
	// by path, as JSON.
	EndState    map[string]map[string]string
	Exploration *Exploration
	// Coverage is set when an exploration left some of its plans untried.
	Coverage []Coverage
	// Edits says by step what the check converges made of each edit, and Specs which fields an exploration edited.
	Edits map[int]EditOutcome
	Specs []Spec
	// Listed holds the plans of an exploration that was asked only to list them.
	Listed []Plan
	// Words holds every word and ID that the scenario's plans have. It is set only when they were filtered.
	Words []string
}

// CheckOutcome is how one check ended.
type CheckOutcome struct {
	Check  scenario.Check `json:"check"`
	Status CheckStatus    `json:"status"`
	// Reason says why a check was not judged.
	Reason string `json:"reason,omitempty"`
	// Routine says that the run had nothing for the check to look at, as when no controller ships a role.
	Routine bool `json:"routine,omitempty"`
}

// CheckStatus says whether a check's promise was kept.
type CheckStatus string

// The ways that a check ends. Waived means broken, with a waiver for every finding.
const (
	Held      CheckStatus = "held"
	Broken    CheckStatus = "broken"
	Waived    CheckStatus = "waived"
	NotJudged CheckStatus = "not judged"
)

// Exploration counts the plans made from a scenario.
type Exploration struct {
	Plans int `json:"plans"`
	Ran   int `json:"ran"`
}

// Coverage counts the plans that have something in common. The first of a list counts all of them.
type Coverage struct {
	// By is "all", "tier", "step" or "kind of plan", and Name says which, as in "watches", "3" or "crash-after".
	By    string `json:"by"`
	Name  string `json:"name,omitempty"`
	Tried int    `json:"tried"`
	Plans int    `json:"plans"`
}

// Plan describes one plan of an exploration.
type Plan struct {
	// ID is the same in every exploration of the scenario.
	ID   string `json:"id"`
	Tier string `json:"tier"`
	Name string `json:"name"`
}

// Severity says whether a finding fails its scenario.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Finding is one broken promise.
type Finding struct {
	Check    scenario.Check
	Severity Severity
	// Message is one sentence that names the object and what happened to it.
	Message string
	// Cause is equal for findings that are the same fault, whatever the run's names and order.
	Cause string
	// At is the step during which it happened, or the scenario.
	At         scenario.Position
	Step       int
	Controller string
	// Entry is the index in the history of the offending entry, or -1.
	Entry  int
	Object *kube.Key
	// Mock is the mock concerned, when Object is not.
	Mock string
	Verb string
	// Code is the status of the offending request, if there is one.
	Code int
	// Field is the field of a spec whose edit led to it.
	Field string
	Diff  []Difference
	// Detail is longer text, such as a stack.
	Detail string
	// Waiver would silence the finding. In Result.Waived it is the one that did.
	Waiver *scenario.Waiver
	// WaivedBy holds, in Result.Waived, every waiver that covers some of it.
	WaivedBy []scenario.Waiver
	// Replay is set by exploration.
	Replay *Replay
	// FaultFreeSeed is set on the warning that fault-free runs disagree. It is the seed of one that stood out.
	FaultFreeSeed *int64
	// Also holds, in an exploration, the findings that show the same mistake on other kinds or to other checks.
	Also []Finding
}

// RaceSuffix ends the Cause of a finding that needs no fault, and shows in some runs only.
const RaceSuffix = " (race)"

// IsError reports whether the finding fails its scenario.
func (f Finding) IsError() bool { return f.Severity == SeverityError }

// Difference is one field that is not as it should be. The values are JSON, or "" when absent.
type Difference struct {
	Path string `json:"path"`
	// Want is the expected value, or the one before the offending write.
	Want string `json:"want"`
	Got  string `json:"got"`
}

// Replay is the smallest scenario that shows an explored finding.
type Replay struct {
	Story    []string
	Scenario *scenario.Scenario
	// File is where it was saved, if it was.
	File string
	// Unconfirmed says that a rerun did not repeat the finding.
	Unconfirmed bool
	// Shown counts the runs of the scenario that had the finding, out of Reruns.
	Shown, Reruns int
	// Race says that it shows with no fault, in some orders of events only. Shown and Reruns then count runs
	// with different seeds, and Forced says that the scenario's own seed gave the finding every time.
	Race, Forced bool
	// Plan is the ID of the first plan that ran into this cause, and Plans counts all that did.
	Plan  string
	Plans int
	// History is that of the replay, which Finding.Entry indexes.
	History *history.History
}
