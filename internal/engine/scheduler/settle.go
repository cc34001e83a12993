package scheduler

import (
	"fmt"
	"time"

	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/history"
)

const (
	// longestBusy is how long computing with no request puts off rest.
	longestBusy = 8 * time.Second
	// longestUnchanged, and a second for each object, is how long a run may be active with no change.
	longestUnchanged = 45 * time.Second
)

// Settle runs the controllers and the cluster until they are at rest.
func (s *Scheduler) Settle() error {
	defer s.setSchedules(false)()
	if err := s.drain(time.Now().Add(s.Timing.Quiet)); err != nil {
		return err
	}
	if s.restedAt != nil && *s.restedAt == s.Recorder.Activity().Count && !s.Tap.Delaying() && !s.Supervisor.FailingOver() {
		return nil
	}
	// A controller that waits for its certificates begins its work only as its webhooks come up, and a standby
	// starts only now.
	for {
		if err := s.awaitRest(); err != nil {
			return err
		}
		rested := s.Recorder.Activity().Count
		if err := s.Supervisor.FinishStarts(); err != nil {
			return err
		}
		if s.Recorder.Activity().Count == rested {
			break
		}
	}
	s.restedAt = new(s.Recorder.Activity().Count)
	s.Recorder.Mark("", history.Mark{Kind: history.Rest})
	return nil
}

func (s *Scheduler) awaitRest() error {
	began := time.Now()
	for progressed := began; ; {
		if err := s.drain(time.Now().Add(s.Timing.Quiet)); err != nil {
			return err
		}
		awaited, err := s.Supervisor.AwaitingFirstList()
		if err != nil {
			return err
		}
		if until, delayed := s.clusterDelayed(began); delayed {
			s.pause(until)
			progressed = time.Now()
			continue
		}
		activity := s.Recorder.Activity()
		still := time.Since(activity.Last)
		waiting := awaited || s.Tap.Delaying() || s.Supervisor.FailingOver() || s.clusterAtWork(still)
		if waiting || activity.LastChange.After(progressed) {
			progressed = time.Now()
		}
		if activity.Last.Sub(progressed) > longestUnchanged+time.Duration(activity.Objects)*time.Second {
			return s.giveUp()
		}
		rested, again := s.Clock.AtRest(clock.Signs{
			Began: began, Last: activity.Last, Waiting: waiting, InFlight: s.Tap.InFlight(), Busy: func() bool { return s.busy(still) },
		}, s.quietNeeded())
		if !rested {
			s.pause(again)
		} else if err := s.World.Sync(s.Context); err != nil || s.Recorder.Activity().Count == activity.Count {
			return err
		}
	}
}

// quietNeeded is longer while a cache may be filling: after a start, and after a reconcile has started an informer.
func (s *Scheduler) quietNeeded() time.Duration {
	if s.Supervisor.Starting() || s.Recorder.Activity().NewWatch {
		return s.Timing.StartQuiet
	}
	return s.Timing.Quiet
}

func (s *Scheduler) busy(still time.Duration) bool {
	busy := s.Supervisor.Busy()
	if !s.spinning && busy && still > longestBusy && still > 4*s.quietNeeded() {
		s.spinning = true
		s.Notes = append(s.Notes, fmt.Sprintf("a controller computed for over %v without a request, so from then on only its requests put off rest", longestBusy))
	}
	return busy && !s.spinning
}

// clusterAtWork reports whether real controllers have work left that is still worth waiting for.
func (s *Scheduler) clusterAtWork(still time.Duration) bool {
	work := s.World.Pending()
	if work == "" || work == s.abandoned {
		return false
	}
	if still > s.Timing.Within {
		s.abandoned = work
		s.Notes = append(s.Notes, "the run went on without waiting any longer for "+work)
	}
	return true
}
