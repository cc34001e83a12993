package supervisor

import (
	"cmp"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// failover is a change of leader under way. From its start the new leader is Controller.current, and the old one,
// while it runs, Controller.standby.
type failover struct {
	// lease is how long a renewal lasts.
	lease                    time.Duration
	began, tookOver, resumed time.Time
}

const (
	usualLease = 15 * time.Second
	// leasesToTakeOver allows for the polls before and after a Lease expires, each of which client-go may put
	// off by nearly twice its duration.
	leasesToTakeOver = 5
	// longestCatchUp bounds the wait for a new leader to rest before the old one is resumed.
	longestCatchUp = time.Minute
)

// FailingOver reports whether some controller is changing its leader. A run is not at rest meanwhile.
func (s *Supervisor) FailingOver() bool {
	return slices.ContainsFunc(s.Controllers, func(c *Controller) bool { return c.failover != nil })
}

// AdvanceFailovers takes a change of leader one stage on, and reports whether it did.
func (s *Supervisor) AdvanceFailovers() (advanced bool, err error) {
	for _, c := range s.Controllers {
		switch {
		case c.Replicas < 2 || !c.Running():
		case c.standby != nil && c.standby.isDone() && c.standby.isLeaving():
			s.endFormerLeader(c)
			advanced = true
		case c.failover == nil:
			advanced, err = s.beginFailover(c)
		case c.failover.tookOver.IsZero():
			advanced, err = s.awaitTakeover(c)
		default:
			advanced = s.finishFailover(c)
		}
		if advanced || err != nil {
			s.Recorder.NoteInput()
			return true, err
		}
	}
	return false, nil
}

func (s *Supervisor) beginFailover(c *Controller) (began bool, err error) {
	old := c.current.Load()
	election := old.connection.Election()
	struck := election.Killed || election.Paused
	switch {
	case struck && c.standby == nil:
		return true, s.Restart(history.Crashed, c)
	// A leader can also lose its Lease with no fault, as on a machine that starves it.
	case !struck && (c.standby == nil || !election.Lost || !c.standby.connection.Election().TookOver):
		return false, nil
	}
	c.failover = &failover{lease: s.leaseOf(old), began: time.Now()}
	c.current.Store(c.standby)
	if c.standby = old; election.Killed {
		s.endFormerLeader(c)
	} else if election.Paused {
		old.pause(true)
	} else {
		c.failover.resumed = time.Now()
	}
	return true, nil
}

func (s *Supervisor) leaseOf(leader *instance) (longest time.Duration) {
	for _, key := range leader.connection.Leases() {
		_, length := kube.Term(s.Recorder.Object(key))
		longest = max(longest, length)
	}
	return cmp.Or(longest, usualLease)
}

func (s *Supervisor) awaitTakeover(c *Controller) (over bool, err error) {
	leader, patience := c.current.Load(), leasesToTakeOver*c.failover.lease
	switch {
	case leader.connection.Election().TookOver:
		// It is only now that most controllers fill their caches.
		c.failover.tookOver, leader.contacted, leader.rested = time.Now(), time.Now(), false
		return true, nil
	case time.Since(c.failover.began) < patience:
		return false, nil
	}
	leader.mark(history.NoTakeover, patience.String())
	return true, s.Restart(history.Crashed, c)
}

// finishFailover resumes a paused leader once its successor has done the work. It then has as long as a Lease
// lasts to find that it has lost it: client-go's deadline for a renewal must be shorter than that.
func (s *Supervisor) finishFailover(c *Controller) (advanced bool) {
	switch f := c.failover; {
	case c.standby == nil:
	case f.resumed.IsZero():
		if !s.hasCaughtUp(c) {
			return false
		}
		f.resumed = time.Now()
		c.standby.mark(history.Resumed, "")
		c.standby.pause(false)
		c.standby.connection.Resume()
		return true
	case time.Since(f.resumed) < f.lease:
		return false
	default:
		c.standby.connection.StandBy()
	}
	c.failover = nil
	return true
}

func (s *Supervisor) hasCaughtUp(c *Controller) bool {
	quiet := time.Since(s.Recorder.Activity().Last) >= s.Timing.StartQuiet
	return quiet && (bubble.ID() != "" || !c.current.Load().Busy()) || time.Since(c.failover.tookOver) >= longestCatchUp
}

// EndOverlap kills a resumed leader that has yet to find that it is deposed, and reports whether there was one. Two
// correct leaders may undo each other's writes until then, and on the virtual clock that moment would never come.
func (s *Supervisor) EndOverlap() (some bool) {
	for _, c := range s.Controllers {
		if c.failover != nil && !c.failover.resumed.IsZero() && c.standby != nil {
			s.endFormerLeader(c)
			s.Recorder.EndBurst()
			some = true
		}
	}
	return some
}

// pause stops a process. A Go function cannot be stopped, and is only cut off by the tap.
func (i *instance) pause(paused bool) {
	if process, can := i.Instance.(operator.Pausable); can {
		process.Pause(paused)
	}
}
