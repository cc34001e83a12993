package step

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Delete removes each selected object. An empty Cascade means background.
type Delete struct {
	Selection
	Cascade metav1.DeletionPropagation
}

type deleteFile struct {
	selecting
	Cascade string `yaml:"cascade,beside" enum:"background,foreground,orphan" doc:"What becomes of its dependents. The default is background."`
	writing
}

var cascades = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground,
	"foreground": metav1.DeletePropagationForeground,
	"orphan":     metav1.DeletePropagationOrphan,
}

func (f deleteFile) read(step *scenario.Step, r *scenario.Reader) Delete {
	f.fill(step, r)
	return Delete{Selection: f.writeSelection("delete", step, r), Cascade: cascades[f.Cascade]}
}

func (Delete) Traits() scenario.Traits { return scenario.Traits{Acts: true, Deletes: true} }

func (d Delete) Subject() string {
	if d.Cascade == "" {
		return d.String()
	}
	return fmt.Sprintf("%s (%s)", d.Selection, strings.ToLower(string(d.Cascade)))
}

func (d Delete) Expand(e *scenario.Expander) scenario.Verb {
	d.Selection = d.expand(e)
	return d
}

func (d Delete) Marshal(scenario.Step) (any, scenario.Fields) {
	return d.fields().Set("cascade", strings.ToLower(string(d.Cascade))).Short(), nil
}

func (d Delete) Lint(l *lint.Linter, step scenario.Step) { l.Ref(step, &d.Object) }

func (d Delete) Play(r *run.Run, step scenario.Step) error {
	return d.each(r, func(resource kube.Resource, before *kube.Object) error { return d.deleteOne(r, step, resource, before) })
}

func (d Delete) deleteOne(r *run.Run, step scenario.Step, resource kube.Resource, before *kube.Object) error {
	cascade, simulator := cmp.Or(d.Cascade, metav1.DeletePropagationBackground), r.Scheduler.Simulator
	// A real garbage collector takes its time, during which a controller sees a terminating owner.
	lingers := cascade == metav1.DeletePropagationForeground && simulator != nil && !step.NoSettle
	if lingers {
		simulator.PauseCollector(true)
		defer simulator.PauseCollector(false)
	}
	if err := judgeWrite(step, kube.KeyOf(before), r.Objects.Delete(resource, before, cascade)); err != nil || !lingers {
		return err
	}
	defer r.Recorder.NoteInput()
	if err := r.Scheduler.Settle(); err != nil {
		return err
	}
	if collected, err := collectOneDependent(r, before); err != nil || !collected {
		return err
	}
	return r.Scheduler.Settle()
}

// collectOneDependent runs the paused garbage collector until a dependent of owner is gone, so that a
// controller also sees its terminating owner without that child.
func collectOneDependent(r *run.Run, owner *kube.Object) (collected bool, err error) {
	var dependents []kube.Key
	for key, object := range r.Recorder.Objects() {
		if metav1.IsControlledBy(object, owner) {
			dependents = append(dependents, key)
		}
	}
	simulator := r.Scheduler.Simulator
	simulator.PauseCollector(false)
	defer simulator.PauseCollector(true)
	for len(dependents) > 0 {
		if err := r.World.Sync(r.Context); err != nil {
			return false, err
		}
		collected = slices.ContainsFunc(dependents, func(key kube.Key) bool { return r.Recorder.Object(key) == nil })
		if collected || !simulator.Pending() {
			break
		}
		if err := simulator.Step(r.Context); err != nil {
			return false, err
		}
		r.Scheduler.Clock.Idle()
	}
	return collected, nil
}
