package run

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/history"
)

// recordInput records one of the harness's own writes.
func (o *Objects) recordInput(request history.Request, write history.Write, body []byte, err error) {
	if err == nil {
		request.Code, request.Key, request.Writes = http.StatusOK, kube.KeyOf(write.Object()), []history.Write{write}
	} else {
		request.Error, request.Sent = err.Error(), tap.SentSecret(request.Key, body)
	}
	if refusal, refused := errors.AsType[*apierrors.StatusError](err); refused {
		request.Code = int(refusal.Status().Code)
	}
	o.run.Recorder.Add(history.Entry{Input: &request})
}

// Create makes an object.
func (o *Objects) Create(resource kube.Resource, object *kube.Object) (*kube.Object, error) {
	created, err := o.client.Create(o.run.Context, resource, object)
	var body []byte
	if err != nil {
		body, _ = object.MarshalJSON() // The request was made of it.
	}
	o.recordInput(history.Request{Verb: "create", Key: kube.KeyOf(object), Resource: resource.Plural}, history.Write{After: created}, body, err)
	return created, err
}

// Patch changes an object.
func (o *Objects) Patch(resource kube.Resource, before *kube.Object, patch kube.Patch) (*kube.Object, error) {
	key := kube.KeyOf(before)
	after, err := o.client.Patch(o.run.Context, resource, key.Namespace, key.Name, patch)
	if err == nil && after.GetKind() != resource.Kind {
		after, err = o.client.Get(o.run.Context, resource, key.Namespace, key.Name)
	}
	request := history.Request{Verb: "patch", Key: key, Resource: resource.Plural, Subresource: patch.Subresource}
	o.recordInput(request, history.Write{Before: before, After: after}, patch.Body, err)
	return after, err
}

// Merge is Patch with a JSON merge patch that sets one top-level field.
func (o *Objects) Merge(object *kube.Object, subresource, field string, value any) (*kube.Object, error) {
	t, err := o.TargetOf(object)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(map[string]any{field: value})
	if err != nil {
		return nil, err
	}
	return o.Patch(t.Resource, object, kube.Patch{Type: types.MergePatchType, Body: body, Subresource: subresource})
}

// Delete removes an object.
func (o *Objects) Delete(resource kube.Resource, before *kube.Object, cascade metav1.DeletionPropagation) error {
	key := kube.KeyOf(before)
	err := o.client.Delete(o.run.Context, resource, key.Namespace, key.Name, metav1.DeleteOptions{PropagationPolicy: &cascade})
	write := history.Write{Before: before}
	if err == nil {
		if after, _ := o.Get(Target{resource, key}); after != nil && after.GetUID() == before.GetUID() {
			write.After = after
		}
	}
	o.recordInput(history.Request{Verb: "delete", Key: key, Resource: resource.Plural, Cascade: string(cascade)}, write, nil, err)
	return err
}

// Discard deletes an object that may be gone already.
func (o *Objects) Discard(object *kube.Object) error {
	t, err := o.TargetOf(object)
	if err != nil {
		return err
	}
	o.run.Recorder.NoteInput()
	return ignoreNotFound(o.Delete(t.Resource, object, metav1.DeletePropagationBackground))
}

// DropFinalizers removes some finalizers from an object, which may be nil or gone.
func (o *Objects) DropFinalizers(object *kube.Object, drop func(string) bool) error {
	if object == nil || !slices.ContainsFunc(object.GetFinalizers(), drop) {
		return nil
	}
	t, err := o.TargetOf(object)
	if err != nil {
		return err
	}
	o.run.Recorder.NoteInput()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current, err := o.Get(t)
		if current != nil {
			_, err = o.Merge(current, "", "metadata", map[string]any{
				"resourceVersion": current.GetResourceVersion(), "finalizers": slices.DeleteFunc(current.GetFinalizers(), drop),
			})
		}
		return ignoreNotFound(err)
	})
}

// NoteWritten remembers the status and the finalizers that a write of the scenario set.
func (o *Objects) NoteWritten(before, after *kube.Object, subresource string, written []byte) {
	key := kube.KeyOf(after)
	o.status[key] = o.status[key] || subresource == "status"
	for _, finalizer := range after.GetFinalizers() {
		if (before == nil || !slices.Contains(before.GetFinalizers(), finalizer)) && strings.Contains(string(written), finalizer) {
			o.finalizers[key] = append(o.finalizers[key], finalizer)
		}
	}
}

// releaseLease deletes a Lease or another leader lock, unless its owner's deletion will.
func (o *Objects) releaseLease(key kube.Key) error {
	resource, _ := o.Catalog().ForKind(key.GroupKind())
	lease, err := o.Get(Target{resource, key})
	if !kube.IsLock(lease) || len(lease.GetOwnerReferences()) > 0 {
		return err
	}
	return ignoreNotFound(o.Delete(resource, lease, metav1.DeletePropagationBackground))
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
