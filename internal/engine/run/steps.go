package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Verb is the part of a step that a run needs.
type Verb interface {
	// Play does the step, whose variables have their values. A *Failure fails the scenario.
	Play(r *Run, step scenario.Step) error
}

// playSteps plays the scenario from its first step to its end.
func (r *Run) playSteps() (err error) {
	if r.Script != nil {
		err = r.playScript()
	}
	for i := 0; r.Script == nil && err == nil && i < len(r.Scenario.Steps); i++ {
		err = r.playStep(i)
	}
	if err != nil || r.Purpose == Control {
		return err
	}
	return r.finish()
}

// start creates the given objects and starts the controllers, unless that is done.
func (r *Run) start() error {
	if r.started {
		return nil
	}
	r.started = true
	r.enter(history.BeforeSteps)
	for _, given := range r.Scenario.Given {
		manifest, err := given.Expand(r.lookup)
		if err == nil {
			_, err = r.Objects.Apply(manifest, r.World.Namespace())
		}
		if err != nil {
			return mistakeAt(given.At, fmt.Errorf("a given object cannot be created: %w", err))
		}
	}
	// A real server reports the changes only of kinds that have been named to it.
	for _, step := range r.Scenario.Steps {
		if kind := step.Verb.Traits().ReadsPastOf; kind != "" && !r.Backend.Traits().InMemory {
			if resource, err := r.Objects.Catalog().Resolve(kind); err == nil {
				if _, err := r.Objects.List(Target{resource, resource.Key(r.World.Namespace(), "")}, nil); err != nil {
					return err
				}
			}
		}
	}
	if err := r.Supervisor.Start(r.Supervisor.Controllers...); err != nil {
		return err
	}
	r.checkpointDue = new(history.BeforeSteps)
	return r.Scheduler.Settle()
}

func (r *Run) enter(step int) {
	r.Step = step
	r.Recorder.BeginStep(step)
}

func (r *Run) position() scenario.Position {
	if r.Step < 0 {
		return r.Scenario.At
	}
	return r.Scenario.Steps[r.Step].At
}

func (r *Run) playStep(index int) error {
	written := r.Scenario.Steps[index]
	traits := written.Verb.Traits()
	if !traits.Prepares {
		if err := r.start(); err != nil {
			return err
		}
	}
	if !traits.Expects && !traits.Reads {
		if err := r.checkpoint(index); err != nil {
			return err
		}
	}
	r.enter(index)
	r.Begun = index + 1
	r.mark(history.StepBegan, written.String())
	step, err := written.Expand(r.lookup)
	if err != nil {
		// A variable may wait for an object, and that it never comes is the controller's failure.
		if errors.As(err, new(*Failure)) || isInHistory(err) {
			return err
		}
		return Mistake(err)
	}
	// The linter has seen neither a step from Go code nor the value of a variable.
	if r.Purpose == Main && (traits.Expects || step.Rejected != nil) && (r.Script != nil || len(r.Captured) > 0) {
		if err := lint.Step(r.Scenario.Steps[:index], step, r.Objects.Catalog(), r.Controllers.Kinds); err != nil {
			return Mistake(yamlfile.WithoutPlaces(err))
		}
	}
	if traits.Acts {
		return r.act(step)
	}
	err = r.play(step)
	if failure, failed := errors.AsType[*Failure](err); failed && traits.Expects {
		if finding := r.findingOf(failure); r.Purpose == Control || r.allWaived(finding) {
			r.Findings = append(r.Findings, finding)
			return nil
		}
	}
	return err
}

func (r *Run) play(step scenario.Step) error {
	defer r.Scheduler.RunSchedules()()
	return step.Verb.(Verb).Play(r, step)
}

func (r *Run) act(step scenario.Step) error {
	r.Before, r.Acted = append(r.Before, r.Recorder.Now()), append(r.Acted, r.Step)
	r.Recorder.NoteInput()
	err := r.Faults.BeforeAct()
	if r.Objects.warnings = nil; err == nil {
		err = r.play(step)
	}
	if err == nil && step.Warns != "" {
		err = r.Objects.needWarning(step)
	}
	if r.Scheduler.Racing = step.NoSettle; err != nil || step.NoSettle {
		return err
	}
	r.OweCheckpoint()
	if err := r.Scheduler.Settle(); err != nil {
		return err
	}
	return r.Faults.AfterAct()
}

