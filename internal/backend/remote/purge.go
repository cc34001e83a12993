package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// releaseGrace is how long Kubernetes' own finalizers get, since they free load balancers and disks.
const releaseGrace = 30 * time.Second

// cleanUp ends the run's goroutines and removes what the run made.
func (r *run) cleanUp() error {
	r.mutex.Lock()
	r.closed = true
	exposed := r.exposed
	r.mutex.Unlock()
	for _, server := range exposed {
		_ = server.Close()
	}
	r.cancel()
	r.writes.Wait()
	r.goroutines.Wait()
	if r.server.discarding.Load() {
		return nil
	}

	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if err := r.server.removeAll(ctx, r.made, r.kindsInUse(), r.changedCRDs); err != nil {
		return fmt.Errorf("cleaning up after the run in namespace %s: %w", r.namespace, err)
	}
	return nil
}

// kindsInUse returns the kinds that the run may have objects of.
func (r *run) kindsInUse() []kube.Resource {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.kinds == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.kinds.Preferred()), func(resource kube.Resource) bool {
		return !r.hasOtherWriters() && r.followers[resource.GroupKind()] == nil
	})
}

// createdObject is an object that a run made outside its namespaces, or one of those namespaces.
type createdObject struct {
	Resource        kube.Resource
	Namespace, Name string
	UID             types.UID
}

// removeAll removes what a run made. Its namespaces are searched for objects of the given kinds.
func (s *server) removeAll(ctx context.Context, made []createdObject, kinds []kube.Resource, changedCRDs []string) error {
	var admission, content, containers []target
	for _, object := range made {
		one := target{resource: object.Resource, area: area{namespace: object.Namespace, name: object.Name}, uid: object.UID}
		switch {
		case object.Resource.Group == "admissionregistration.k8s.io":
			admission = append(admission, one)
		case one.isNamespace() || object.Resource.GroupKind() == crds.GroupKind():
			containers = append(containers, one)
		default:
			content = append(content, one)
		}
	}
	// The run's webhooks no longer answer, and would refuse what follows.
	if err := errors.Join(s.purge(ctx, admission), s.definitions.disableConversion(ctx, changedCRDs)); err != nil {
		return err
	}
	for _, container := range containers {
		if !container.isNamespace() {
			continue
		}
		stillOurs, err := s.beginDeleting(ctx, container)
		if err != nil {
			return err
		}
		for _, kind := range kinds {
			removable := slices.Contains(kind.Verbs, "list") && slices.Contains(kind.Verbs, "delete")
			if stillOurs && removable && kind.Namespaced && kind.Group != "events.k8s.io" {
				content = append(content, target{resource: kind, area: area{namespace: container.area.name}})
			}
		}
	}
	if err := s.purge(ctx, content); err != nil {
		return err
	}
	return s.purge(ctx, containers)
}

// beginDeleting makes a namespace refuse new objects, so that real controllers cannot refill it. It
// reports false if the namespace is gone, or another has its name.
func (s *server) beginDeleting(ctx context.Context, namespace target) (found bool, err error) {
	err = retry(ctx, func() error {
		present, err := s.find(ctx, namespace)
		if found = len(present) > 0; !found || present[0].GetDeletionTimestamp() != nil {
			return err
		}
		// The namespace controller deletes by name, and once at work would go on in the next run's
		// namespace of that name. It leaves alone one that has no finalizer for it.
		if nameMayBeReused(present[0]) {
			if err := s.finalize(ctx, present[0]); err != nil {
				return err
			}
		}
		return s.client.Delete(ctx, namespaces, "", namespace.area.name, namespace.deleteOptions())
	})
	return found, err
}

// nameMayBeReused reports whether a later run may make a namespace of the same name.
func nameMayBeReused(namespace *kube.Object) bool {
	return !strings.HasPrefix(namespace.GetName(), namespacePrefix)
}

// finalize lets a namespace go without waiting for the namespace controller.
func (s *server) finalize(ctx context.Context, namespace *kube.Object) error {
	namespace = namespace.DeepCopy()
	delete(namespace.Object, "spec")
	_, err := s.client.Update(ctx, namespaces, namespace, "finalize")
	return err
}

// target is something to remove: all of a kind in a namespace, or the one object that has uid.
type target struct {
	resource kube.Resource
	area     area
	uid      types.UID
}

func (t target) isNamespace() bool { return t.resource.GroupKind() == namespaces.GroupKind() }

func (t target) deleteOptions() metav1.DeleteOptions {
	return metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground),
		Preconditions: &metav1.Preconditions{UID: &t.uid},
	}
}

// purge returns once the targets are gone.
func (s *server) purge(ctx context.Context, targets []target) error {
	began := time.Now()
	var group errgroup.Group
	group.SetLimit(64)
	for _, target := range targets {
		group.Go(func() error {
			return retry(ctx, func() error {
				return s.purgeOnce(ctx, target, s.realControllers && time.Since(began) < releaseGrace)
			})
		})
	}
	return group.Wait()
}

// purgeOnce removes what it finds, and fails unless nothing is left.
func (s *server) purgeOnce(ctx context.Context, target target, keepBuiltinFinalizers bool) error {
	objects, err := s.find(ctx, target)
	if err != nil || len(objects) == 0 {
		return err
	}
	var group errgroup.Group
	group.SetLimit(8)
	for _, object := range objects {
		group.Go(func() error { return s.remove(ctx, target.resource, object, keepBuiltinFinalizers) })
	}
	return cmp.Or(group.Wait(), fmt.Errorf("%s is still there", kube.KeyOf(objects[0])))
}

func (s *server) find(ctx context.Context, target target) ([]*kube.Object, error) {
	if target.area.name == "" {
		found, err := s.list(ctx, target.resource, target.area, url.Values{}, onlyMetadata)
		return found.objects, ignoreNotFound(err)
	}
	object, err := s.client.Get(ctx, target.resource, target.area.namespace, target.area.name)
	if err != nil || target.uid != "" && object.GetUID() != target.uid {
		return nil, ignoreNotFound(err)
	}
	return []*kube.Object{object}, nil
}

// remove deletes an object and takes off its finalizers. It can leave Kubernetes' own.
// A namespace must be empty by then.
func (s *server) remove(ctx context.Context, resource kube.Resource, object *kube.Object, keepBuiltinFinalizers bool) error {
	one := target{resource: resource, uid: object.GetUID()}
	namespace, name := object.GetNamespace(), object.GetName()
	if err := s.client.Delete(ctx, resource, namespace, name, one.deleteOptions()); err != nil {
		return ignoreNotFound(err)
	}
	kept := slices.DeleteFunc(object.GetFinalizers(), func(finalizer string) bool {
		releases := keepBuiltinFinalizers && isKubernetesFinalizer(finalizer)
		return !releases && finalizer != apiextensionsv1.CustomResourceCleanupFinalizer
	})
	if len(kept) < len(object.GetFinalizers()) {
		body, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": one.uid, "finalizers": kept}})
		if err != nil {
			return err
		}
		if _, err := s.client.Patch(ctx, resource, namespace, name, kube.Patch{Type: types.MergePatchType, Body: body}); err != nil {
			return ignoreNotFound(err)
		}
	}
	// If a namespace whose name may be reused still has its finalizer, the controller is at work on it.
	if !one.isNamespace() || keepBuiltinFinalizers && nameMayBeReused(object) {
		return nil
	}
	return ignoreNotFound(s.finalize(ctx, object))
}

func isKubernetesFinalizer(finalizer string) bool {
	domain, _, _ := strings.Cut(finalizer, "/")
	return strings.HasSuffix("."+domain, ".kubernetes.io")
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
