package tap

import (
	"context"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// Election is what the tap has seen of one replica's part in a leader election.
type Election struct {
	// Campaigned says that it has asked about a lock, and Holds that it was the last to write one.
	Campaigned, Holds bool
	// TookOver and Lost say which way a lock last passed between it and the other replica.
	TookOver, Lost bool
	// SharesIdentity says that it renewed the other replica's lock, under the same holder's name.
	SharesIdentity bool
	// Killed and Paused are the doing of faults.
	Killed, Paused bool
}

// replica is the part of a Connection that is about leader election. The tap's mutex guards it.
type replica struct {
	// number is 0 for a controller's only instance.
	number   int
	election Election
	// ready says that it could take over.
	ready bool
	// resumed is closed at the end of a pause.
	resumed chan struct{}
}

// lockOf is a lock as the replicas of one controller compete for it.
type lockOf struct {
	controller string
	key        kube.Key
}

// AsReplica makes the connection one of two that a controller has. It comes before the first request.
func (c *Connection) AsReplica(number int, standing history.Standing) {
	c.number = number
	c.standing.Store(int32(standing))
}

// Election returns the replica's present part in the election.
func (c *Connection) Election() Election {
	c.tap.mutex.Lock()
	defer c.tap.mutex.Unlock()
	return c.election
}

// Record adds an entry to the history, as one of this connection's.
func (c *Connection) Record(entry history.Entry) { c.record(entry) }

// StandBy says that the replica is ready to take over. One that was deposed must know that by now.
func (c *Connection) StandBy() {
	c.tap.mutex.Lock()
	defer c.tap.mutex.Unlock()
	c.ready = true
	c.standing.CompareAndSwap(int32(history.Deposed), int32(history.FormerLeader))
}

func (c *Connection) standsBy() bool { return history.Standing(c.standing.Load()).StandsBy() }

// noteLock follows a lock from one replica to the other. The caller holds the mutex.
func (c *Connection) noteLock(key kube.Key, write history.Write) {
	if c.number == 0 {
		return
	}
	t, lock := c.tap, lockOf{c.controller, key}
	last := t.holders[lock]
	before, _ := kube.Term(write.Before)
	holder, _ := kube.Term(write.After)
	switch {
	case holder == "":
		delete(t.holders, lock)
	case last != nil && last != c && !last.isClosed && holder == before:
		c.election.SharesIdentity = true
		return
	default:
		t.holders[lock], c.election.Holds = c, true
		wasLeading := c.standing.Swap(int32(history.Leading)) == int32(history.Leading)
		if !wasLeading && before != holder || last != nil && last != c && write.Before != nil {
			c.election.TookOver, c.election.Lost, c.ready = true, false, false
			c.record(history.Entry{Mark: &history.Mark{Kind: history.TookOver}})
		}
	}
	if last != nil && t.holders[lock] != last {
		last.loseLock()
	}
}

func (c *Connection) loseLock() {
	c.election.TookOver, c.election.Lost = false, true
	for _, holder := range c.tap.holders {
		if holder == c {
			return
		}
	}
	c.election.Holds = false
	c.standing.Store(int32(history.Deposed))
}

func (c *Connection) noteCampaign(request *history.Request) {
	if c.number != 0 && request.IsLock() {
		c.tap.mutex.Lock()
		defer c.tap.mutex.Unlock()
		c.election.Campaigned = true
	}
}

// HasStandby reports whether the call is a leader's, and another replica is ready to take over.
func (c *Call) HasStandby() bool {
	caller := c.connection
	caller.tap.mutex.Lock()
	defer caller.tap.mutex.Unlock()
	return caller.election.Holds && !caller.ready && !caller.election.Paused && slices.ContainsFunc(caller.tap.connections, func(other *Connection) bool {
		return other.controller == caller.controller && other.ready
	})
}

// KillLeader closes the connection and leaves its locks to expire. It returns what the caller then sees.
func (c *Call) KillLeader() error {
	t := c.connection.tap
	t.mutex.Lock()
	c.connection.election.Killed = true
	t.mutex.Unlock()
	c.connection.close(false)
	return ErrReset
}

// PauseLeader holds the call, and all else from and to its replica, until Resume.
func (c *Call) PauseLeader() error {
	t := c.connection.tap
	t.mutex.Lock()
	if replica := &c.connection.replica; !replica.election.Paused {
		replica.election.Paused, replica.resumed = true, make(chan struct{})
	}
	t.mutex.Unlock()
	t.config.Recorder.Signal()
	return c.connection.awaitResume(c.Context)
}

// Resume ends a pause.
func (c *Connection) Resume() {
	c.tap.mutex.Lock()
	defer c.tap.mutex.Unlock()
	if !c.election.Paused {
		return
	}
	c.election.Paused = false
	close(c.resumed)
	for _, s := range c.streams {
		s.flush()
	}
}

func (c *Connection) awaitResume(ctx context.Context) error {
	c.tap.mutex.Lock()
	paused, resumed := c.election.Paused, c.resumed
	c.tap.mutex.Unlock()
	if !paused {
		return nil
	}
	select {
	case <-resumed:
		return nil
	case <-c.closed:
		return errRefused
	case <-ctx.Done():
		return ctx.Err()
	}
}
