package inprocess

import (
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/launch/operator"
)

// reconcileKey is the value that controller-runtime adds to its logger as each reconcile begins. A bubble
// does not tell of its timers, so reconciles are the only wake-ups that can be seen in process.
const reconcileKey = "reconcileID"

// reconcileCounter counts the instants at which reconciles begin.
type reconcileCounter struct {
	mutex  sync.Mutex
	last   time.Time
	counts operator.Wakeups
}

func (c *reconcileCounter) note() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	now := time.Now()
	if pause := now.Sub(c.last); pause > 0 {
		c.last = now
		if c.counts.All++; pause <= operator.RapidSpan {
			c.counts.Rapid++
		}
	}
}

// Wakeups implements operator.Waking.
func (i *instance) Wakeups() operator.Wakeups {
	i.reconciles.mutex.Lock()
	defer i.reconciles.mutex.Unlock()
	return i.reconciles.counts
}