// OweCheckpoint makes the present step one after which runs are compared.
func (r *Run) OweCheckpoint() { r.Scheduler.Racing, r.checkpointDue = false, new(r.Step) }

// Warn reports a doubt about the present step, once.
func (r *Run) Warn(doubt *Failure) {
	finding := r.findingOf(doubt)
	finding.Severity, finding.Cause = verdict.SeverityWarning, "doubt "+finding.Cause
	if !slices.ContainsFunc(r.Findings, func(other verdict.Finding) bool { return other.Cause == finding.Cause }) {
		r.Findings = append(r.Findings, finding)
	}
}

// findingOf places a failure at the present step.
func (r *Run) findingOf(failure *Failure) verdict.Finding {
	finding := verdict.Finding{
		Check: scenario.CheckExpect, Severity: verdict.SeverityError, Message: failure.Message,
		Step: r.Step, Entry: -1, Object: failure.Object, Diff: failure.Diff, At: r.position(),
	}
	if r.disturbed() {
		finding.Check = scenario.CheckRecovers
	}
	if finding.Cause = string(finding.Check); r.Step >= 0 {
		finding.Cause += " " + r.Scenario.Steps[r.Step].String()
	}
	if operators := r.Controllers.Operators; len(operators) == 1 {
		finding.Controller = operators[0].Name
	}
	if failure.unrecovered {
		finding.Detail = moreTime
	}
	if simulator := r.Scheduler.Simulator; simulator != nil && simulator.Refused() != nil {
		finding.Detail = "The simulated cluster is stuck: " + simulator.Refused().Error()
	}
	return finding
}

// checkpoint closes the last acting step and its expectations. next is the step that follows.
func (r *Run) checkpoint(next int) error {
	if r.checkpointDue == nil || r.Scheduler.Racing || r.Faults.Lasting() {
		return nil
	}
	r.enter(*r.checkpointDue)
	r.checkpointDue = nil
	if err := r.awaitRecovery(); err != nil {
		return err
	}
	if err := r.awaitCatchingUp(); err != nil {
		return err
	}
	if err := r.Scheduler.Settle(); err != nil {
		return err
	}
	r.mark(history.Checkpoint, "")
	if r.Purpose == Probing && !r.onPrevious() {
		r.prober.Run = r
		return r.prober.probe(r.Scenario.Steps[next:])
	}
	return nil
}

// finish brings a run whose steps have all been played to its end.
func (r *Run) finish() error {
	if err := r.start(); err != nil {
		return err
	}
	if r.Purpose == Main && r.onPrevious() {
		return Mistake(errors.New("the story starts on the previous release, and ends without an upgrade of every controller that has one"))
	}
	if r.Scheduler.Racing {
		r.Scheduler.Racing = false
		if err := r.Scheduler.Settle(); err != nil {
			return err
		}
	}
	if err := r.Faults.Heal(); err != nil {
		return err
	}
	if err := r.checkpoint(len(r.Scenario.Steps)); err != nil || r.Purpose == Probing {
		return err
	}
	r.AllStepsPlayed = true
	for _, unfired := range r.Faults.Unfired() {
		r.Unfired, r.Step, r.Stopped = true, unfired.Step, "the run stopped before the clean-up, since a fault never fired"
		finding := r.findingOf(Failf(nil, "the fault never fired: %v%s", strings.TrimPrefix(r.Scenario.Steps[r.Step].String(), "fault "), unfired.WhyUnfired()))
		finding.Check = scenario.CheckExpect
		r.Findings = append(r.Findings, finding)
	}
	if r.Unfired {
		return nil
	}
	r.enter(history.AfterSteps)
	r.Faults.Suspend(true)
	if err := r.awaitLateEffects(); err != nil {
		return err
	}
	return cleaner{r}.cleanUp()
}
