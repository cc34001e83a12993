package recording

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const (
	// replays is how many runs must agree with the command's for a value to count as repeatable.
	replays = 2
	// prompt is how long after a write its effects may come with no timer at work.
	prompt = 1500 * time.Millisecond
	// defaultWithin is the least that an expectation waits on any backend.
	defaultWithin = 10 * time.Second
)

// draft is one test on its way to being a scenario.
type draft struct {
	portable
	name       string
	unverified bool
	turns      []*turn
	// givenValues holds the texts that the test wrote, and its numbers but for 0 and 1, which are everywhere.
	givenValues map[string]bool

	// matched holds the last match of each object, and hasDeleted says that a step so far is a delete.
	matched    map[kube.Key]map[string]any
	hasDeleted bool
	// unrepeated names what the test saw at rest, and a replay did not.
	unrepeated []string

	// scenario is nil if the test cannot be told as one. Each of the notes continues "the recording of NAME".
	scenario *scenario.Scenario
	notes    []string
}

// turn is a write, and what the test read before its next.
type turn struct {
	steps []scenario.Step
	looks []look
	// began and ended are entries.
	began, ended int
	// patience is how long the write's effects may take, or 0 if they were prompt.
	patience time.Duration
}

// newDraft returns nil for a test that wrote nothing.
func (s *source) newDraft(t test) *draft {
	own := *s
	own.secrets = new(*s.secrets)
	own.secrets.standIns = map[string]string{}
	known := s.Test(t.namespace)
	d := &draft{
		portable: own.newPortable(t), name: cmp.Or(known.Name, "cluster"), unverified: known.Unverified,
		givenValues: map[string]bool{}, matched: map[kube.Key]map[string]any{},
	}
	current := &turn{}
	for _, i := range t.entries {
		current.ended = i
		if s.isRead(i) {
			current.see(s.lookAt(i))
			continue
		}
		// A client asks whether an object exists in order to choose between creating and patching it.
		current.looks = slices.DeleteFunc(current.looks, func(l look) bool { return l.key == s.request(i).Key && s.stateBefore(l.key, l.entry) == nil })
		for _, leaf := range leavesOf(map[string]any{"body": sentData(s.request(i).Body)}) {
			if text := vars.Format(leaf); text != "0" && text != "1" {
				d.givenValues[text] = true
			}
		}
		steps := d.stepsOf(i)
		if retried := len(steps) > 0 && steps[0].Rejected != nil && reflect.DeepEqual(steps, current.steps); len(steps) > 0 && !retried {
			current = &turn{steps: steps, began: i, ended: i}
			d.turns = append(d.turns, current)
		}
	}
	if len(d.turns) == 0 {
		return nil
	}
	for _, each := range d.turns {
		each.patience = s.patience(each, t.namespace)
	}
	return d
}

// see keeps the last look at each thing, in the order of the first.
func (t *turn) see(l look, usable bool) {
	at := slices.IndexFunc(t.looks, func(other look) bool { return other.key == l.key && other.labels.String() == l.labels.String() })
	switch {
	case usable && at < 0:
		t.looks = append(t.looks, l)
	case usable:
		t.looks[at] = l
	}
}

// patience allows for a controller's timers, which in a replay may be further from firing.
func (s *source) patience(t *turn, namespace string) time.Duration {
	entries, took := s.History.Entries, time.Duration(0)
	for _, entry := range entries[t.began:t.ended] {
		if change := entry.Change; change != nil && change.Object.GetNamespace() == namespace && !kube.IsEventOrLock(change.Object) {
			took = entry.At - entries[t.began].At
		}
	}
	if took < prompt {
		return 0
	}
	return (2 * took).Round(time.Second)
}

