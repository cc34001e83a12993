package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/check/nearmiss"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/engine/supervisor"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// judgement is the judging of one scenario, which takes several runs.
type judgement struct {
	engine      *Engine
	ctx         context.Context
	job         verdict.Job
	controllers *controllerSet

	// mutex guards result while runs go side by side.
	mutex  sync.Mutex
	result verdict.Result
	// stalledOn is the first clock that stalled during this judgement.
	stalledOn history.Clock
	// outcomes holds the answer of each check that was applied, and stopped where the main run ended early.
	outcomes map[scenario.Check]check.Outcome
	stopped  string
	// convergence is what the main run's edits are compared with.
	convergence *check.Convergence
}

// playRuns plays the runs and fills in the findings. An error means that there is no verdict.
func (j *judgement) playRuns(script func(*Live)) (err error) {
	s := j.job.Scenario
	if err := j.chooseControllers(s); err != nil {
		return err
	}
	if err := j.engine.whySkipped(s, j.controllers.bestClock(j.job.Clock)); err != nil {
		return err
	}
	var faultFree learnt
	config := j.configure(s, run.Main)
	if config.Script = script; slices.ContainsFunc(s.Checks, needsBaseline) {
		if faultFree, err = j.baseline(); err != nil {
			return err
		}
		config.Baseline, config.FaultFree = faultFree.baseline, isFaultFree(s)
	}
	if script == nil {
		config.Convergence = j.awaited()
	}
	probes := sync.OnceValue(func() run.Result { return j.play(j.configure(s, run.Probing)) })
	if j.sideBySide() && !j.job.SkipProbes && script == nil {
		go probes()
		defer probes()
	}

	main := j.compareEdits(j.allowForRival(j.play(config)))
	if errors.Is(main.Err, run.ErrNeedsPrevious) {
		main = j.replayOnPrevious(main)
	}
	if script != nil {
		s = main.Scenario
	}
	j.result.Clock, j.result.Unfired = main.Clock, main.Unfired
	j.result.Unplayed, j.stopped = len(main.Scenario.Steps)-main.Begun, main.Stopped
	if main.History != nil {
		main.Err = cmp.Or(main.Err, j.recheckWaivedSteps(&main))
		checked := j.judgeReleases(&main, j.applyChecks(main))
		j.record(main, slices.Concat(checked, main.Findings, j.doubts(main), faultFree.disagreement))
		if j.job.KeepEndState {
			j.result.EndState = check.EndState(main.History)
		}
	}
	switch {
	case main.Err != nil || j.failed():
		return main.Err
	case main.Stopped != "":
		return &stoppedEarly{main.Stopped, j.result.Unplayed, j.result.Waived}
	case j.job.SkipProbes:
		return nil
	}
	return j.judgeProbes(probes())
}

func needsBaseline(name scenario.Check) bool {
	return name == scenario.CheckEffects || name == scenario.CheckRecovers || name == scenario.CheckPreserves
}

// doubts warns of what in the scenario's own text may keep it from testing what it seems to.
func (j *judgement) doubts(main run.Result) (warnings []verdict.Finding) {
	if main.Stopped != "" || j.job.SkipProbes {
		return nil
	}
	for _, doubt := range main.Scenario.Warnings {
		warnings = append(warnings, verdict.Finding{
			Check: scenario.CheckExpect, Severity: verdict.SeverityWarning, Message: doubt.Message, Cause: "expect " + doubt.Message,
			At: doubt.At, Step: history.BeforeSteps, Entry: -1,
		})
	}
	return append(warnings, nearmiss.Find(main.History, main.Scenario, main.Absences)...)
}

// judgeProbes applies the idempotent check. A controller that was only waiting on a timer of its own also
// acts when it is forced to reconcile, so a finding must stand once that timer has had its time.
func (j *judgement) judgeProbes(probed run.Result) error {
	if probed.Err != nil {
		return probed.Err
	}
	findings := j.probeFindings(probed)
	if kept, _ := waive(probed, findings...); slices.ContainsFunc(kept, verdict.Finding.IsError) {
		patient := probed.Config
		patient.Patient = true
		if probed = j.play(patient); probed.Err != nil {
			return probed.Err
		}
		findings = j.probeFindings(probed)
	}
	j.record(probed, findings)
	return nil
}

