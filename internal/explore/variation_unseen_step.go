package explore

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// hideStep keeps the watch down through two steps that write one object, so that the controller never sees
// what the first made of it.
func hideStep(c *checkpoint) {
	if c.previous == nil || c.previous.previous == nil {
		return
	}
	before := c.previous.previous
	from := endOfAct(c.scenario.Steps, before.act)
	steps := slices.DeleteFunc(slices.Clone(c.scenario.Steps[from:c.act+1]), scenario.Step.Expects)
	if len(steps) != 2 || slices.ContainsFunc(steps, func(step scenario.Step) bool { return !isPlainWrite(step) }) {
		return
	}
	first, second := c.writtenIn(c.previous.act), c.writtenIn(c.act)
	for _, item := range before.items() {
		blocked := len(item.Object.GetFinalizers()) > 0 && scenario.Is[verbs.Delete](steps[0])
		if item.Given && !blocked && slices.Contains(first, item.Key) && slices.Contains(second, item.Key) {
			if added := c.addUnwatched(item.Key.GroupKind(), c.kindName(item.Key.GroupKind()), steps...); added != nil {
				added.keep = from
			}
		}
	}
}

func isPlainWrite(step scenario.Step) bool {
	writes := scenario.Is[verbs.Apply](step) || scenario.Is[verbs.Patch](step) || scenario.Is[verbs.Delete](step)
	return writes && !step.NoSettle && step.Rejected == nil
}

// writtenIn returns the objects that an acting step wrote.
func (s *survey) writtenIn(step int) (keys []kube.Key) {
	s.eachEntry(func(act int, entry *history.Entry) {
		if act == step && model.IsInput(entry) {
			keys = append(keys, entry.Input.Key)
		}
	})
	return keys
}

// addUnwatched makes a plan whose last steps all happen while the watch of a kind is down. It returns nil if
// nothing watches that kind.
func (c *checkpoint) addUnwatched(kind schema.GroupKind, subject string, steps ...scenario.Step) *plan {
	if !slices.Contains(c.watchedKinds(), kind) {
		return nil
	}
	drop := scenario.Fault{When: scenario.Trigger{Kind: c.kindName(kind)}, Do: scenario.FaultDropWatch, Times: len(steps)}
	if c.act >= c.transient {
		steps = append(slices.Clip(steps), scenario.Step{Verb: verbs.Wait{For: c.longWait}})
		steps[len(steps)-2].NoSettle = true
	}
	added := c.add(subject, slices.Insert(slices.Clone(steps), 0, faultStep(drop))...)
	if c.needsNoController() {
		added.checks = []scenario.Check{scenario.CheckRecovers}
	}
	return added
}

// needsNoController reports whether the steps so far could be played with the controller seeing none of them.
// Only such a run tells what is the mere trace of a step, and so need not be there when that step is hidden.
func (c *checkpoint) needsNoController() bool {
	steps := c.scenario.Steps[:c.act+1]
	if verbs.Races(c.scenario) || slices.ContainsFunc(steps, func(step scenario.Step) bool {
		return isFault(step) || scenario.Is[verbs.Capture](step) || restarts(step)
	}) {
		return false
	}
	cluster, independent := model.New(c.history).Advance(model.EndOfSteps(c.history)), true
	c.eachEntry(func(act int, entry *history.Entry) {
		if act <= c.act && entry.Input != nil {
			for _, write := range entry.Input.Writes {
				independent = independent && (!model.Stored(write) || cluster.RecordOf(write.Object()).Given)
			}
		}
	})
	return independent
}
