package simulator

import (
	"maps"
	"slices"
	"time"
)

// timerKind says what a task waits for.
type timerKind int

const (
	// delay is work under way that takes time, such as a pod that stops.
	delay timerKind = iota
	// retry is another try at a write that the server refused.
	retry
	// scheduled is what happens only because time passes: a CronJob's run, a deadline, a restart.
	scheduled
	timerKinds
)

// timers holds when tasks run again.
type timers struct {
	at map[task]time.Time
	// earliest is no later than any of them, which saves a scan.
	earliest time.Time
}

func (t *timers) set(waiting task, at time.Time) {
	if old, found := t.at[waiting]; found && old.Before(at) {
		return
	}
	if len(t.at) == 0 || at.Before(t.earliest) {
		t.earliest = at
	}
	if t.at == nil {
		t.at = map[task]time.Time{}
	}
	t.at[waiting] = at
}

// takeDue removes and returns the tasks whose time has come.
func (t *timers) takeDue(now time.Time) (due []task) {
	if len(t.at) == 0 || now.Before(t.earliest) {
		return nil
	}
	all := t.at
	t.at = nil
	for waiting, at := range all {
		if now.Before(at) {
			t.set(waiting, at)
		} else {
			due = append(due, waiting)
		}
	}
	slices.SortFunc(due, task.compare)
	return due
}

func (s *Simulator) timersInUse(schedules bool) []timers {
	switch {
	case s.stepping:
		return nil
	case schedules:
		return s.timers[:]
	}
	return s.timers[:scheduled]
}

// Wake makes the work Pending whose time has come. Without schedules, it leaves for later what would
// happen only because time passes: the runs of CronJobs, deadlines, times to live, restarts and renewals.
func (s *Simulator) Wake(schedules bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, inUse := time.Now(), s.timersInUse(schedules)
	if len(inUse) > int(scheduled) {
		s.scheduledUpTo = now
	}
	for kind := range inUse {
		for _, due := range inUse[kind].takeDue(now) {
			s.enqueue(due.worker, due.key)
		}
	}
}

// NextWake returns when to call Wake next, if ever. A Step may change the answer.
func (s *Simulator) NextWake(schedules bool) (next time.Time, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.timersInUse(schedules) {
		if len(t.at) > 0 && (!found || t.earliest.Before(next)) {
			next, found = t.earliest, true
		}
	}
	return next, found
}

// Delayed returns when work that is under way goes on, if there is any.
func (s *Simulator) Delayed() (until time.Time, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stepping || len(s.timers[delay].at) == 0 {
		return time.Time{}, false
	}
	return slices.MinFunc(slices.Collect(maps.Values(s.timers[delay].at)), time.Time.Compare), true
}

func (s *Simulator) stopTimers(of task) {
	for kind := range s.timers {
		delete(s.timers[kind].at, of)
	}
}

// delayedUntil reports whether the running task must wait, and if so has it run again at the end.
func (s *Simulator) delayedUntil(end time.Time) bool {
	if !s.options.Delays || !time.Now().Before(end) {
		return false
	}
	s.timers[delay].set(s.running, end)
	return true
}

// reached reports whether a scheduled time has come, and if not has the running task run again then.
func (s *Simulator) reached(at time.Time) bool {
	if !s.scheduledUpTo.Before(at) {
		return true
	}
	s.timers[scheduled].set(s.running, at)
	return false
}

// backOff returns the wait after some number of failures, which doubles from first up to longest.
func backOff(failures int, first, longest time.Duration) time.Duration {
	const enoughDoublings = 20
	return min(first<<min(max(failures-1, 0), enoughDoublings), longest)
}

// seconds converts a field of the API, which may hold more than a Duration does.
func seconds[N int32 | int64](n N) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(min(int64(n), century)) * time.Second
}
