package supervisor

import (
	"fmt"
	"time"

	"github.com/rehearse/rehearse/internal/history"
)

// replicas returns the instances that run, with the leader first.
func (c *Controller) replicas() (all []*instance) {
	for _, each := range [...]*instance{c.current.Load(), c.standby} {
		if each != nil {
			all = append(all, each)
		}
	}
	return all
}

// awaitsElection reports whether a controller's first replica may yet come to hold a Lease.
func (s *Supervisor) awaitsElection(c *Controller) bool {
	leader := c.current.Load()
	return c.Replicas > 1 && c.starting() && c.standby == nil && !leader.connection.Election().Holds && time.Since(leader.launched) < 4*s.Timing.FirstList
}

const (
	noElection = "controller %q has 2 replicas and no leader election: the first has taken no Lease, so both would reconcile. " +
		"Turn its leader election on, as with --leader-elect in `args`, or leave `replicas` out"
	notElected     = "the first replica of controller %q asked about a Lease and never came to hold it; its requests and its log should tell why"
	sharedIdentity = "both replicas of controller %q hold its Lease, since they campaign under one name. " +
		"Give each its own, as with POD_NAME: manager-${REPLICA} in `env`"
)

// addStandby is called at rest. The second replica starts only once the first leads, so that every run has the
// same leader, and again whenever a failover has ended one of them.
func (s *Supervisor) addStandby(c *Controller) (err error) {
	leader := c.current.Load()
	switch {
	case c.Replicas < 2 || leader == nil || c.failover != nil:
	case c.standby == nil && !leader.connection.Election().Holds && !s.FaultFired():
		if leader.connection.Election().Campaigned {
			return fmt.Errorf(notElected, c.Name)
		}
		return fmt.Errorf(noElection, c.Name)
	case c.standby == nil:
		c.standby, err = s.launch(c, leader.replica%2+1, history.Standby)
	case c.standby.connection.Election().SharesIdentity:
		return fmt.Errorf(sharedIdentity, c.Name)
	default:
		c.standby.rested = true
		c.standby.connection.StandBy()
	}
	return err
}

// isLeaving reports whether a replica has cause to think that it no longer leads. However it then ends, by an
// error or a panic, it does right.
func (i *instance) isLeaving() bool {
	election := i.connection.Election()
	return election.Lost || election.Paused || election.Killed
}

// isFailingOver reports whether the end of a replica is left to a failover.
func (c *Controller) isFailingOver(replica *instance) bool {
	return replica.isLeaving() && c.standby != nil && (replica == c.standby || c.standby.connection.Election().TookOver)
}

// endFormerLeader ends the replica that does not lead, and leaves the other running.
func (s *Supervisor) endFormerLeader(c *Controller) {
	ended := c.standby
	c.standby = nil
	s.end(c, ended)
	ended.mark(history.LeaderEnded, "")
	s.Recorder.NoteInput()
}

func (i *instance) mark(kind history.MarkKind, text string) {
	i.connection.Record(history.Entry{Mark: &history.Mark{Kind: kind, Text: text}})
}
