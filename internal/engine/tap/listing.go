package tap

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// listing is what a controller has been told of one collection, by lists and watches together.
type listing struct {
	key             string
	objects         map[string]frame
	resourceVersion string
	// catchUp holds the events that follow a rewound list, until its watch opens.
	catchUp []frame
}

// listingFor returns the connection's listing of the call's collection, emptied when anew is set.
func (c *Connection) listingFor(call *apiCall, anew bool) *listing {
	key := strings.Join([]string{
		call.resource.Path(call.record.Key.Namespace, "", ""), call.query.Get("labelSelector"),
		call.query.Get("fieldSelector"), fmt.Sprint(call.metadataOnly()),
	}, "?")
	if c.lists[key] == nil {
		c.lists[key] = &listing{key: key}
	}
	if view := c.lists[key]; anew || view.objects == nil {
		view.objects = map[string]frame{}
	}
	return c.lists[key]
}

func (v *listing) note(event frame) {
	switch {
	case event.resent || event.Type == watch.Error:
		return
	case event.Type == watch.Deleted:
		delete(v.objects, event.name())
	case event.carriesObject():
		v.objects[event.name()] = event
	}
	v.resourceVersion = event.identity.Metadata.ResourceVersion
}

func (c *apiCall) metadataOnly() bool {
	return strings.Contains(c.http.Header.Get("Accept"), "as=PartialObjectMetadata")
}

// typeFields opens the JSON of one of the call's objects.
func (c *apiCall) typeFields() string {
	if c.metadataOnly() {
		return `{"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadata",`
	}
	return fmt.Sprintf(`{"apiVersion":%q,"kind":%q,`, c.resource.APIVersion(), c.resource.Kind)
}

// noteList remembers a list's objects, and returns the body that the controller is to see.
func (c *Connection) noteList(call *apiCall, body []byte) []byte {
	var list struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Metadata   metav1.ListMeta   `json:"metadata"`
		Items      []json.RawMessage `json:"items"`
	}
	if json.Unmarshal(body, &list) != nil || !strings.HasSuffix(list.Kind, "List") {
		return body
	}
	objects := make([]frame, len(list.Items))
	for i, item := range list.Items {
		if objects[i] = newFrame(watch.Added, item); objects[i].identity.Kind == "" && len(item) > len("{}") {
			objects[i].Object = append([]byte(call.typeFields()), item[1:]...)
		}
	}

	c.tap.mutex.Lock()
	defer c.tap.mutex.Unlock()
	c.hasListed = true
	view := c.listingFor(call, call.query.Get("continue") == "")
	var catchUp []frame
	if call.query.Get("continue") == "" && list.Metadata.Continue == "" {
		objects, catchUp = c.listed(call, objects)
	}
	for _, object := range objects {
		view.objects[object.name()] = object
		call.record.Listed = append(call.record.Listed, call.deliveryOf(object))
	}
	if len(catchUp) == 0 {
		return body
	}
	view.catchUp, list.Items = catchUp, []json.RawMessage{}
	for _, object := range objects {
		list.Items = append(list.Items, object.Object)
	}
	rewound, _ := json.Marshal(list) // Its parts were JSON already.
	return rewound
}

// Resend hands every controller the objects that it knows once more, which makes it reconcile
// them on the view that it has. With kinds given, it sends only those.
func (t *Tap) Resend(kinds ...schema.GroupKind) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, s := range t.streams() {
		if s.key().IsEventOrLease() || (len(kinds) > 0 && !slices.Contains(kinds, s.key().GroupKind())) {
			continue
		}
		resent := false
		for _, name := range slices.Sorted(maps.Keys(s.view.objects)) {
			event := s.view.objects[name]
			if !t.config.Recorder.Knows(event.identity.Metadata.UID) {
				continue
			}
			event.Type, event.resent, resent = watch.Modified, true, true
			s.deliver(event)
		}
		// The old resource versions must not become the point from which the watch resumes.
		if resent && s.view.resourceVersion != "" && s.call.query.Get("allowWatchBookmarks") == "true" {
			s.deliver(newFrame(watch.Bookmark, fmt.Appendf(nil, `%s"metadata":{"resourceVersion":%q}}`, s.call.typeFields(), s.view.resourceVersion)))
		}
	}
	t.config.Recorder.NoteInput()
}

func (c *apiCall) deliveryOf(event frame) history.Delivery {
	metadata := event.identity.Metadata
	return history.Delivery{
		Type: event.Type, Key: c.resource.Key(metadata.Namespace, metadata.Name), UID: metadata.UID,
		ResourceVersion: metadata.ResourceVersion, Terminating: metadata.Terminating, Resent: event.resent,
	}
}

// frameOf encodes an object as the call's watch would.
func (c *apiCall) frameOf(eventType watch.EventType, object *kube.Object) frame {
	fields := object.Object
	if c.metadataOnly() {
		fields = map[string]any{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": fields["metadata"]}
	}
	encoded, _ := json.Marshal(fields) // It was decoded from JSON.
	return newFrame(eventType, encoded)
}
