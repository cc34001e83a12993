package engine

import (
	"errors"
	"fmt"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/suggest"
	"github.com/rehearse/rehearse/internal/verdict"
)

// progress is where a run stands in its scenario.
type progress struct {
	step    int
	started bool
	// racing says that the last acting step did not settle.
	racing bool
	// due says that the checkpoint of step dueStep is yet to be taken.
	due     bool
	dueStep int
	// probedFully says that the fullest checkpoint has been probed.
	probedFully bool
	// before holds the objects as they were before each acting step.
	before []map[kube.Key]*kube.Object
}

func newProgress() progress { return progress{step: history.BeforeSteps} }

// stepFailure is a step that did not go as the scenario says.
type stepFailure struct{ finding verdict.Finding }

func (f *stepFailure) Error() string { return f.finding.Message }

// fail ends the run with a finding at the present step.
func (r *run) fail(object *kube.Key, diff []verdict.Difference, format string, args ...any) *stepFailure {
	finding := verdict.Finding{
		Check: scenario.CheckExpect, Severity: verdict.SeverityError, Message: fmt.Sprintf(format, args...),
		Step: r.progress.step, Entry: -1, Object: object, Diff: diff, At: r.scenario.At,
	}
	if r.anyFaultFired() {
		finding.Check = scenario.CheckRecovers
	}
	finding.Cause = string(finding.Check)
	if r.progress.step >= 0 {
		step := r.scenario.Steps[r.progress.step]
		finding.At, finding.Cause = step.At, finding.Cause+" "+step.String()
	}
	if len(r.members) == 1 {
		finding.Controller = r.members[0].Name
	}
	if r.simulator != nil {
		if refused := r.simulator.Refused(); refused != nil {
			finding.Detail = "The simulated cluster is stuck: " + refused.Error()
		}
	}
	return &stepFailure{finding}
}

// tell plays the scenario from its first step to its end.
func (r *run) tell() (err error) {
	if r.script != nil {
		err = r.improvise()
	}
	for i := 0; r.script == nil && err == nil && i < len(r.scenario.Steps); i++ {
		err = r.do(i)
	}
	if err == nil && r.purpose != controlling {
		err = r.finish()
	}
	if errors.Is(err, errProbed) {
		return nil
	}
	return err
}

// goOnAfter lets the run go on past a failed expectation that a waiver silences.
func (r *run) goOnAfter(err error) error {
	var failed *stepFailure
	if !errors.As(err, &failed) {
		return err
	}
	run := played{pass: r.pass, history: &history.History{Catalog: r.directory.Catalog()}}
	if r.purpose != controlling && r.trial.waiverOf(run, failed.finding) == nil {
		return err
	}
	r.findings = append(r.findings, failed.finding)
	return nil
}

// begin starts the controllers among the given objects, unless that is done.
func (r *run) begin() error {
	if r.progress.started {
		return nil
	}
	r.progress.started = true
	r.enter(history.BeforeSteps)
	for _, given := range r.scenario.Given {
		manifest, err := given.Expand(r.lookup)
		if err == nil {
			_, err = r.apply(manifest, r.world.Namespace())
		}
		if err != nil {
			return asBadInput(given.At, fmt.Errorf("a given object cannot be created: %w", err))
		}
	}
	if err := r.followUnchanged(); err != nil {
		return err
	}
	if err := r.eachMember(scenario.Lifecycle{}, r.start); err != nil {
		return err
	}
	r.progress.due, r.progress.dueStep = true, history.BeforeSteps
	return r.settle()
}

func asBadInput(at scenario.Position, err error) error {
	if errors.As(err, new(*badInput)) {
		return err
	}
	return &badInput{at, err}
}

func (r *run) enter(step int) {
	r.progress.step = step
	r.recorder.BeginStep(step)
}

