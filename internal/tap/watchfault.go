package tap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

// watchFault is the state of a stale, drop-watch or rewind fault.
type watchFault struct {
	spoiling bool
	// past holds the objects that a rewind shows, and rewound the listings that were shown them.
	past    map[kube.Key]*kube.Object
	rewound map[string]bool
	// unlisted holds the lines whose watch was expired and that have not listed again.
	unlisted map[*Line]bool
}

// Spoil starts holding or dropping the kind's events. For a rewind, past is what the next first
// list of the kind shows.
func (f *Fault) Spoil(past map[kube.Key]*kube.Object) {
	f.tap.mutex.Lock()
	defer f.tap.mutex.Unlock()
	f.spoiling, f.past, f.rewound, f.unlisted = true, past, map[string]bool{}, map[*Line]bool{}
	for _, s := range f.streams() {
		s.through = len(s.queue)
	}
}

// LetThrough releases the events that are held so far, and goes on holding later ones. It reports
// whether there were any.
func (f *Fault) LetThrough() (some bool) {
	f.tap.mutex.Lock()
	defer f.tap.mutex.Unlock()
	for _, s := range f.streams() {
		some = some || len(s.queue) > 0
		s.through = len(s.queue)
		s.flush()
	}
	return some
}

// Heal ends the fault. Held events flow again, and a watch that lost some answers 410.
func (f *Fault) Heal() {
	f.tap.mutex.Lock()
	defer f.tap.mutex.Unlock()
	f.spoiling = false
	for _, s := range f.streams() {
		if f.spec.Do == scenario.FaultDropWatch {
			f.fireOnce(s.line)
			f.unlisted[s.line] = true
			expired := statusJSON(apierrors.NewResourceExpired("too old resource version: " + injectedMessage))
			s.queue = append(s.queue, frame{Type: watch.Error, Object: expired}, frame{})
		}
		s.flush()
	}
}

// Relisted reports whether every controller whose watch expired has listed the kind again.
func (f *Fault) Relisted() bool {
	f.tap.mutex.Lock()
	defer f.tap.mutex.Unlock()
	maps.DeleteFunc(f.unlisted, func(line *Line, _ bool) bool { return line.isCut })
	return len(f.unlisted) == 0
}

func (f *Fault) streams() []*stream {
	return slices.DeleteFunc(f.tap.streams(), func(s *stream) bool { return !f.watches(s.line, s.key()) })
}

func (f *Fault) watches(line *Line, key kube.Key) bool {
	return f.spec.Do.OnWatch() && f.concerns(line) && f.kind == key.GroupKind()
}

func (f *Fault) fireOnce(line *Line) {
	if !f.fired {
		f.fire(line.controller, "watch", "the watch of "+strings.ToLower(f.kind.Kind))
	}
}

// spoiling returns the fault that acts on a stream now, or nil.
func (t *Tap) spoiling(s *stream) *Fault {
	for _, fault := range t.faults {
		if fault.spoiling && fault.watches(s.line, s.key()) {
			return fault
		}
	}
	return nil
}

func (f *Fault) holdsEvents() bool { return f != nil && f.spec.Do != scenario.FaultDropWatch }

// spoil notes an event that arrives under the fault, and reports whether it is lost.
func (f *Fault) spoil(line *Line, event frame) (lost bool) {
	if event.carriesObject() && f.spec.Do != scenario.FaultRewind {
		f.fireOnce(line)
	}
	return f.spec.Do == scenario.FaultDropWatch
}

// listed is told of each whole list. It returns the objects that the controller is to see, and the
// events that later bring that view up to date.
func (l *Line) listed(call *apiCall, present []frame) (view, catchUp []frame) {
	key := l.listingFor(call, false).key
	for _, fault := range l.tap.faults {
		if !fault.watches(l, call.record.Key) {
			continue
		}
		delete(fault.unlisted, l)
		if fault.spoiling && fault.spec.Do == scenario.FaultRewind && !fault.rewound[l.controller+key] && call.fillsCache() {
			fault.rewound[l.controller+key] = true
			fault.fireOnce(l)
			return fault.rewind(call, present)
		}
	}
	return present, nil
}

// markEndOfList lets a rewind act on a watch from resourceVersion 0, whose first events fill a cache as a
// list does. It asks the server for the bookmark that ends them, and reports whether the controller takes none.
func (l *Line) markEndOfList(call *apiCall) (hideBookmarks bool) {
	l.tap.mutex.Lock()
	defer l.tap.mutex.Unlock()
	rewinds := func(f *Fault) bool {
		return f.spoiling && f.spec.Do == scenario.FaultRewind && f.watches(l, call.record.Key)
	}
	if call.query.Has("sendInitialEvents") || call.query.Get("resourceVersion") != "0" || !slices.ContainsFunc(l.tap.faults, rewinds) {
		return false
	}
	hideBookmarks = call.query.Get("allowWatchBookmarks") != "true"
	call.query.Set("sendInitialEvents", "true")
	call.query.Set("allowWatchBookmarks", "true")
	call.query.Set("resourceVersionMatch", "NotOlderThan")
	call.http.URL.RawQuery = call.query.Encode()
	return hideBookmarks
}

// fillsCache tells an informer's list from a read that asks for the latest state, which no server
// would answer from the past.
func (c *apiCall) fillsCache() bool {
	return c.record.Verb == "watch" || c.query.Get("resourceVersion") != ""
}

func (f *Fault) rewind(call *apiCall, present []frame) (view, catchUp []frame) {
	old := map[string]frame{}
	for key, object := range f.past {
		if key.GroupKind() == f.kind && call.selects(object) {
			if object.GetAPIVersion() != call.resource.APIVersion() {
				return present, nil
			}
			old[key.Namespace+"/"+key.Name] = call.frameOf(watch.Added, object)
		}
	}
	var arrivals []frame
	stays := map[string]bool{}
	for _, now := range present {
		then := old[now.name()].identity.Metadata
		switch {
		case !f.tap.config.Recorder.Knows(now.identity.Metadata.UID):
			view = append(view, now)
		case then.UID != now.identity.Metadata.UID:
			arrivals = append(arrivals, now)
		default:
			if stays[now.name()] = true; then.ResourceVersion != now.identity.Metadata.ResourceVersion {
				now.Type = watch.Modified
				arrivals = append(arrivals, now)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		then := old[name]
		if view = append(view, then); !stays[name] {
			then.Type = watch.Deleted
			catchUp = append(catchUp, then)
		}
	}
	return view, append(catchUp, arrivals...)
}

// selects reports whether the call's namespace and selectors take in an object.
func (c *apiCall) selects(object *kube.Object) bool {
	if namespace := c.record.Key.Namespace; namespace != "" && namespace != object.GetNamespace() {
		return false
	}
	byLabel, labelErr := labels.Parse(c.query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(c.query.Get("fieldSelector"))
	if labelErr != nil || fieldErr != nil {
		return false
	}
	values := fields.Set{}
	for _, requirement := range byField.Requirements() {
		if value, found, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(requirement.Field, ".")...); found {
			values[requirement.Field] = fmt.Sprint(value)
		}
	}
	return byLabel.Matches(labels.Set(object.GetLabels())) && byField.Matches(values)
}
