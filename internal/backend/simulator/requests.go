package simulator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
)

var errNotServed = errors.New("the server does not serve the kind")

// staleError says that the server has a later state of an object than the cache.
type staleError struct{ key kube.Key }

func (e *staleError) Error() string { return "a change to " + e.key.String() + " has yet to arrive" }

// isRefusal reports whether the server turned a write down, as opposed to not being reached.
func isRefusal(err error) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) || errors.Is(err, errNotServed)
}

// send makes one write to the object that key names, and handles the reply if there is one.
func (s *Simulator) send(key kube.Key, write func(kube.Resource) (*kube.Object, error)) error {
	resource, served := s.catalog().ForKind(key.GroupKind())
	if !served {
		return fmt.Errorf("%w %s", errNotServed, key.GroupKind())
	}
	known := s.cache.objects[key]
	if known != nil {
		// Asking at another version than the one reported could need a conversion webhook.
		if reported, err := s.catalog().ForVersion(known.object.GroupVersionKind()); err == nil {
			resource = reported
		}
	}
	s.requests++
	reply, err := write(resource)
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return &staleError{keyOf(namespaceKind, "", key.Namespace)}
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err) && key.Name != "", apierrors.IsNotFound(err) && known != nil:
		return &staleError{key}
	case err == nil && reply != nil:
		s.handleChange(kube.Change{Type: watch.Modified, Object: reply}, true)
	}
	return err
}

func (s *Simulator) create(ctx context.Context, kind schema.GroupKind, object kube.Builtin) error {
	return s.send(keyOf(kind, object.GetNamespace(), object.GetName()), func(resource kube.Resource) (*kube.Object, error) {
		return s.client.CreateBuiltin(ctx, resource, object)
	})
}

// update replaces an object or a subresource with an edited shallow copy of its known state.
func (s *Simulator) update(ctx context.Context, target *entry, edited kube.Builtin, subresource string) error {
	// They are costly to send, and the server keeps them when an update leaves them out.
	edited.SetManagedFields(nil)
	return s.send(target.key, func(resource kube.Resource) (*kube.Object, error) {
		return s.client.UpdateBuiltin(ctx, resource, edited, subresource)
	})
}

// fields is a part of a JSON merge patch.
type fields = map[string]any

// patch merges changes into an object, provided that it is still in its known state.
func (s *Simulator) patch(ctx context.Context, target *entry, changes fields) error {
	metadata, _ := changes["metadata"].(fields)
	if metadata == nil {
		metadata = fields{}
	}
	metadata["resourceVersion"] = target.object.GetResourceVersion()
	changes["metadata"] = metadata
	body, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	return s.send(target.key, func(resource kube.Resource) (*kube.Object, error) {
		return s.client.Patch(ctx, resource, target.key.Namespace, target.key.Name, kube.Patch{Type: types.MergePatchType, Body: body})
	})
}

func (s *Simulator) setOwners(ctx context.Context, target *entry, owners []metav1.OwnerReference) error {
	if len(owners) == 0 {
		owners = nil
	}
	return s.patch(ctx, target, fields{"metadata": fields{"ownerReferences": owners}})
}

func (s *Simulator) removeFinalizer(ctx context.Context, target *entry, finalizer string) error {
	var kept []string
	for _, name := range target.finalizers {
		if name != finalizer {
			kept = append(kept, name)
		}
	}
	return s.patch(ctx, target, fields{"metadata": fields{"finalizers": kept}})
}

// delete deletes an object, provided that it is still in its known state. With no policy, the
// object's own finalizers decide. A pod gets its grace period only with Delays, and only once.
func (s *Simulator) delete(ctx context.Context, target *entry, policy metav1.DeletionPropagation) error {
	options := metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &target.uid, ResourceVersion: new(target.object.GetResourceVersion())},
	}
	if policy != "" {
		options.PropagationPolicy = &policy
	}
	if target.key.GroupKind() == podKind && (!s.options.Delays || target.deleting) {
		options.GracePeriodSeconds = new(int64(0))
	}
	err := s.send(target.key, func(resource kube.Resource) (*kube.Object, error) {
		return nil, s.client.Delete(ctx, resource, target.key.Namespace, target.key.Name, options)
	})
	target.deleteSent = target.deleteSent || err == nil
	return err
}

func (s *Simulator) deleteAll(ctx context.Context, targets []*entry) error {
	for _, target := range targets {
		if err := s.delete(ctx, target, metav1.DeletePropagationBackground); err != nil {
			return err
		}
	}
	return nil
}
