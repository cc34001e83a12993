package bubble

import "sync"

// running holds each Bubble by its ID.
var running sync.Map

// Current returns the caller's bubble, or nil outside any that Run made.
func Current() *Bubble {
	found, _ := running.Load(ID())
	inside, _ := found.(*Bubble)
	return inside
}

// Progress tells the watchdog that a process on this clock is being waited for with reason.
func (b *Bubble) Progress() { b.turns.Add(1) }

// GiveUp says why a process cannot keep this clock, which makes the run worthless. The first
// reason becomes Outcome.Unfit.
func (b *Bubble) GiveUp(reason string) { b.unfit.CompareAndSwap(nil, &reason) }

// Unfit returns the reason that GiveUp was given, if any.
func (b *Bubble) Unfit() string {
	if reason := b.unfit.Load(); reason != nil {
		return *reason
	}
	return ""
}

// Abandoned reports whether Run has returned, so that nobody waits for what goes on inside.
func (b *Bubble) Abandoned() bool { return b.abandoned.Load() }