// do plays the step at an index.
func (r *run) do(index int) error {
	written := r.scenario.Steps[index]
	// Faults and replies that stand first are in place before the controllers start.
	if prepares := written.Mock != nil || (written.Fault != nil && written.Fault.Do != scenario.FaultRewind); !prepares {
		if err := r.begin(); err != nil {
			return err
		}
	}
	if !written.Expects() && written.Capture == nil {
		if err := r.checkpoint(index); err != nil {
			return err
		}
	}
	r.enter(index)
	r.begun = index + 1
	r.mark(history.StepBegan, written.String())
	step, err := written.Expand(r.lookup)
	if err != nil {
		return r.blameExpansion(written, err)
	}
	switch {
	case step.Acts():
		return r.act(step)
	case step.Expects():
		return r.goOnAfter(r.expect(step))
	case step.Capture != nil:
		return r.capture(step)
	case step.Mock != nil:
		return r.scriptMock(step)
	case step.Fault != nil:
		return r.arm(step)
	}
	return &badInput{step.At, errors.New("the step has no verb")}
}

func (r *run) act(step scenario.Step) error {
	r.progress.before = append(r.progress.before, r.recorder.Objects())
	r.recorder.Provoke()
	r.beginDrops()
	var err error
	switch {
	case step.Apply != nil:
		err = r.applyStep(step)
	case step.Patch != nil:
		err = r.patchStep(step)
	case step.Delete != nil:
		err = r.deleteStep(step)
	case step.Wait != nil:
		err = r.waitStep(*step.Wait)
	case step.Restart != nil:
		err = r.eachMember(*step.Restart, r.restart)
	case step.Stop != nil:
		err = r.eachMember(*step.Stop, func(m *member) error { return r.stop(m, history.Stopped) })
	case step.Start != nil:
		err = r.eachMember(*step.Start, r.start)
	case step.Restore != nil:
		err = r.restore()
	}
	if r.progress.racing = step.NoSettle; err != nil || step.NoSettle {
		return err
	}
	r.progress.due, r.progress.dueStep = true, r.progress.step
	if err := r.settle(); err != nil {
		return err
	}
	return r.healWatches()
}

func (r *run) restart(m *member) error {
	if err := r.stop(m, history.Stopped); err != nil {
		return err
	}
	return r.start(m)
}

func (r *run) eachMember(which scenario.Lifecycle, action func(*member) error) error {
	found := which.Controller == ""
	for i, m := range r.members {
		// A substituted controller answers to the name that the scenario gave it too.
		if which.Controller == "" || which.Controller == m.Name || which.Controller == r.scenario.Controllers[i] {
			found = true
			if err := action(m); err != nil {
				return err
			}
		}
	}
	if !found {
		return r.mistake(fmt.Errorf("the scenario has no controller %q%s", which.Controller, suggest.Hint(which.Controller, r.scenario.Controllers)))
	}
	return nil
}

// mistake places an error at the present step.
func (r *run) mistake(err error) error {
	if r.progress.step < 0 {
		return asBadInput(r.scenario.At, err)
	}
	return asBadInput(r.scenario.Steps[r.progress.step].At, err)
}

// checkpoint closes the last acting step and its expectations. next is the step that follows.
func (r *run) checkpoint(next int) error {
	if !r.progress.due || r.progress.racing {
		return nil
	}
	r.progress.due = false
	step := r.progress.dueStep
	r.enter(step)
	if err := r.awaitRecovery(step); err != nil {
		return err
	}
	if err := r.settle(); err != nil {
		return err
	}
	r.mark(history.Checkpoint, "")
	if r.purpose == probing {
		return r.probe(next)
	}
	return nil
}

// finish brings a run whose steps have all been played to its end.
func (r *run) finish() error {
	if err := r.begin(); err != nil {
		return err
	}
	if r.progress.racing {
		r.progress.racing = false
		if err := r.settle(); err != nil {
			return err
		}
	}
	if err := r.healWatches(); err != nil {
		return err
	}
	if err := r.checkpoint(len(r.scenario.Steps)); err != nil || r.purpose == probing {
		return err
	}
	if r.finished = true; r.purpose == judging && !r.allFaultsFired() {
		return nil
	}
	r.enter(history.AfterSteps)
	r.tap.Suspend(true)
	if err := r.awaitLateEffects(); err != nil {
		return err
	}
	return r.cleanUp()
}
