// Package report turns results into what people and CI systems read.
//
// A Report is the JSON format, and every other format is drawn from it, so merged shards can be
// rendered like a single run. Secrets are masked once, as a result is converted; each renderer then
// only has to keep text from becoming markup.
package report

import (
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// Version is that of the JSON format. Adding a field does not change it.
const Version = 1

// Report is the outcome of one command.
type Report struct {
	Version int `json:"version"`
	Run
	Shard *Shard `json:"shard,omitempty"`
	// Interrupted says that the command was stopped before it had judged everything.
	Interrupted bool `json:"interrupted,omitempty"`
	// BadFilter says what in Filter matched no plan of any scenario.
	BadFilter string `json:"badFilter,omitempty"`
	// NothingRan is for readers of the JSON, which works it out from the results.
	NothingRan    bool           `json:"nothingRan,omitempty"`
	Seconds       float64        `json:"seconds"`
	Results       []Result       `json:"results"`
	Disagreements []Disagreement `json:"disagreements,omitempty"`
	UnusedRules   []UnusedRules  `json:"unusedRules,omitempty"`
	UnusedWaivers []UnusedWaiver `json:"unusedWaivers,omitempty"`
}

// Run is what was asked for. Shards can be merged only if they agree on it.
type Run struct {
	// Rehearse is the version of the command.
	Rehearse string `json:"rehearse"`
	// Command is run or explore.
	Command  string   `json:"command"`
	Backends []string `json:"backends"`
	Seed     int64    `json:"seed"`
	Strict   bool     `json:"strict"`
	// RealClock says that the virtual clock was turned off.
	RealClock bool `json:"realClock,omitempty"`
	// List says that plans were only listed, and Filter is the flag that chose among them.
	List   bool   `json:"list,omitempty"`
	Filter string `json:"filter,omitempty"`
	// Baseline is a digest of the known findings.
	Baseline string `json:"baseline,omitempty"`
	// Suite is a digest of the selected scenarios, before sharding.
	Suite string `json:"suite"`
}

// Shard is one part of a run that was split. Index counts from 0.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Result is the outcome of one scenario on one backend.
type Result struct {
	// Index is the scenario's place among those selected, whatever the shard and backend.
	Index       int                    `json:"index"`
	Scenario    string                 `json:"scenario"`
	At          scenario.Position      `json:"at"`
	Tags        []string               `json:"tags"`
	Controllers []string               `json:"controllers"`
	Backend     string                 `json:"backend"`
	Seed        int64                  `json:"seed"`
	Verdict     verdict.Verdict        `json:"verdict"`
	Reason      string                 `json:"reason,omitempty"`
	BadInput    bool                   `json:"badInput,omitempty"`
	Clock       history.Clock          `json:"clock,omitempty"`
	Runs        int                    `json:"runs"`
	Seconds     float64                `json:"seconds"`
	Exploration *verdict.Exploration   `json:"exploration,omitempty"`
	Coverage    []verdict.Coverage     `json:"coverage,omitempty"`
	Specs       []verdict.Spec         `json:"specs,omitempty"`
	Filter      string                 `json:"filter,omitempty"`
	Listed      []verdict.Plan         `json:"listed,omitempty"`
	Findings    []Finding              `json:"findings"`
	Waived      []Finding              `json:"waived,omitempty"`
	Checks      []verdict.CheckOutcome `json:"checks,omitempty"`
	Unplayed    int                    `json:"unplayed,omitempty"`
	Notes       []string               `json:"notes,omitempty"`
	Rerun       string                 `json:"rerun,omitempty"`
	Timeline    []Event                `json:"timeline,omitempty"`

	// Known holds the findings that a baseline lists, and Mended its entries that could have shown and
	// did not. A shard of an exploration has those as Unseen, since the other shards decide.
	Known  []Finding `json:"known,omitempty"`
	Mended []Absent  `json:"mended,omitempty"`
	Unseen []Absent  `json:"unseen,omitempty"`

	// endState is compared as it is. What is shown of it goes through mask.
	endState map[string]map[string]string
	mask     *masker
}

// Finding is one broken promise.
type Finding struct {
	Check    scenario.Check    `json:"check"`
	Severity verdict.Severity  `json:"severity"`
	Message  string            `json:"message"`
	Cause    string            `json:"cause,omitempty"`
	At       scenario.Position `json:"at"`
	// Source holds the scenario's lines from At on.
	Source     []string             `json:"source,omitempty"`
	Controller string               `json:"controller,omitempty"`
	Object     *kube.Key            `json:"object,omitempty"`
	Mock       string               `json:"mock,omitempty"`
	Verb       string               `json:"verb,omitempty"`
	Field      string               `json:"field,omitempty"`
	Diff       []verdict.Difference `json:"diff,omitempty"`
	Detail     string               `json:"detail,omitempty"`
	// Requests and Logs are the controller's last ones before the finding.
	Requests []string         `json:"requests,omitempty"`
	Logs     []string         `json:"logs,omitempty"`
	Waiver   *scenario.Waiver `json:"waiver,omitempty"`
	// Event is the index of the offending event in the replay's timeline, or else the result's.
	Event  *int    `json:"event,omitempty"`
	Replay *Replay `json:"replay,omitempty"`
	// Also holds, without their evidence, the findings that show the same mistake.
	Also []Finding `json:"also,omitempty"`
}

// WithAlso lists the finding, and then those that show the same mistake.
func (f Finding) WithAlso() []Finding {
	also := f.Also
	f.Also = nil
	return append([]Finding{f}, also...)
}

// Outline is the finding without its evidence.
func (f Finding) Outline() Finding {
	f.Source, f.Diff, f.Detail, f.Requests, f.Logs, f.Event, f.Replay = nil, nil, "", nil, nil, nil, nil
	return f
}

// Absent is an entry of a baseline that did not show.
type Absent struct {
	Check   scenario.Check `json:"check"`
	Message string         `json:"message"`
	Cause   string         `json:"cause"`
}

// Replay tells how exploration came to a finding.
type Replay struct {
	Story       []string `json:"story"`
	File        string   `json:"file,omitempty"`
	Rerun       string   `json:"rerun,omitempty"`
	Unconfirmed bool     `json:"unconfirmed,omitempty"`
	Shown       int      `json:"shown,omitempty"`
	Reruns      int      `json:"reruns,omitempty"`
	Race        bool     `json:"race,omitempty"`
	Forced      bool     `json:"forced,omitempty"`
	Plan        string   `json:"plan,omitempty"`
	Plans       int      `json:"plans"`
	Timeline    []Event  `json:"timeline,omitempty"`
}

// Steady reports whether the finding showed every time, in whatever order of events.
func (r *Replay) Steady() bool { return !r.Race && !r.Unconfirmed && r.Shown == r.Reruns }

// UnusedRules lists what a controller's role grants and no scenario used.
type UnusedRules struct {
	Controller string `json:"controller"`
	Project    string `json:"project,omitempty"`
	// Rules are kubebuilder markers, of the rights that were used under no role.
	Rules []string          `json:"rules"`
	Roles []rbac.UnusedRole `json:"roles,omitempty"`
}

// Outcome is what a whole report comes to. Its values are the command's exit codes.
type Outcome int

// The outcomes.
const (
	Passed    Outcome = 0
	Failed    Outcome = 1
	BadInput  Outcome = 2
	NoVerdict Outcome = 3
)

// Outcome puts bad input first, then a missing verdict, then a failure.
func (r *Report) Outcome() Outcome {
	counts := r.tally()
	switch {
	case counts.badInput > 0 || r.BadFilter != "":
		return BadInput
	case counts.verdicts[verdict.Error] > 0 || r.Interrupted:
		return NoVerdict
	case counts.verdicts[verdict.Fail] > 0 || r.failsAsIdle():
		return Failed
	}
	return Passed
}

type tally struct {
	verdicts                         map[verdict.Verdict]int
	badInput, warnings, waived, runs int
	known, mended, listed            int
}

func (r *Report) tally() tally {
	counts := tally{verdicts: map[verdict.Verdict]int{}}
	for _, result := range r.Results {
		counts.verdicts[result.Verdict]++
		counts.waived += len(result.Waived)
		counts.known += len(result.Known)
		counts.mended += len(result.Mended)
		counts.listed += len(result.Listed)
		counts.runs += result.Runs
		if result.BadInput {
			counts.badInput++
		}
		for _, finding := range result.Findings {
			if finding.Severity == verdict.SeverityWarning {
				counts.warnings++
			}
		}
	}
	return counts
}

// promiseOf is empty for a check that this release does not know.
func promiseOf(name scenario.Check) string {
	if at := slices.IndexFunc(check.All, func(c check.Check) bool { return c.Name == name }); at >= 0 {
		return check.All[at].Promise
	}
	return ""
}
