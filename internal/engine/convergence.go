package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// compareEdits gathers what the check converges needs. Most edits agree with one direct run. Where one does not,
// more runs show what is random, and then the controller's timers get their time, in a new main run too.
func (j *judgement) compareEdits(main run.Result) run.Result {
	if !slices.Contains(main.Scenario.Checks, scenario.CheckConverges) || main.History == nil || main.Err != nil || main.Script != nil {
		return main
	}
	edited := check.EditedCheckpoints(main.History)
	if len(edited) == 0 {
		return main
	}
	direct := map[int]*check.Direct{}
	var unedited *check.Direct
	// play returns nil if the scenario cannot be played, as when its roots cannot be created that way.
	play := func(s *scenario.Scenario, numbers ...int) *check.Direct {
		histories, err := j.playDirect(s, numbers)
		if main.Err = cmp.Or(main.Err, err); histories == nil {
			return nil
		}
		return check.NewDirect(histories...)
	}
	var outcomes map[int]verdict.EditOutcome
	j.convergence = cmp.Or(main.Convergence, check.NewConvergence(j.controllers.Kinds, j.controllers.ReadyConditions()))
	agrees := func() bool {
		j.convergence = j.convergence.With(direct, unedited)
		var found []verdict.Finding
		found, outcomes = j.convergence.Judge(main.History)
		kept, _ := waive(main, found...)
		return len(kept) == 0 || main.Err != nil
	}
	for _, e := range edited {
		if !e.Undoes() {
			direct[e.Step] = play(directScenario(main, e.Edits, e.Step, clock.Tick), 0)
		}
	}
	// A direct run that failed excuses an edit only if runs with no edit do not fail like that.
	if agrees() && !slices.Contains(slices.Collect(maps.Values(outcomes)), verdict.EditNotCompared) {
		return main
	}
	// Every edit of a scenario shares these runs.
	if unedited = play(directScenario(main, nil, edited[0].Edits[0].Step-1, clock.Tick), 0, 1, 2); agrees() {
		return main
	}
	timing := clock.New(main.Clock).Timing(clock.Needs{RecoverWithin: main.Scenario.RecoverWithin})
	for _, e := range edited {
		s := directScenario(main, e.Edits, e.Step, min(timing.OwnTimers, timing.RecoverWithin))
		patient := play(s, 1)
		if patient != nil && patient.Moved() {
			patient = play(s, 1, 2)
		}
		direct[e.Step] = patient.With(direct[e.Step])
	}
	if agrees() || main.Convergence != nil {
		return main
	}
	if key, remembers := j.awaitedKey(); remembers {
		j.engine.baselines.known.Add(key, j.convergence.Fresh())
	}
	main.Convergence = j.convergence
	return j.play(main.Config)
}

// awaited returns what the same steps had to wait for in an earlier judgement, or nil. Reruns of a finding can then
// wait from the start.
func (j *judgement) awaited() *check.Convergence {
	if key, remembers := j.awaitedKey(); remembers {
		if known, found := j.engine.baselines.known.Get(key); found {
			return known.(*check.Convergence).Fresh()
		}
	}
	return nil
}

func (j *judgement) awaitedKey() (key [sha256.Size]byte, remembers bool) {
	if j.job.NoShortcuts || !slices.Contains(j.job.Scenario.Checks, scenario.CheckConverges) {
		return key, false
	}
	s := *j.job.Scenario
	s.Name, s.Description, s.Seed = "", "", nil
	encoded, err := json.Marshal(s)
	return j.keyOf(encoded, "awaited"), err == nil
}

// playDirect plays a scenario with the seed and the date of each number, or takes those runs from earlier
// judgements. It returns none unless all reach their end.
func (j *judgement) playDirect(s *scenario.Scenario, numbers []int) (histories []*history.History, err error) {
	encoded, err := json.Marshal(s)
	if err != nil || s == nil {
		return nil, err
	}
	for _, n := range numbers {
		key := j.keyOf(encoded, fmt.Sprint("direct ", n))
		slot := j.engine.baselines.slot(key)
		slot.once.Do(func() {
			named := *s
			named.Name, named.At = j.job.Scenario.Name, j.job.Scenario.At
			config := j.configure(&named, run.Control)
			config.Seed, config.Offset = int64(firstFaultFreeSeed+n), offsets[n]
			if played := j.play(config); j.ctx.Err() != nil {
				slot.err = context.Cause(j.ctx)
			} else if played.Err == nil && played.Stopped == "" {
				slot.direct = played.History
			}
		})
		if slot.err != nil {
			j.engine.baselines.known.Remove(key)
		}
		if slot.direct == nil {
			return nil, slot.err
		}
		histories = append(histories, slot.direct)
	}
	return histories, nil
}

// directScenario returns a scenario's acts up to a step and then a wait, with each root created as the edits
// leave it. It returns nil if some root's manifest cannot be told.
func directScenario(main run.Result, edits []model.UserEdit, lastStep int, wait time.Duration) *scenario.Scenario {
	s, _ := withoutFaults(main.Scenario)
	rewritten := map[kube.Key]bool{}
	rewrite := func(manifests []scenario.Manifest) []scenario.Manifest {
		manifests = slices.Clone(manifests)
		for i := range manifests {
			for _, edit := range edits {
				if key := kube.KeyOf(edit.After); manifests[i].Describes(main.History.Namespace, key) {
					manifests[i].Object, rewritten[key] = withEdit(manifests[i].Object, edit, main.History), true
				}
			}
		}
		return manifests
	}
	s.Given, s.Steps = rewrite(s.Given), nil
	for i, each := range main.Scenario.Steps[:lastStep+1] {
		isEdit := scenario.Is[step.Patch](each) && slices.ContainsFunc(edits, func(edit model.UserEdit) bool { return edit.Step == i })
		if isEdit || each.Expects() || each.Rejected != nil || scenario.Is[step.Fault](each) {
			continue
		}
		if apply, applies := each.Verb.(step.Apply); applies {
			each.Verb = step.Apply{Manifests: rewrite(apply.Manifests)}
		}
		each.Warns = ""
		s.Steps = append(s.Steps, each)
	}
	if slices.ContainsFunc(edits, func(edit model.UserEdit) bool { return !rewritten[kube.KeyOf(edit.After)] }) {
		return nil
	}
	s.Steps = append(s.Steps, scenario.Step{Verb: step.Wait{For: wait}})
	return s
}

// withEdit returns a manifest with the content that an edit left, and with what it did to labels and annotations.
func withEdit(manifest *kube.Object, edit model.UserEdit, h *history.History) *kube.Object {
	edited := &kube.Object{Object: vars.MapText(model.Content(edit.After), func(text string) string { return h.Portable(vars.Escape(text)) }).(map[string]any)}
	for _, name := range [...]string{"metadata", "status"} {
		if value, has := manifest.DeepCopy().Object[name]; has {
			edited.Object[name] = value
		}
	}
	edited.SetGroupVersionKind(edit.After.GroupVersionKind())
	edited.SetLabels(withChanges(edited.GetLabels(), edit.Before.GetLabels(), edit.After.GetLabels()))
	edited.SetAnnotations(withChanges(edited.GetAnnotations(), edit.Before.GetAnnotations(), edit.After.GetAnnotations()))
	return edited
}

func withChanges(entries, before, after map[string]string) map[string]string {
	for key := range before {
		if _, stays := after[key]; !stays {
			delete(entries, key)
		}
	}
	for key, value := range after {
		if old, had := before[key]; !had || old != value {
			if entries == nil {
				entries = map[string]string{}
			}
			entries[key] = value
		}
	}
	return entries
}
