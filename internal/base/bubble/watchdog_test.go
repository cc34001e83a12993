package bubble

import (
	"testing"
	"time"
)

func TestAStarvedGoroutineIsNoStall(t *testing.T) {
	for _, test := range []struct {
		state string
		ticks int
		used  time.Duration
		want  bool
	}{
		{"runnable", spinningTicks, 30 * time.Second, true},
		{"runnable", 10 * spinningTicks, 3 * time.Second, false},
		{"running", spinningTicks - 1, time.Minute, false},
		{"syscall", spinningTicks, 0, true},
	} {
		if got := neverWaits([]goroutine{{state: test.state}}, test.ticks, test.used); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestProcessorTimeGrowsWithWork(t *testing.T) {
	before := processorTime()
	for deadline := time.Now().Add(time.Minute); processorTime() <= before; {
		if time.Now().After(deadline) {
			t.Fatalf("it stays at %v", before)
		}
	}
}
