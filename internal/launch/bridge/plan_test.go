package bridge

import (
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/launch/operator"
)

func TestRenewalsArePutOffOnlyInALongCalmWithNoRival(t *testing.T) {
	at := func(offset time.Duration) time.Time { return time.Unix(1e9, 0).Add(offset) }
	for name, c := range map[string]struct {
		wait      operator.Wait
		now, want time.Duration
	}{
		"no wait":       {operator.Wait{}, time.Hour, 2 * time.Second},
		"short calm":    {operator.Wait{Since: at(0), Until: at(24 * time.Hour), Alone: true}, 50 * time.Second, 2 * time.Second},
		"long calm":     {operator.Wait{Since: at(0), Until: at(24 * time.Hour), Alone: true}, 8 * time.Hour, time.Hour},
		"near the end":  {operator.Wait{Since: at(0), Until: at(8*time.Hour + time.Minute), Alone: true}, 8 * time.Hour, 30 * time.Second},
		"after the end": {operator.Wait{Since: at(0), Until: at(time.Hour), Alone: true}, 8 * time.Hour, 2 * time.Second},
		"a rival":       {operator.Wait{Since: at(0), Until: at(24 * time.Hour)}, 8 * time.Hour, 2 * time.Second},
	} {
		p, now := plan{wait: c.wait}, at(c.now).UnixNano()
		p.note(step{Now: now}, report{Exact: never, Rapid: never, Tick: never, LatestTick: never, Renewal: now + 2e9}, true)
		next := p.next()
		if got := time.Duration(next - now); got != c.want || p.stepAt(next).HoldRenewals != 0 {
			t.Errorf("%s: the next is after %v, want %v; %+v", name, got, c.want, p.stepAt(next))
		}
		if held := p.stepAt(next-1).HoldRenewals == 1; held != (c.want > 2*time.Second) {
			t.Errorf("%s: held just before it: %t", name, held)
		}
	}
}
