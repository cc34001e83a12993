package engine

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// controllerSet is the controllers of a scenario, with what earlier runs have shown of their clocks.
type controllerSet struct {
	run.Controllers

	mutex sync.Mutex
	// clock is the most controlled clock that has not stalled, and stalledOn what a better one stalled on.
	clock     history.Clock
	stalledOn string
}

// controllersOf returns the set of a scenario whose runs may start the named controllers on their previous release.
func (e *Engine) controllersOf(s *scenario.Scenario, onPrevious []string) (*controllerSet, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	key := fmt.Sprintf("%q %q", s.Controllers, onPrevious)
	if known := e.sets[key]; known != nil {
		return known, nil
	}
	c := &controllerSet{Controllers: run.Controllers{Mocks: map[string]mock.Definition{}, InProcess: true}, clock: history.Real}
	var releases []*operator.Operator
	for _, name := range s.Controllers {
		op := e.config.Operators[name]
		if op == nil {
			hint := suggest.Hint(name, slices.Collect(maps.Keys(e.config.Operators)))
			return nil, &run.BadInput{At: s.At, Err: fmt.Errorf("unknown controller %q%s", name, hint)}
		}
		c.Operators = append(c.Operators, op)
		c.InProcess = c.InProcess && op.Launcher.InProcess()
		maps.Copy(c.Mocks, op.Mocks)
		c.CRDs = operator.AddCRDs(c.CRDs, op.CRDs)
		if releases = append(releases, op); slices.Contains(onPrevious, op.Name) {
			releases = append(releases, op.Previous)
		}
	}
	c.Kinds = kinds.New(c.CRDs)
	if e.config.Backend.Traits().InMemory {
		c.clock, c.stalledOn = firstClock(releases)
	}
	e.sets[key] = c
	return c, nil
}

// firstClock returns the best clock that all the controllers can keep on an in-memory backend, and why that
// is not the one that the user asked for.
func firstClock(operators []*operator.Operator) (name history.Clock, stall string) {
	name = history.Virtual
	for _, op := range operators {
		switch can, whyNot := operator.VirtualClock(op.Launcher); {
		case can:
		case whyNot == "":
			return history.Real, ""
		default:
			name, stall = history.Real, fmt.Sprintf("controller %q, which %s", op.Name, whyNot)
		}
	}
	return name, stall
}

// bestClock returns the clock to try, which is no better than limit.
func (c *controllerSet) bestClock(limit history.Clock) clock.Clock {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return clock.New(clock.Names[max(slices.Index(clock.Names, c.clock), slices.Index(clock.Names, limit))])
}

// stall says why the clock is not the best, or is empty.
func (c *controllerSet) stall() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.stalledOn
}

// noteStall remembers that a clock does not work for these controllers.
func (c *controllerSet) noteStall(name history.Clock, goroutine string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if next := slices.Index(clock.Names, name) + 1; next > slices.Index(clock.Names, c.clock) {
		c.clock, c.stalledOn = clock.Names[next], goroutine
	}
}
