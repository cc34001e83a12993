package record

import (
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// A burst of changes is endless once one object, or all together, pass these limits. They grow
// with the size of the run, since an owner's status may count its children one by one.
const (
	changesOfOneObject = 100
	changesOfAll       = 3000
	changesForAnInput  = 100
)

// activity tells progress from repetition. A request that was already made since the last change
// is a retry or a poll, and does not disturb rest.
type activity struct {
	burstGap   time.Duration
	last       time.Time
	lastChange time.Time
	version    uint64
	renewals   uint64
	count      uint64
	newWatch   bool
	requests   map[string]bool
	// series holds the new requests of each sort since the last change, and polls the sorts that had no end.
	series map[string]*series
	polls  map[string]bool

	burst   map[kube.Key]int
	total   int
	hottest int
	inputs  int
}

func newActivity(burstGap time.Duration) activity {
	return activity{burstGap: burstGap, last: time.Now(), requests: map[string]bool{}, series: map[string]*series{}, polls: map[string]bool{}, burst: map[kube.Key]int{}}
}

func (a *activity) noteActivity() {
	a.last = time.Now()
	a.count++
}

func (a *activity) endBurst() {
	a.burst, a.total, a.hottest = map[kube.Key]int{}, 0, 0
}

func (a *activity) forgetRequests() {
	if len(a.requests) > 0 {
		a.requests, a.series = map[string]bool{}, map[string]*series{}
	}
}

func (a *activity) changed(key kube.Key) {
	a.version++
	a.noteActivity()
	a.forgetRequests()
	if a.total > 0 && a.last.Sub(a.lastChange) >= a.burstGap {
		a.endBurst()
	}
	a.lastChange = a.last
	a.total++
	a.burst[key]++
	a.hottest = max(a.hottest, a.burst[key])
}

func (a *activity) called(call *history.Call) {
	a.version++
	if call.IsEffect() {
		a.changed(kube.Key{Kind: call.Mock, Name: call.Route})
	}
}

// Activity is a reading of what a run has been doing.
type Activity struct {
	// Last is when something new last happened, and Count counts such moments.
	Last  time.Time
	Count uint64
	// LastChange is when an object last changed or an effect happened.
	LastChange time.Time
	// Version moves whenever an expectation might give another answer.
	Version uint64
	// Renewals counts the moves of Version that were only a write to a leader's lock.
	Renewals uint64
	// Requests counts the different requests made since the last change.
	Requests int
	// NewWatch says that a controller has opened a watch since the last rest.
	NewWatch bool
	// Objects counts the objects that there are.
	Objects int
	// Endless says that the present burst of changes is past the limits.
	Endless bool
	// Churning says that it is well on its way there.
	Churning bool
}

// Activity returns the present reading.
func (r *Recorder) Activity() Activity {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a := &r.activity
	return Activity{
		Last: a.last, Count: a.count, LastChange: a.lastChange, Version: a.version, Renewals: a.renewals,
		Requests: len(a.requests), Objects: len(r.objects), NewWatch: a.newWatch,
		Endless:  a.hottest > changesOfOneObject+3*len(a.burst) || a.total > changesOfAll+changesForAnInput*a.inputs,
		Churning: a.hottest > changesOfOneObject/8+3*len(a.burst) || a.total > changesOfAll/8+changesForAnInput*a.inputs,
	}
}

// EndBurst starts the count of changes again, after new input.
func (r *Recorder) EndBurst() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.activity.endBurst()
}

// NoteActivity notes progress that is no change, such as a watch event handed over.
func (r *Recorder) NoteActivity() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.activity.noteActivity()
}

// NoteInput notes new input to a controller, after which its requests are new again.
func (r *Recorder) NoteInput() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.activity.noteActivity()
	r.activity.forgetRequests()
}

// series is the requests of one sort that were each new, such as gets of different names.
type series struct {
	began time.Time
	count int
}

// A series is a poll once it passes these limits. They grow with the number of objects, about each of which
// a controller may ask at client-go's default rate.
const (
	longestSeries     = 10 * time.Second
	timeForAnObject   = 200 * time.Millisecond
	shortSeries       = 20
	mostInSeries      = 1000
	requestsPerObject = 10
)

// NoteRequest notes a request, and reports whether it is new: the first with its signature since the last change,
// and not part of a poll. Requests of one sort differ only in names and paths.
func (r *Recorder) NoteRequest(sort, signature string) (fresh bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	a, objects := &r.activity, len(r.objects)
	if a.requests[signature] {
		return false
	}
	if a.series[sort] == nil {
		a.series[sort] = &series{began: time.Now()}
	}
	s := a.series[sort]
	if s.count > mostInSeries+requestsPerObject*objects ||
		s.count > shortSeries && time.Since(s.began) > longestSeries+timeForAnObject*time.Duration(objects) {
		a.polls[sort] = true
	}
	if a.polls[sort] && s.count > objects {
		return false
	}
	s.count++
	a.requests[signature] = true
	a.noteActivity()
	return true
}