// probeFindings leaves out what the main run has judged, except that a probe may set off a panic or an
// endless loop, and that only this run lets time pass at rest.
func (j *judgement) probeFindings(probed run.Result) []verdict.Finding {
	findings := j.applyChecks(probed)
	if slices.ContainsFunc(probed.History.Entries, func(entry history.Entry) bool {
		return entry.Mark != nil && slices.Contains([]history.MarkKind{history.Panicked, history.Exited, history.Restless}, entry.Mark.Kind)
	}) {
		for _, finding := range check.Run(probed.History) {
			if finding.IsError() && (finding.Check == scenario.CheckAlive || finding.Check == scenario.CheckSettles) {
				findings = append(findings, finding)
			}
		}
	}
	if probed.Stopped != "" {
		return findings
	}
	reported := slices.Concat(j.result.Findings, j.result.Waived)
	return append(findings, slices.DeleteFunc(check.SettlesAtRest(probed.History), func(finding verdict.Finding) bool {
		return slices.ContainsFunc(reported, func(other verdict.Finding) bool { return other.Cause == finding.Cause })
	})...)
}

func (j *judgement) failed() bool {
	return slices.ContainsFunc(j.result.Findings, verdict.Finding.IsError)
}

func waive(played run.Result, findings ...verdict.Finding) (kept, waived []verdict.Finding) {
	return check.Waive(findings, played.Waivers, played.History.Catalog)
}

// record adds a run's findings to the result. Their entries index the one history that is kept.
func (j *judgement) record(played run.Result, findings []verdict.Finding) {
	for i := range findings {
		if finding := &findings[i]; finding.Step >= 0 && finding.Step < len(played.Scenario.Steps) {
			finding.At = cmp.Or(finding.At, played.Scenario.Steps[finding.Step].At)
		} else {
			finding.At = cmp.Or(finding.At, played.Scenario.At)
		}
	}
	kept, waived := waive(played, findings...)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	// A report needs the history to mask the Secrets in a warning. Explored plans go without.
	reported := !j.job.SkipProbes && len(kept)+len(waived) > 0
	switch {
	case slices.ContainsFunc(kept, verdict.Finding.IsError):
		j.result.History = played.History
		detach(j.result.Findings, j.result.Waived)
	case j.result.History == nil && played.Purpose == run.Main && (j.job.KeepHistory || played.Err != nil || reported):
		j.result.History = played.History
	default:
		detach(kept, waived)
	}
	j.result.Findings = append(j.result.Findings, kept...)
	j.result.Waived = append(j.result.Waived, waived...)
	for _, note := range played.Notes {
		if !slices.Contains(j.result.Notes, note) {
			j.result.Notes = append(j.result.Notes, note)
		}
	}
}

// detach is for findings whose history is not the one that is kept.
func detach(lists ...[]verdict.Finding) {
	for _, findings := range lists {
		for i := range findings {
			findings[i].Entry = -1
		}
	}
}

func (j *judgement) conclude(err error) {
	result, stall := &j.result, ""
	// With the real clock asked for, it does not matter that another would stall.
	if j.controllers != nil && (j.job.Clock != history.Real || j.job.Retry) {
		stall = j.controllers.stall()
	}
	// A scenario that only a stall keeps from running has no verdict, and must not pass as a skip.
	skipped := errors.As(err, new(run.Skipped)) && !j.failed() && stall == "" && !j.job.Retry
	switch {
	case skipped:
		result.Verdict, result.Reason, result.Findings, result.History, result.Unplayed = verdict.Skip, err.Error(), nil, nil, 0
		return
	case errors.As(err, new(*stuckLock)):
		result.Verdict, result.Reason, result.Findings = verdict.Error, err.Error(), nil
		result.RetryOn = clock.Names[slices.Index(clock.Names, j.stalledOn)+1]
	case errors.Is(err, supervisor.ErrEndedAtStart):
		result.Verdict, result.Reason, result.Findings = verdict.Error, err.Error(), nil
	case errors.As(err, new(*run.BadInput)):
		result.Verdict, result.Reason, result.BadInput = verdict.Error, err.Error(), true
	case err != nil && (!j.failed() || j.ctx.Err() != nil):
		result.Verdict, result.Reason = verdict.Error, err.Error()
	case j.failed():
		result.Verdict = verdict.Fail
	default:
		result.Verdict = verdict.Pass
	}
	result.Checks, result.StoppedEarly = j.checkOutcomes(), errors.As(err, new(*stoppedEarly))
	if !j.job.Explored {
		check.WarnOfUnusedWaivers(j.job.Scenario, result)
	}
	if stall != "" {
		result.Notes = append(result.Notes, fmt.Sprintf("the virtual clock stalled on %s, so the clock used is: %s", stall, j.controllers.bestClock(j.job.Clock).Name()))
	}
}
