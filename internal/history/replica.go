package history

// Standing is a replica's place in its controller's leader election.
type Standing int

// The standings. A controller with one replica is always Leading.
const (
	Leading Standing = iota
	// Standby has not led since it started.
	Standby
	// Deposed has lost its Lease, and has not yet had the time to find that out.
	Deposed
	// FormerLeader has had that time.
	FormerLeader
)

// StandsBy reports whether a replica has no business working.
func (s Standing) StandsBy() bool { return s == Standby || s == FormerLeader }

// The marks of a controller with two replicas. Their entries have Replica.
const (
	StandbyStarted MarkKind = "standby"
	// TookOver says that a replica has written a Lease that the other held.
	TookOver MarkKind = "took-over"
	// NoTakeover says that the wait for that was given up. Text says how long it was.
	NoTakeover MarkKind = "no-takeover"
	Resumed    MarkKind = "resumed"
	// LeaderEnded says that a leader was killed, or exited after it had lost its Lease. The other replica goes on.
	LeaderEnded MarkKind = "leader-ended"
)
