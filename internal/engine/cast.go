package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kinds"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/operator"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/suggest"
)

// cast is a set of controllers that run side by side, and what their runs share.
type cast struct {
	operators []*operator.Operator
	crds      []*apiextensionsv1.CustomResourceDefinition
	kinds     *kinds.Kinds
	mocks     map[string]mock.Definition
	inProcess bool

	mutex sync.Mutex
	// clock is the most controlled clock that has not stalled, and stall why a better one did.
	clock history.Clock
	stall string
}

func (e *Engine) castOf(story *scenario.Scenario) (*cast, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	key := strings.Join(story.Controllers, "\x00")
	if known := e.casts[key]; known != nil {
		return known, nil
	}
	c := &cast{mocks: map[string]mock.Definition{}, inProcess: true, clock: history.Real}
	for _, name := range story.Controllers {
		member := e.config.Operators[name]
		if member == nil {
			hint := suggest.Hint(name, slices.Collect(maps.Keys(e.config.Operators)))
			return nil, &badInput{story.At, fmt.Errorf("unknown controller %q%s", name, hint)}
		}
		c.operators = append(c.operators, member)
		c.inProcess = c.inProcess && member.Launcher.InProcess()
		maps.Copy(c.mocks, member.Mocks)
		for _, crd := range member.CRDs {
			if !slices.ContainsFunc(c.crds, func(other *apiextensionsv1.CustomResourceDefinition) bool { return other.Name == crd.Name }) {
				c.crds = append(c.crds, crd)
			}
		}
	}
	c.kinds = kinds.New(c.crds)
	if c.inProcess && e.config.Backend.Traits().InMemory {
		c.clock = history.Virtual
	}
	e.casts[key] = c
	return c, nil
}

// clocks lists the clocks in the order in which they are tried.
var clocks = []history.Clock{history.Virtual, history.Unscheduled, history.Real}

// bestClock returns the clock to try, which is no better than limit, and why it is not the best.
func (c *cast) bestClock(limit history.Clock) (clock history.Clock, stall string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return clocks[max(slices.Index(clocks, c.clock), slices.Index(clocks, limit))], c.stall
}

// stalled remembers that a clock does not work for these controllers.
func (c *cast) stalled(clock history.Clock, goroutine string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if next := slices.Index(clocks, clock) + 1; next > slices.Index(clocks, c.clock) {
		c.clock, c.stall = clocks[next], goroutine
	}
}
