package scheduler

import (
	"time"

	"github.com/rehearse/rehearse/internal/engine/clock"
)

// Follow keeps the run going on the real clock while someone else acts on it, and marks each rest. It calls
// each at every tick and after every change, until that is done.
func (s *Scheduler) Follow(each func() (done bool, err error)) error {
	defer s.RunSchedules()()
	began, restedAt := time.Now(), s.Recorder.Activity().Count
	for {
		worked, err := s.turn(time.Now().Add(clock.Tick))
		if err != nil {
			return err
		}
		if done, err := each(); done || err != nil {
			return err
		}
		if worked {
			continue
		}
		if activity := s.Recorder.Activity(); activity.Count != restedAt {
			still := time.Since(activity.Last)
			signs := clock.Signs{Began: began, Last: activity.Last, InFlight: s.Tap.InFlight(), Busy: func() bool { return s.busy(still) }}
			if rested, _ := s.Clock.AtRest(signs, s.quietNeeded()); rested {
				restedAt = activity.Count
				s.Recorder.MarkRest(restedAt)
			}
		}
		s.pause(time.Now().Add(clock.Tick))
	}
}
