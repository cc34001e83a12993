// Package simulator simulates the controllers that a bare API server lacks: the garbage collector,
// the namespace controller, the workload controllers and a kubelet.
//
// A Simulator is an ordinary API client with no goroutine. Its caller feeds it changes, wakes it at the
// times that it names and decides when it acts, so the same changes always give the same writes. Changes may arrive
// inside the simulator's own writes or long after them, as long as those of one kind are in order.
package simulator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// Manager is the field manager for a simulator's client, as on a real cluster.
const Manager = "kube-controller-manager"

// Simulator is one simulated cluster. Its methods may be called from any goroutine.
type Simulator struct {
	client  *kube.Client
	catalog func() *kube.Catalog
	options Options
	// controllers is a field because the controllers' own code uses it, which would otherwise be an
	// initialization cycle.
	controllers *registry

	mu       sync.Mutex
	inbox    []kube.Change
	paused   bool
	stepping bool

	// The rest belongs to the running Step, or between steps to whoever holds mu.
	cache  *cache
	queues []queue
	// waiting holds tasks that met a conflict, until the newer state of that object arrives.
	waiting map[kube.Key][]task
	// refused holds tasks that the server rejected, until anything else changes or their back-off ends.
	refused map[task]refusal
	running task
	timers  [timerKinds]timers
	// scheduledUpTo is the present as far as schedules and deadlines go. Only Wake moves it.
	scheduledUpTo time.Time
	requests      int

	// What the controllers remember.
	failing          []failingImage
	addresses        uint32
	nodeRegistered   bool
	balancers        map[netip.Addr]kube.Key
	boundClaims      map[types.UID]bool
	jobs             map[types.UID]*jobRecord
	cronJobs         map[types.UID]cronRecord
	issued           map[types.UID]issuance
	outsideAuthority *keyPair
}

// refusal is the server's last answer to a task, and when the task is tried again.
type refusal struct {
	err     error
	retries int
	retryAt time.Time
}

// Real controllers retry sooner at first, and as seldom in the end.
const (
	firstRetryWait   = time.Second
	longestRetryWait = 1000 * time.Second
)

// New returns a simulator that writes through client. catalog gives the kinds served at the time.
func New(client *kube.Client, catalog func() *kube.Catalog, options Options) *Simulator {
	s := &Simulator{
		client: client, catalog: catalog, options: options, controllers: controllers, queues: make([]queue, len(controllers.byWorker)),
		cache: newCache(), waiting: map[kube.Key][]task{}, refused: map[task]refusal{},
		issued: map[types.UID]issuance{}, balancers: map[netip.Addr]kube.Key{}, boundClaims: map[types.UID]bool{},
		jobs: map[types.UID]*jobRecord{}, cronJobs: map[types.UID]cronRecord{},
	}
	for _, pod := range options.FailingPods {
		s.failing = append(s.failing, failingImage{pod.Pattern(), pod.Reason})
	}
	return s
}

// Observe tells the simulator of a committed change. It never blocks or calls the server.
func (s *Simulator) Observe(change kube.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inbox = append(s.inbox, change)
}

// PauseCollector stops or resumes garbage collection. Paused work is kept, and is not Pending.
func (s *Simulator) PauseCollector(paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = paused
}

// Pending reports whether Step has work. Waiting for a change or for a time is not work.
func (s *Simulator) Pending() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stepping {
		return true
	}
	s.drainInbox()
	_, found := s.nextWorker()
	return found
}

// Step does the next piece of work that needs the server, such as collecting one object. It fails
// only when the server cannot be reached: like a real controller, it retries after a refusal.
func (s *Simulator) Step(ctx context.Context) error {
	for {
		next, found := s.begin()
		if !found {
			return nil
		}
		before := s.requests
		err := s.run(ctx, next)
		called := s.requests != before
		s.end()
		if err != nil || called {
			return err
		}
	}
}

// Settle steps until nothing is pending. Only one goroutine may drive the simulator meanwhile.
func (s *Simulator) Settle(ctx context.Context) error {
	for s.Pending() {
		if err := s.Step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Refused describes the work that is stuck because the server turns it down, such as pods that a
// webhook rejects. It is nil when there is none, and during a Step.
func (s *Simulator) Refused() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stepping {
		return nil
	}
	var refusals []error
	for _, stuck := range slices.SortedFunc(maps.Keys(s.refused), task.compare) {
		refusals = append(refusals, fmt.Errorf("%s: %w", stuck.key, s.refused[stuck].err))
	}
	return errors.Join(refusals...)
}

func (s *Simulator) begin() (task, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stepping {
		return task{}, false
	}
	s.drainInbox()
	next, found := s.nextWorker()
	if !found {
		return task{}, false
	}
	s.stepping = true
	return task{worker: next, key: s.queues[next].pop()}, true
}

func (s *Simulator) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stepping = false
}

func (s *Simulator) nextWorker() (worker, bool) {
	for candidate := range worker(len(s.queues)) {
		if !s.queues[candidate].empty() && (candidate != collector || !s.paused) {
			return candidate, true
		}
	}
	return 0, false
}

func (s *Simulator) run(ctx context.Context, current task) error {
	earlier := s.refused[current]
	delete(s.refused, current)
	s.stopTimers(current)
	s.running = current
	subject := s.cache.objects[current.key]
	if subject == nil {
		return nil
	}
	err := s.reconcile(ctx, current.worker, subject)
	var stale *staleError
	switch {
	case err == nil:
	case errors.As(err, &stale):
		s.await(stale.key, current)
	case isRefusal(err):
		// A try that some change brought about does not lengthen the back-off.
		if now := time.Now(); !now.Before(earlier.retryAt) {
			earlier.retries++
			earlier.retryAt = now.Add(backOff(earlier.retries, firstRetryWait, longestRetryWait))
		}
		earlier.err = err
		s.refused[current] = earlier
		s.timers[retry].set(current, earlier.retryAt)
	case errors.Is(err, errTooManyRuns):
		s.refused[current] = refusal{err: err}
	default:
		s.enqueue(current.worker, current.key)
		return fmt.Errorf("simulated cluster: %s: %w", current.key, err)
	}
	return nil
}

// await runs a task again once the object that key names changes.
func (s *Simulator) await(key kube.Key, waiting task) {
	if !slices.Contains(s.waiting[key], waiting) {
		s.waiting[key] = append(s.waiting[key], waiting)
	}
}

func (s *Simulator) drainInbox() {
	changed := false
	for _, change := range s.inbox {
		if key, isNew := s.handleChange(change, false); isNew && !key.IsEventOrLease() {
			changed = true
		}
	}
	clear(s.inbox)
	s.inbox = s.inbox[:0]
	if changed && len(s.refused) > 0 {
		for _, stuck := range slices.SortedFunc(maps.Keys(s.refused), task.compare) {
			s.enqueue(stuck.worker, stuck.key)
		}
	}
}
