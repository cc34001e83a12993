package simulator

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// task asks one worker to look at one object.
type task struct {
	worker worker
	key    kube.Key
}

func (t task) compare(other task) int {
	return cmp.Or(cmp.Compare(t.worker, other.worker), t.key.Compare(other.key))
}

func (s *Simulator) enqueue(to worker, key kube.Key) { s.queues[to].push(key) }

// enqueueObject has an object reconciled, if its kind is simulated.
func (s *Simulator) enqueueObject(e *entry) {
	if e.worker != collector {
		s.enqueue(e.worker, e.key)
	}
}

// enqueueKey has an object of a simulated kind reconciled, whether or not it is cached yet.
func (s *Simulator) enqueueKey(key kube.Key) { s.enqueue(s.controllers.workerOf[key.GroupKind()], key) }

// enqueueAll returns a watch that has every object of a kind reconciled.
func enqueueAll(kind schema.GroupKind) func(*Simulator, *entry) {
	return func(s *Simulator, _ *entry) {
		if len(s.cache.ofKind[kind]) == 0 {
			return
		}
		for _, object := range s.cache.ofKind[kind].sorted() {
			s.enqueueObject(object)
		}
	}
}

// queue is first in, first out, and holds each key once.
type queue struct {
	order  []kube.Key
	queued map[kube.Key]bool
}

func (q *queue) empty() bool { return len(q.order) == 0 }

func (q *queue) push(key kube.Key) {
	if q.queued[key] {
		return
	}
	if q.queued == nil {
		q.queued = map[kube.Key]bool{}
	}
	q.queued[key] = true
	q.order = append(q.order, key)
}

func (q *queue) pop() kube.Key {
	key := q.order[0]
	q.order = q.order[1:]
	delete(q.queued, key)
	return key
}
