// Package record writes a run's history as it happens, and keeps what the engine needs to know of
// the present: the objects, and how long it has been quiet.
package record

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// maxLogLines keeps a chatty controller from filling memory; errors are counted apart from the rest.
const maxLogLines = 50_000

// Recorder is safe for concurrent use, and never blocks while it holds its lock.
type Recorder struct {
	began  time.Time
	signal chan struct{}

	mutex   sync.Mutex
	catalog func() *kube.Catalog
	history *history.History
	step    int
	sealed  bool
	// logLines counts errors under true, and other lines under false.
	logLines map[bool]int
	keptLogs []string
	objects  map[kube.Key]*kube.Object
	// replacements leads back from objects to any earlier moment.
	replacements []replacement
	uids         map[types.UID]bool
	activity     activity
	// previous holds the controllers that have yet to be upgraded.
	previous []string
}

// New starts recording into a history. Changes that are less than burstGap apart count as one burst.
func New(into *history.History, burstGap time.Duration) *Recorder {
	return &Recorder{
		began: time.Now(), signal: make(chan struct{}, 1), history: into, step: history.BeforeSteps, catalog: func() *kube.Catalog { return nil },
		objects: map[kube.Key]*kube.Object{}, uids: map[types.UID]bool{}, logLines: map[bool]int{}, activity: newActivity(burstGap),
	}
}

// Describe gives the history its namespace, and the source of its catalog, which grows with each CRD.
func (r *Recorder) Describe(namespace string, catalog func() *kube.Catalog) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.history.Namespace, r.catalog = namespace, catalog
}

// At returns an instant as the history's entries give it.
func (r *Recorder) At(instant time.Time) time.Duration { return instant.Sub(r.began) }

// Signalled receives when something has happened that the engine may have to act on.
func (r *Recorder) Signalled() <-chan struct{} { return r.signal }

// Signal wakes the engine.
func (r *Recorder) Signal() {
	select {
	case r.signal <- struct{}{}:
	default:
	}
}

// BeginStep sets the step of the entries that follow. It is new input, so churn counts from zero.
func (r *Recorder) BeginStep(step int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.step = step
	r.activity.endBurst()
}

// OnPrevious says whether a controller's entries are from here on those of its previous release.
func (r *Recorder) OnPrevious(controller string, previous bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.previous = slices.DeleteFunc(r.previous, func(name string) bool { return name == controller }); previous {
		r.previous = append(r.previous, controller)
	}
}

// Add records an entry and returns its index, or -1 if it was dropped.
func (r *Recorder) Add(entry history.Entry) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.add(entry)
}

func (r *Recorder) add(entry history.Entry) int {
	if r.sealed {
		return -1
	}
	switch {
	case entry.Log != nil:
		if slices.ContainsFunc(r.keptLogs, func(text string) bool { return strings.Contains(entry.Log.Text, text) }) {
			r.activity.version++
			r.Signal()
		} else if r.logLines[entry.Log.Error]++; r.logLines[entry.Log.Error] > maxLogLines {
			return -1
		}
	case entry.Call != nil:
		r.activity.called(entry.Call)
		r.Signal()
	case entry.Input != nil:
		r.activity.inputs++
	case entry.Request != nil && entry.Request.Verb == "watch":
		r.activity.newWatch = true
	case entry.Mark != nil && entry.Mark.Kind == history.Rest:
		r.activity.newWatch = false
	}
	entry.At, entry.Step = time.Since(r.began), r.step
	entry.Previous = len(r.previous) > 0 && (entry.Controller == "" || slices.Contains(r.previous, entry.Controller))
	r.history.Entries = append(r.history.Entries, entry)
	return len(r.history.Entries) - 1
}

// ReplaceCall puts a fuller record of a call in the place that Add gave it.
func (r *Recorder) ReplaceCall(entry int, call *history.Call) {
	r.With(func(h *history.History) {
		h.Entries[entry].Call = call
		r.activity.version++
	})
	r.Signal()
}

// KeepLog keeps every later line that holds some text. It reports whether no such line can have been dropped.
func (r *Recorder) KeepLog(text string) (complete bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if slices.Contains(r.keptLogs, text) {
		return true
	}
	r.keptLogs = append(r.keptLogs, text)
	return max(r.logLines[true], r.logLines[false]) <= maxLogLines
}

// Mark records a mark, of one controller or with "" of none.
func (r *Recorder) Mark(controller string, mark history.Mark) {
	r.Add(history.Entry{Controller: controller, Mark: &mark})
}

// Change records a committed change.
func (r *Recorder) Change(change kube.Change) {
	key := kube.KeyOf(change.Object)
	change.Typed = nil // The history would keep every state twice.
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.replacements = append(r.replacements, replacement{r.objects[key], change.Object})
	if change.Type == watch.Deleted {
		delete(r.objects, key)
	} else {
		r.objects[key] = change.Object
	}
	r.uids[change.Object.GetUID()] = true
	r.add(history.Entry{Change: &change})
	if kube.IsEventOrLock(change.Object) {
		if r.activity.version++; !key.IsEvent() {
			r.activity.renewals++
		}
	} else {
		r.activity.changed(key)
	}
	r.Signal()
}

// Preexisting records an object from before the run, so that references to it resolve.
func (r *Recorder) Preexisting(object *kube.Object) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.uids[object.GetUID()] {
		r.uids[object.GetUID()] = true
		r.add(history.Entry{Change: &kube.Change{Type: watch.Added, Object: object}})
	}
}

// Knows reports whether an object with that UID was ever recorded.
func (r *Recorder) Knows(uid types.UID) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.uids[uid]
}

// Object returns the last recorded state of an object, or nil.
func (r *Recorder) Object(key kube.Key) *kube.Object {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.objects[key]
}

// Objects returns a snapshot of every object.
func (r *Recorder) Objects() map[kube.Key]*kube.Object {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return maps.Clone(r.objects)
}

// With gives use the history so far, to itself. It must not block or call the recorder.
func (r *Recorder) With(use func(*history.History)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.sealed {
		r.history.Catalog = r.catalog()
		use(r.history)
	}
}

// Query is With for a function that has an answer.
func Query[T any](r *Recorder, question func(*history.History) T) (answer T) {
	r.With(func(h *history.History) { answer = question(h) })
	return answer
}

// Seal ends the recording and returns the history, which is then no longer touched.
func (r *Recorder) Seal() *history.History {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.sealed, r.history.Catalog = true, r.catalog()
	return r.history
}
