package bridge

import (
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/launch/operator"
)

func TestRenewalsArePutOffOnlyInALongCalmWithNoRival(t *testing.T) {
	at := func(offset time.Duration) time.Time { return time.Unix(1e9, 0).Add(offset) }
	alone := func(until time.Duration) operator.Wait {
		return operator.Wait{Since: at(0), Until: at(until), Alone: true}
	}
	const day, onTime = 24 * time.Hour, 2 * time.Second
	for name, c := range map[string]struct {
		plan      plan
		now, want time.Duration
	}{
		"no wait":                  {plan{}, time.Hour, onTime},
		"short calm":               {plan{wait: alone(day)}, 50 * time.Second, onTime},
		"long calm":                {plan{wait: alone(day)}, 8 * time.Hour, time.Hour},
		"near the end":             {plan{wait: alone(8*time.Hour + time.Minute)}, 8 * time.Hour, 30 * time.Second},
		"after the end":            {plan{wait: alone(time.Hour)}, 8 * time.Hour, onTime},
		"a rival":                  {plan{wait: operator.Wait{Since: at(0), Until: at(day)}, shortcuts: true}, 8 * time.Hour, onTime},
		"shortcuts at first":       {plan{wait: alone(day), shortcuts: true}, 8 * time.Second, onTime},
		"shortcuts later":          {plan{wait: alone(day), shortcuts: true}, 50 * time.Second, 50 * time.Second},
		"shortcuts with a standby": {plan{wait: operator.Wait{Since: at(0), Until: at(day), Alone: true, HasStandby: true}, shortcuts: true}, 50 * time.Second, onTime},
	} {
		p, now := c.plan, at(c.now).UnixNano()
		p.note(step{Now: now}, report{Exact: never, Rapid: never, Tick: never, LatestTick: never, Renewal: now + 2e9}, true)
		next := p.next()
		if got := time.Duration(next - now); got != c.want || p.stepAt(next).HoldRenewals != 0 {
			t.Errorf("%s: the next is after %v, want %v; %+v", name, got, c.want, p.stepAt(next))
		}
		if held := p.stepAt(next-1).HoldRenewals == 1; held != (c.want > onTime) {
			t.Errorf("%s: held just before it: %t", name, held)
		}
	}
}
