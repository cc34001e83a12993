package tap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// listed is told of each whole list. It returns the objects that the controller is to see, and the
// events that later bring that view up to date.
func (c *Connection) listed(call *apiCall, present []frame) (view, catchUp []frame) {
	key := c.listingFor(call, false).key
	for _, f := range c.tap.filters {
		if f.watches(c, call.record.Key) {
			delete(f.unlisted, c)
		}
		if f.rewinds(c, call.record.Key) && !f.rewound[c.controller+key] && call.fillsCache() {
			f.rewound[c.controller+key] = true
			f.OnEffect(c.controller)
			return f.rewind(call, present)
		}
		if f.rewinds(c, call.record.Key) && !call.fillsCache() && f.OnFreshList != nil {
			f.OnFreshList()
		}
	}
	return present, nil
}

// markEndOfList lets a rewind act on a watch from resourceVersion 0, whose first events fill a cache as a
// list does. It asks the server for the bookmark that ends them, and reports whether the controller takes none.
func (c *Connection) markEndOfList(call *apiCall) (hideBookmarks bool) {
	c.tap.mutex.Lock()
	defer c.tap.mutex.Unlock()
	rewinds := func(f *WatchFilter) bool { return f.rewinds(c, call.record.Key) }
	if call.query.Has("sendInitialEvents") || call.query.Get("resourceVersion") != "0" || !slices.ContainsFunc(c.tap.filters, rewinds) {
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

func (f *WatchFilter) rewind(call *apiCall, present []frame) (view, catchUp []frame) {
	old := map[string]frame{}
	for key, object := range f.Past {
		if key.GroupKind() == f.Kind && call.selects(object) {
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
