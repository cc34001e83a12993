package tap

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// read returns an object's present state, or nil if there is none.
func (t *Tap) read(ctx context.Context, resource kube.Resource, key kube.Key) *kube.Object {
	if t.config.Mirrored {
		if object := t.config.Recorder.Object(key); object != nil && object.GetAPIVersion() == resource.APIVersion() {
			return object
		}
	}
	object, _ := t.config.Client.Get(ctx, resource, key.Namespace, key.Name)
	return object
}

// targets returns the objects that a write is about to act on.
func (t *Tap) targets(ctx context.Context, call *apiCall) []*kube.Object {
	key := call.record.Key
	switch {
	case !call.known || (call.record.Verb == "create" && call.record.Subresource == ""):
		return nil
	case call.record.Verb == "deletecollection":
		objects, _ := t.config.Client.List(ctx, call.resource, key.Namespace, call.query.Get("labelSelector"))
		return objects
	}
	if object := t.read(ctx, call.resource, key); object != nil {
		return []*kube.Object{object}
	}
	return nil
}

// noteWrites records what a successful write did.
func (c *Connection) noteWrites(ctx context.Context, call *apiCall, before []*kube.Object, body []byte) {
	t, record := c.tap, call.record
	record.Sent = nil
	if record.Verb == "deletecollection" {
		for _, object := range before {
			// A field selector may have spared some.
			if write := (history.Write{Before: object, After: t.survivor(ctx, call.resource, object)}); write.Changed() {
				record.Writes = append(record.Writes, write)
			}
		}
		return
	}
	var write history.Write
	if len(before) > 0 {
		write.Before = before[0]
	}
	reply := identify(body)
	if record.Verb == "create" && record.Subresource == "" {
		if reply.Metadata.ResourceVersion == "" {
			return // A review, which is answered and not stored.
		}
		record.Key.Name = reply.Metadata.Name
	}
	switch {
	case record.Verb == "delete" && write.Before != nil:
		write.After = t.survivor(ctx, call.resource, write.Before)
	case record.Verb == "delete":
	case reply.Kind != call.resource.Kind:
		write.After = t.read(ctx, call.resource, record.Key)
	default:
		write.After = t.config.Recorder.Object(record.Key)
		if write.After == nil || write.After.GetResourceVersion() != reply.Metadata.ResourceVersion || write.After.GetAPIVersion() != call.resource.APIVersion() {
			write.After, _ = kube.Decode(body)
		}
	}
	if write.Before == nil && write.After == nil {
		return
	}
	record.Writes = []history.Write{write}
	if write.After != nil {
		t.findOwners(ctx, write.After)
	}
	if record.IsLock() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		c.leases[record.Key] = true
		c.noteLock(record.Key, write)
	}
}

// survivor returns what a delete left of an object.
func (t *Tap) survivor(ctx context.Context, resource kube.Resource, before *kube.Object) *kube.Object {
	if after := t.read(ctx, resource, kube.KeyOf(before)); after != nil && after.GetUID() == before.GetUID() {
		return after
	}
	return nil
}

// findOwners brings into the history those owners that were there before the run, such as a Node.
func (t *Tap) findOwners(ctx context.Context, object *kube.Object) {
	for _, owner := range object.GetOwnerReferences() {
		if t.config.Recorder.Knows(owner.UID) {
			continue
		}
		resource, found := t.config.Kinds.Catalog().ForKind(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind())
		if !found || !slices.Contains(resource.Verbs, "get") {
			continue
		}
		if outsider, err := t.config.Client.Get(ctx, resource, object.GetNamespace(), owner.Name); err == nil {
			t.config.Recorder.Preexisting(outsider)
		}
	}
}
