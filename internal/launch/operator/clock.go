package operator

import "time"

// Clockable is a Launcher of processes that may be able to keep a bubble's time. Launched inside a
// bubble they do, and their instances are Clocked.
type Clockable interface {
	// VirtualClock is asked after Prepare. When the answer is no although the user asked for that
	// clock, whyNot is the end of a sentence about the controller.
	VirtualClock() (can bool, whyNot string)
}

// VirtualClock reports whether a prepared launcher's controller can keep a bubble's time.
func VirtualClock(launcher Launcher) (can bool, whyNot string) {
	if clockable, is := launcher.(Clockable); is {
		return clockable.VirtualClock()
	}
	return launcher.InProcess(), ""
}

// Clocked is an Instance that is a process on the virtual clock.
type Clocked interface {
	// Await is called before time passes. Without it, every tick is on time, and costs a round trip.
	Await(Wait)
	Waking
}

// Waking is an Instance that can tell how often it wakes on the virtual clock.
type Waking interface {
	// Wakeups counts from the start of this instance.
	Wakeups() Wakeups
}

// RapidSpan is the longest sleep that counts as rapid.
const RapidSpan = 100 * time.Millisecond

// Wait is a stretch of time in which the scenario does nothing.
type Wait struct {
	// Since is when something new last happened, and Until when the wait ends at the latest.
	Since, Until time.Time
	// Alone says that no other controller could take a lease that is renewed late.
	Alone bool
	// Standby says that it waits for the lease of a leader that is Alone, and so must not look while that is late.
	Standby bool
	// HasStandby says that it is such a leader.
	HasStandby bool
}

// Wakeups counts the timers that fired in a process, and the repeats that were dropped to save time.
type Wakeups struct {
	All int64
	// Rapid counts those that were set for RapidSpan or less. Libraries' own tickers are slower.
	Rapid int64
}
