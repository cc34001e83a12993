package scheduler

import (
	"slices"
	"time"
)

// longestDelays is how long one wait for rest follows the simulated cluster's delays, which a controller
// may keep renewing.
const longestDelays = time.Hour

// RunSchedules lets the simulated cluster do what follows only from time passing, such as a CronJob's runs,
// until stop is called. At other times that is held, or the checks would blame a controller for reacting to it.
func (s *Scheduler) RunSchedules() (stop func()) { return s.setSchedules(true) }

func (s *Scheduler) setSchedules(on bool) (restore func()) {
	before := s.schedules
	s.schedules = on
	return func() { s.schedules = before }
}

// clusterHasWork wakes the simulated cluster, and reports whether it has something to do now.
func (s *Scheduler) clusterHasWork() bool {
	if s.Simulator == nil {
		return false
	}
	s.Simulator.Wake(s.schedules)
	return s.Simulator.Pending()
}

// untilClusterWakes brings a deadline forward to when the simulated cluster next has work.
func (s *Scheduler) untilClusterWakes(deadline time.Time) time.Time {
	if s.Simulator != nil {
		if next, found := s.Simulator.NextWake(s.schedules); found && next.Before(deadline) {
			return next
		}
	}
	return deadline
}

// clusterDelayed returns when the simulated cluster goes on with work under way, if a wait for rest that
// began at some time should last that long.
func (s *Scheduler) clusterDelayed(began time.Time) (until time.Time, awaited bool) {
	const note = "the run went on while the simulated cluster still had work under way"
	if s.Simulator == nil {
		return until, false
	}
	until, found := s.Simulator.Delayed()
	awaited = found && until.Sub(began) <= min(longestDelays, s.Timing.LongestWait)
	if found && !awaited && !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes, note)
	}
	return until, awaited
}
