package engine

import (
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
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
func (j *judgement) baseline() (*check.Baseline, error) {
	s, places := withoutFaults(j.job.Scenario)
	encoded, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(encoded)
	slot := j.engine.baselines.slot(key)
	s.Name, s.At = j.job.Scenario.Name, j.job.Scenario.At
	slot.once.Do(func() { slot.baseline, slot.err = j.learn(s) })
	if slot.err != nil {
		j.engine.baselines.known.Remove(key)
		return nil, slot.err
	}
	if slot.baseline == nil {
		return nil, nil
	}
	return slot.baseline.Renumbered(places), nil
}

// withoutFaults keeps of a scenario only what decides its fault-free runs. It also returns where each
// step stands in those; a fault stands with the last step that acted.
func withoutFaults(s *scenario.Scenario) (plain *scenario.Scenario, places map[int]int) {
	plain, places = new(*s), map[int]int{}
	plain.Name, plain.Description, plain.At, plain.Tags, plain.Checks, plain.Seed, plain.Steps = "", "", scenario.Position{}, nil, nil, nil, nil
	acted := history.BeforeSteps
	for i, each := range s.Steps {
		if scenario.Is[step.Fault](each) {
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

// offsets differ in every unit of a date and a time.
var offsets = []time.Duration{0, 400*24*time.Hour + 7*time.Hour + 13*time.Minute + 29*time.Second, 900*24*time.Hour + 1234567*time.Millisecond}

func (j *judgement) learn(s *scenario.Scenario) (*check.Baseline, error) {
	runs := make([]run.Result, len(offsets))
	var group sync.WaitGroup
	for i, offset := range offsets {
		config := j.configure(s, run.Baseline)
		config.Seed, config.Offset = int64(1000+i), offset
		if j.sideBySide() {
			group.Go(func() { runs[i] = j.play(config) })
		} else {
			runs[i] = j.play(config)
		}
	}
	group.Wait()
	var histories []*history.History
	for _, played := range runs {
		if played.Err != nil {
			return nil, played.Err
		}
		if played.AllStepsPlayed {
			histories = append(histories, played.History)
		}
	}
	if len(histories) < 2 {
		return nil, nil
	}
	return check.NewBaseline(histories...), nil
}
