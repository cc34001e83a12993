package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// trial is the judging of one scenario, which takes several runs.
type trial struct {
	engine *Engine
	ctx    context.Context
	job    verdict.Job
	script func(*Live)
	cast   *cast

	// mutex guards result while runs go side by side.
	mutex  sync.Mutex
	result verdict.Result
	// stalledOn is the first clock that stalled during this trial.
	stalledOn history.Clock
	// outcomes holds the answer of each check that was applied, and stopped where the main run ended early.
	outcomes map[scenario.Check]check.Outcome
	stopped  string
}

// hold plays the runs and fills in the findings. An error means that there is no verdict.
func (t *trial) hold() error {
	var err error
	story := t.job.Scenario
	if t.cast, err = t.engine.castOf(story); err != nil {
		return err
	}
	t.result.Unplayed = len(story.Steps)
	clock, _ := t.cast.bestClock(t.job.Clock)
	if err := t.engine.whySkipped(story, clock); err != nil {
		return err
	}
	main := pass{scenario: story, seed: t.job.Seed, script: t.script}
	if slices.Contains(story.Checks, scenario.CheckEffects) || slices.Contains(story.Checks, scenario.CheckRecovers) {
		if main.baseline, err = t.baseline(); err != nil {
			return err
		}
	}

	// Runs on the real clock mostly wait, so the probes need not wait for the main run.
	probes := sync.OnceValue(func() played { return t.play(pass{scenario: story, seed: t.job.Seed, purpose: probing}) })
	if clock == history.Real && t.engine.config.Backend.Traits().Isolated && !t.job.SkipProbes && t.script == nil {
		go probes()
		defer probes()
	}

	run := t.play(main)
	if t.script != nil {
		story = run.scenario
	}
	t.result.Clock, t.result.Unfired = run.clock, run.unfired
	t.result.Unplayed, t.stopped = len(run.scenario.Steps)-run.begun, run.stopped
	if run.history != nil {
		run.err = cmp.Or(run.err, t.unexcuse(&run))
		findings := append(t.judgeRun(run), run.findings...)
		if run.stopped == "" && !t.job.SkipProbes {
			findings = append(findings, check.NearMisses(run.history, story, run.absences)...)
		}
		t.record(run, findings)
		if t.job.KeepEndState {
			t.result.EndState = check.EndState(run.history)
		}
	}
	switch {
	case run.err != nil || t.failed():
		return run.err
	case run.stopped != "":
		return &stoppedEarly{run.stopped, t.result.Unplayed, t.result.Waived}
	case t.job.SkipProbes:
		return nil
	}
	return t.judgeProbes(probes())
}

// judgeProbes applies the idempotent check. A controller that was only waiting on a timer of its own
// also acts when it is forced to reconcile, so a finding must stand once that timer has had its time.
func (t *trial) judgeProbes(run played) error {
	if run.err != nil {
		return run.err
	}
	findings := t.probeFindings(run)
	if kept, _ := t.waive(run, findings); slices.ContainsFunc(kept, isError) {
		if run = t.play(pass{scenario: run.scenario, seed: t.job.Seed, purpose: probing, patient: true}); run.err != nil {
			return run.err
		}
		findings = t.probeFindings(run)
	}
	t.record(run, findings)
	return nil
}

// probeFindings leaves out what the main run has judged, except that a probe may set off a panic or
// an endless loop.
func (t *trial) probeFindings(run played) []verdict.Finding {
	findings := t.judgeRun(run)
	if run.over || run.panicked {
		for _, finding := range check.Run(run.history) {
			if isError(finding) && (finding.Check == scenario.CheckAlive || finding.Check == scenario.CheckSettles) {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func isError(finding verdict.Finding) bool { return finding.Severity == verdict.SeverityError }

func (t *trial) failed() bool { return slices.ContainsFunc(t.result.Findings, isError) }

func (t *trial) waive(run played, findings []verdict.Finding) (kept, waived []verdict.Finding) {
	return check.Waive(findings, func(controller string) []scenario.Waiver {
		waivers := run.scenario.Allow
		for _, member := range t.cast.operators {
			if controller == "" || controller == member.Name {
				waivers = slices.Concat(waivers, member.Allow)
			}
		}
		return waivers
	}, run.history.Catalog)
}

// record adds a run's findings to the result. Their entries index the one history that is kept.
func (t *trial) record(run played, findings []verdict.Finding) {
	for i := range findings {
		if finding := &findings[i]; finding.At == (scenario.Position{}) {
			finding.At = run.scenario.At
			if finding.Step >= 0 && finding.Step < len(run.scenario.Steps) {
				finding.At = run.scenario.Steps[finding.Step].At
			}
		}
	}
	kept, waived := t.waive(run, findings)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	// A report needs the history to mask the Secrets in a warning. Explored plans go without.
	reported := !t.job.SkipProbes && len(kept)+len(waived) > 0
	switch {
	case slices.ContainsFunc(kept, isError):
		t.result.History = run.history
		detach(t.result.Findings)
		detach(t.result.Waived)
	case t.result.History == nil && run.purpose == judging && (t.job.KeepHistory || run.err != nil || reported):
		t.result.History = run.history
	default:
		detach(kept)
		detach(waived)
	}
	t.result.Findings = append(t.result.Findings, kept...)
	t.result.Waived = append(t.result.Waived, waived...)
	for _, note := range run.notes {
		t.noteLocked(note)
	}
}

func detach(findings []verdict.Finding) {
	for i := range findings {
		findings[i].Entry = -1
	}
}

func (t *trial) note(text string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.noteLocked(text)
}

func (t *trial) noteLocked(text string) {
	if !slices.Contains(t.result.Notes, text) {
		t.result.Notes = append(t.result.Notes, text)
	}
}

func (t *trial) conclude(err error) {
	result := &t.result
	switch {
	// A scenario that only a stall keeps from running has no verdict, and must not pass as a skip.
	case errors.As(err, new(skipped)) && !t.fellBack() && t.job.Clock == "" && !t.failed():
		result.Verdict, result.Reason, result.Findings, result.History = verdict.Skip, err.Error(), nil, nil
		result.Unplayed = 0
	case errors.As(err, new(*stuckLock)):
		result.Verdict, result.Reason, result.Findings = verdict.Error, err.Error(), nil
		result.RetryOn = clocks[slices.Index(clocks, t.stalledOn)+1]
	case errors.Is(err, errEndedAtStart):
		result.Verdict, result.Reason, result.Findings = verdict.Error, err.Error(), nil
	case errors.As(err, new(*badInput)):
		result.Verdict, result.Reason, result.BadInput = verdict.Error, err.Error(), true
	case err != nil && (!t.failed() || t.ctx.Err() != nil):
		result.Verdict, result.Reason = verdict.Error, err.Error()
	case t.failed():
		result.Verdict = verdict.Fail
	default:
		result.Verdict = verdict.Pass
	}
	if result.Verdict != verdict.Skip {
		result.Checks, result.StoppedEarly = t.checkOutcomes(), errors.As(err, new(*stoppedEarly))
	}
	if !t.job.Explored {
		check.WarnOfUnusedWaivers(t.job.Scenario, result)
	}
	if t.fellBack() {
		clock, stall := t.cast.bestClock(t.job.Clock)
		t.note(fmt.Sprintf("the virtual clock stalled on %s, so the clock used is: %s", stall, clock))
	}
}

func (t *trial) fellBack() bool {
	if t.cast == nil {
		return false
	}
	_, stall := t.cast.bestClock("")
	return stall != ""
}
