package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// baselines keeps what fault-free runs showed, since the plans of one scenario differ only in their
// faults.
type baselines struct {
	mutex sync.Mutex
	known *lru.Cache
}

// learnt is what the fault-free runs of a scenario showed.
type learnt struct {
	// baseline is nil if the scenario fails without its faults.
	baseline *check.Baseline
	// disagreement holds the warning that they did not all go alike.
	disagreement []verdict.Finding
}

type baselineSlot struct {
	once sync.Once
	learnt
	// direct is set instead, in the slot of one run for the check converges.
	direct *history.History
	err    error
}

func newBaselines() *baselines { return &baselines{known: lru.New(64)} }

func (b *baselines) slot(key [sha256.Size]byte) *baselineSlot {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if slot, found := b.known.Get(key); found {
		return slot.(*baselineSlot)
	}
	slot := &baselineSlot{}
	b.known.Add(key, slot)
	return slot
}

// keyOf names what is learnt about an encoded scenario. A previous release may keep the runs that upgrade from the
// clock that the others have.
func (j *judgement) keyOf(encoded []byte, what string) [sha256.Size]byte {
	return sha256.Sum256(fmt.Append(slices.Clip(encoded), what, j.controllers.bestClock(j.job.Clock).Name(), j.job.NoShortcuts))
}

// baseline returns how the scenario goes with no fault. labelled holds the rival's writes to allow for.
func (j *judgement) baseline(labelled ...rivalWrite) (learnt, error) {
	s, places := withoutFaults(j.job.Scenario)
	variants := append(unseenVariants(j.job.Scenario, s, places), labelledVariants(s, places, labelled)...)
	encoded, err := json.Marshal(append([]variant{{Scenario: s}}, variants...))
	if err != nil {
		return learnt{}, err
	}
	key := j.keyOf(encoded, "baseline")
	slot := j.engine.baselines.slot(key)
	slot.once.Do(func() { slot.learnt, slot.err = j.learn(s, variants) })
	if slot.err != nil {
		j.engine.baselines.known.Remove(key)
	}
	if slot.baseline == nil {
		return slot.learnt, slot.err
	}
	return learnt{slot.baseline.Renumbered(places), slices.Clone(slot.disagreement)}, nil
}

// withoutFaults keeps of a scenario only what decides its fault-free runs. It also returns where each
// step stands in those; one that is left out stands with the last step that acted.
func withoutFaults(s *scenario.Scenario) (plain *scenario.Scenario, places map[int]int) {
	plain, places = new(*s), map[int]int{}
	plain.Name, plain.Description, plain.At, plain.Tags, plain.Checks, plain.Seed, plain.Steps = "", "", scenario.Position{}, nil, nil, nil, nil
	acted, skips := history.BeforeSteps, skipsInFreshInstall(s)
	for i, each := range s.Steps {
		if scenario.Is[step.Fault](each) || skips(i) {
			places[i] = acted
			continue
		}
		if places[i] = len(plain.Steps); each.Acts() {
			acted = places[i]
		}
		plain.Steps = append(plain.Steps, each)
	}
	return plain, places
}

// isFaultFree reports whether a scenario should go the same way in every run: it has no fault, no restore, no
// upgrade and no steps that race.
func isFaultFree(s *scenario.Scenario) bool {
	return !step.Races(s) && !slices.ContainsFunc(s.Steps, func(each scenario.Step) bool {
		return scenario.Is[step.Fault](each) || each.Verb.Traits().Restores || each.Upgrades()
	})
}

// offsets differ in every unit of a date and a time.
var offsets = []time.Duration{0, 400*24*time.Hour + 7*time.Hour + 13*time.Minute + 29*time.Second, 900*24*time.Hour + 1234567*time.Millisecond}

const firstFaultFreeSeed = 1000

func (j *judgement) learn(s *scenario.Scenario, variants []variant) (found learnt, err error) {
	runs, err := j.playFaultFree(firstFaultFreeSeed, s, s, s)
	if err != nil {
		return found, err
	}
	var odd *run.Result
	total := len(runs)
	if !step.Races(s) && !agree(runs) {
		more, err := j.playFaultFree(firstFaultFreeSeed+int64(len(runs)), slices.Repeat([]*scenario.Scenario{s}, 2*len(offsets))...)
		if err != nil {
			return found, err
		}
		total += len(more)
		runs, odd = majority(append(runs, more...))
	}
	histories := completed(runs)
	if len(histories) < 2 {
		return found, nil
	}
	if odd != nil {
		found.disagreement = disagreement(check.NewBaseline(histories...), *odd, total-len(runs), total)
	}
	for i, v := range variants {
		// A variant that cannot be played, as when a webhook refuses the label, has nothing to teach.
		played, err := j.playFaultFree(int64(2*firstFaultFreeSeed+i), v.Scenario)
		if j.ctx.Err() != nil {
			return found, cmp.Or(err, context.Cause(j.ctx))
		}
		for _, h := range completed(played) {
			histories = append(histories, v.renumber(h))
		}
	}
	found.baseline = check.NewBaseline(histories...)
	return found, nil
}

// playFaultFree plays each scenario with a seed of its own, and takes the offsets in turn.
func (j *judgement) playFaultFree(firstSeed int64, scenarios ...*scenario.Scenario) ([]run.Result, error) {
	runs := make([]run.Result, len(scenarios))
	var group sync.WaitGroup
	for i, s := range scenarios {
		named := *s
		named.Name, named.At = j.job.Scenario.Name, j.job.Scenario.At
		config := j.configure(&named, run.Baseline)
		config.Seed, config.Offset = firstSeed+int64(i), offsets[i%len(offsets)]
		if j.sideBySide() {
			group.Go(func() { runs[i] = j.play(config) })
		} else {
			runs[i] = j.play(config)
		}
	}
	group.Wait()
	for _, played := range runs {
		if played.Err != nil {
			return nil, played.Err
		}
	}
	return runs, nil
}

func completed(runs []run.Result) (histories []*history.History) {
	for _, played := range runs {
		if played.AllStepsPlayed {
			histories = append(histories, played.History)
		}
	}
	return histories
}
