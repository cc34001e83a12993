package supervisor

import (
	"context"
	"time"
)

// idleSeconds is how long a process may do nothing before its webhook server is given up.
const idleSeconds = 10

// untilIdle returns a context that ends once busy has been false for idleSeconds in all. A process that
// computes or waits for a processor, as on a loaded machine, therefore gets longer.
func untilIdle(parent context.Context, busy func() bool) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(parent)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer cancel()
		for idle := 0; idle < idleSeconds; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
			if !busy() {
				idle++
			}
		}
	}()
	return ctx, func() {
		cancel()
		<-stopped
	}
}