func (d *draft) newScenario() *scenario.Scenario {
	story := &scenario.Scenario{Name: vars.Escape(d.name), Controllers: d.Controllers, Tags: []string{"recorded"}}
	var remarks []string
	if d.unverified {
		story.Tags, remarks = append(story.Tags, "unverified"), append(remarks, "What the test's own containers would have shown is not in it.")
	}
	if len(d.secrets.standIns) > 0 {
		remarks = append(remarks, "Its Secrets hold stand-ins for their values.")
	}
	story.Description = strings.Join(remarks, " ")
	return story
}

// complete replays the writes, adds the expectations that held, and tries the result.
func (d *draft) complete(ctx context.Context) {
	writes := d.newScenario()
	lastSteps := make([]int, len(d.turns))
	for i, each := range d.turns {
		if writes.Steps = append(writes.Steps, each.steps...); each.patience > 0 {
			writes.Steps = append(writes.Steps, scenario.Step{Verb: step.Wait{For: each.patience}})
		}
		lastSteps[i] = len(writes.Steps) - 1
	}
	writes, err := d.reread(writes)
	if err != nil {
		d.notes = append(d.notes, "was not saved, since it would be no valid scenario: "+err.Error())
		return
	}
	snapshots := make([][]snapshot, len(d.turns))
	var stopped string
	for nth := range int64(replays) {
		result, taken := d.replay(ctx, writes, nth+1)
		for i, last := range lastSteps {
			if one, reached := taken[last]; reached {
				snapshots[i] = append(snapshots[i], one)
			} else {
				stopped = whyNoPass(result)
			}
		}
	}

	story := d.newScenario()
	for i, each := range d.turns {
		story.Steps = append(story.Steps, each.steps...)
		if len(snapshots[i]) == replays {
			story.Steps = append(story.Steps, d.expectations(each, snapshots[i])...)
		}
	}
	if story, err = d.reread(story); err != nil {
		d.notes = append(d.notes, "was not saved, since it would be no valid scenario: "+err.Error())
		return
	}
	d.scenario = story
	if stopped != "" {
		d.notes = append(d.notes, "lacks its later expectations, since a replay stopped: "+stopped)
	} else if result, _ := d.replay(ctx, story, 0); result.Unplayed > 0 || slices.ContainsFunc(result.Findings, failsStep) {
		d.notes = append(d.notes, "does not replay: "+whyNoPass(result))
	}
	if len(d.unrepeated) > 0 {
		d.notes = append(d.notes, "leaves out what a replay did not repeat: "+firstFew(d.unrepeated))
	}
}

func (d *draft) expectations(t *turn, snapshots []snapshot) (steps []scenario.Step) {
	d.hasDeleted = d.hasDeleted || slices.ContainsFunc(t.steps, scenario.Is[step.Delete])
	var verbs []scenario.Verb
	for _, l := range t.looks {
		if l.key.IsEvent() {
			verbs = append(verbs, d.eventExpectations(l, snapshots)...)
		} else {
			verbs = append(verbs, d.expectation(l, t.ended, snapshots))
		}
	}
	for _, verb := range verbs {
		expectation := scenario.Step{Verb: verb}
		if t.patience > defaultWithin {
			expectation.Within = &t.patience
		}
		if expectation.Verb != nil && !slices.ContainsFunc(steps, func(other scenario.Step) bool { return reflect.DeepEqual(other, expectation) }) {
			steps = append(steps, expectation)
		}
	}
	if steps == nil && t.patience > 0 {
		return []scenario.Step{{Verb: step.Wait{For: t.patience}}}
	}
	return steps
}

func failsStep(finding verdict.Finding) bool {
	return finding.IsError() && finding.Check == scenario.CheckExpect
}

func whyNoPass(result verdict.Result) string {
	if at := slices.IndexFunc(result.Findings, verdict.Finding.IsError); at >= 0 {
		return result.Findings[at].Message
	}
	return cmp.Or(result.Reason, "it did not reach its end")
}

func firstFew(all []string) string {
	const shown = 4
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	if len(all) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:shown], ", "), len(all)-shown)
	}
	return strings.Join(all, ", ")
}
