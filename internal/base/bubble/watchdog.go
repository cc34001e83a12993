package bubble

import (
	"slices"
	"time"
)

const (
	watchInterval = 100 * time.Millisecond
	// A wait counts as a stall after this many looks when the whole process is idle, and after
	// patientLooks when it is not: the holder of a shared lock may only be short of a processor.
	idleLooks    = 3
	patientLooks = 10
	busyStride   = 10
	// spinningTicks is for how many intervals a goroutine may compute without ever waiting.
	spinningTicks = 300
	// spinningTime is how much processor time the process must have had meanwhile.
	spinningTime = 15 * time.Second
)

// watch waits for the bubble's end, or for proof that its clock cannot move.
func (b *Bubble) watch(ended <-chan Outcome) Outcome {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var turns uint64
	var still, blocked int
	turned := processorTime()
	for {
		select {
		case outcome := <-ended:
			return outcome
		case <-ticker.C:
		}
		if now := b.turns.Load(); now != turns {
			turns, still, blocked, turned = now, 0, 0, processorTime()
			continue
		}
		// A snapshot stops the world, so a process that is working is looked at less often.
		if still++; OthersAtWork() && still%busyStride != 0 {
			continue
		}
		all := snapshot()
		inside := b.goroutines(all)
		if active := filter(inside, goroutine.active); len(active) > 0 {
			if blocked = 0; neverWaits(active, still, processorTime()-turned) {
				return Outcome{Stalled: describe(active)}
			}
			continue
		}
		stuck := filter(inside, func(g goroutine) bool { return !g.durable() })
		if len(stuck) == 0 {
			continue
		}
		blocked++
		// The first goroutine of a snapshot is the watchdog itself.
		if idle := !slices.ContainsFunc(all[1:], goroutine.computing); (idle && blocked >= idleLooks) || blocked >= patientLooks {
			return Outcome{Stalled: describe(stuck)}
		}
	}
}

// neverWaits tells goroutines that spin, or sit in a system call, from those that a busy machine starves.
func neverWaits(active []goroutine, ticks int, used time.Duration) bool {
	return ticks >= spinningTicks && (used >= spinningTime || !slices.ContainsFunc(active, goroutine.computing))
}

func (b *Bubble) goroutines(all []goroutine) []goroutine {
	id := b.id.Load()
	return filter(all, func(g goroutine) bool { return id != nil && g.bubble == *id })
}

func filter(all []goroutine, keep func(goroutine) bool) []goroutine {
	return slices.DeleteFunc(slices.Clone(all), func(g goroutine) bool { return !keep(g) })
}
