package engine

import (
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
)

// baselines keeps what fault-free runs showed, since the plans of one scenario differ only in their
// faults.
type baselines struct {
	mutex sync.Mutex
	known *lru.Cache
}

type learnt struct {
	once     sync.Once
	baseline *check.Baseline
	err      error
}

func newBaselines() *baselines { return &baselines{known: lru.New(64)} }

func (b *baselines) slot(key [sha256.Size]byte) *learnt {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if slot, found := b.known.Get(key); found {
		return slot.(*learnt)
	}
	slot := &learnt{}
	b.known.Add(key, slot)
	return slot
}

// baseline returns how the scenario goes with no fault, or nil if it then fails.
func (t *trial) baseline() (*check.Baseline, error) {
	story, places := faultless(t.job.Scenario)
	encoded, err := json.Marshal(story)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(encoded)
	slot := t.engine.baselines.slot(key)
	story.Name, story.At = t.job.Scenario.Name, t.job.Scenario.At
	slot.once.Do(func() { slot.baseline, slot.err = t.learn(story) })
	if slot.err != nil {
		t.engine.baselines.known.Remove(key)
		return nil, slot.err
	}
	if slot.baseline == nil {
		return nil, nil
	}
	return slot.baseline.Renumbered(places), nil
}

// faultless keeps of a scenario only what decides its fault-free runs. It also returns where each
// step stands in those; a fault stands with the last step that acted.
func faultless(story *scenario.Scenario) (plain *scenario.Scenario, places map[int]int) {
	plain, places = new(*story), map[int]int{}
	plain.Name, plain.Description, plain.At, plain.Tags, plain.Checks, plain.Seed, plain.Steps = "", "", scenario.Position{}, nil, nil, nil, nil
	acted := history.BeforeSteps
	for i, step := range story.Steps {
		if step.Fault != nil {
			places[i] = acted
			continue
		}
		if places[i] = len(plain.Steps); step.Acts() {
			acted = places[i]
		}
		plain.Steps = append(plain.Steps, step)
	}
	return plain, places
}

// lateStarts differ in every unit of a date and a time.
var lateStarts = []time.Duration{0, 400*24*time.Hour + 7*time.Hour + 13*time.Minute + 29*time.Second, 900*24*time.Hour + 1234567*time.Millisecond}

func (t *trial) learn(story *scenario.Scenario) (*check.Baseline, error) {
	runs := make([]played, len(lateStarts))
	clock, _ := t.cast.bestClock(t.job.Clock)
	var group sync.WaitGroup
	for i, lateBy := range lateStarts {
		play := func() {
			runs[i] = t.play(pass{scenario: story, seed: int64(1000 + i), purpose: learning, lateBy: lateBy})
		}
		if clock == history.Real && t.engine.config.Backend.Traits().Isolated {
			group.Go(play)
		} else {
			play()
		}
	}
	group.Wait()
	var histories []*history.History
	for _, run := range runs {
		if run.err != nil {
			return nil, run.err
		}
		if run.finished {
			histories = append(histories, run.history)
		}
	}
	if len(histories) < 2 {
		return nil, nil
	}
	return check.NewBaseline(histories...), nil
}
