// Package bubble runs a function on the virtual clock of testing/synctest, under a watchdog that
// keeps real time.
package bubble

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// Bubble is the virtual clock, as seen from inside.
type Bubble struct {
	id    atomic.Pointer[string]
	turns atomic.Uint64

	unfit     atomic.Pointer[string]
	abandoned atomic.Bool
}

// Wait returns once every other goroutine in the bubble is waiting for something inside it.
func (b *Bubble) Wait() {
	synctest.Wait()
	b.turns.Add(1)
}

// Outcome says what went wrong with a bubble, if anything. Either way its goroutines live on.
type Outcome struct {
	// Stalled names the goroutine that kept the clock from moving. The function has not returned.
	Stalled string
	// Leaked names the goroutines that were left when the function returned.
	Leaked string
	// Unfit says why a process could not keep this clock. It leaves no goroutine behind.
	Unfit string
}

// Run calls body in a new bubble, and returns when it has returned or the clock has stalled.
func Run(body func(*Bubble)) Outcome {
	bubble := &Bubble{}
	ended := make(chan Outcome, 1)
	go func() {
		var outcome Outcome
		defer func() {
			if value := recover(); value != nil {
				if !strings.HasPrefix(fmt.Sprint(value), "deadlock: ") {
					panic(value)
				}
				if left := describe(bubble.goroutines(snapshot())); strings.Contains(fmt.Sprint(value), "has exited") {
					outcome.Leaked = left
				} else {
					outcome.Stalled = left
				}
			}
			ended <- outcome
		}()
		// synctest wants a test only to report to, and the command has none.
		synctest.Test(new(testing.T), func(*testing.T) {
			bubble.id.Store(new(ID()))
			running.Store(ID(), bubble)
			body(bubble)
		})
	}()
	outcome := bubble.watch(ended)
	bubble.abandoned.Store(true)
	// A stalled bubble stays known, as a process that it starts must not get the real clock.
	if outcome.Stalled == "" {
		running.Delete(*bubble.id.Load())
	}
	outcome.Unfit = bubble.Unfit()
	return outcome
}
