package clock_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/history"
)

func TestTheVirtualClockSkipsWaitsAndKnowsIdleness(t *testing.T) {
	on := clock.New(history.Virtual)
	outcome := on.Run(t.Context(), 24*time.Hour, func(context.Context) {
		if got := time.Now().UTC().Format(time.DateTime); got != "2000-01-02 00:00:00" {
			t.Errorf("it starts at %s", got)
		}
		var done atomic.Bool
		go done.Store(true)
		if on.Idle(); !done.Load() {
			t.Error("Idle returned while a goroutine could run")
		}
	})
	if outcome != (bubble.Outcome{}) {
		t.Errorf("%+v", outcome)
	}
}

func TestTheVirtualClockNamesALeakAndAStall(t *testing.T) {
	leaky := func(context.Context) { go func() { <-make(chan int) }() }
	if outcome := clock.New(history.Virtual).Run(t.Context(), 0, leaky); !strings.Contains(outcome.Leaked, "clock_test") {
		t.Errorf("%+v", outcome)
	}
	outside := make(chan int)
	defer close(outside)
	if outcome := clock.New(history.Virtual).Run(t.Context(), 0, func(context.Context) { <-outside }); !strings.Contains(outcome.Stalled, "clock_test") {
		t.Errorf("%+v", outcome)
	}
}

// The real clock is tried in a bubble too, so that its times are exact.
func TestTimeToRest(t *testing.T) {
	const quiet, trouble = 100 * time.Millisecond, time.Second
	for _, test := range []struct {
		clock   history.Clock
		trouble string
		want    time.Duration
	}{
		{history.Virtual, "none", quiet},
		{history.Virtual, "activity", trouble},
		{history.Virtual, "waiting", trouble},
		{history.Virtual, "computing", quiet},
		{history.Real, "none", quiet},
		{history.Real, "activity", trouble + quiet - clock.Tick},
		{history.Real, "waiting", trouble + quiet - clock.Tick},
		{history.Real, "computing", trouble + quiet - clock.Tick},
		{history.Real, "in flight", trouble + quiet - clock.Tick},
	} {
		synctest.Test(t, func(t *testing.T) {
			on, signs := clock.New(test.clock), clock.Signs{Began: time.Now(), Last: time.Now()}
			is := func(name string) bool { return test.trouble == name && time.Since(signs.Began) < trouble }
			for {
				if is("activity") {
					signs.Last = time.Now()
				}
				signs.Waiting, signs.InFlight, signs.Busy = is("waiting"), is("in flight"), func() bool { return is("computing") }
				rested, again := on.AtRest(signs, quiet)
				if rested {
					break
				}
				time.Sleep(time.Until(again))
			}
			if took := time.Since(signs.Began); took != test.want {
				t.Errorf("%s clock, %s: at rest after %v, not %v", test.clock, test.trouble, took, test.want)
			}
		})
	}
}
