package simulator

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
)

var (
	namespaceKind       = schema.GroupKind{Kind: "Namespace"}
	serviceAccountKind  = schema.GroupKind{Kind: "ServiceAccount"}
	namespaceController = controller{
		kind: namespaceKind, reconcile: (*Simulator).reconcileNamespace, handlesDeletion: true,
		watches: watches{serviceAccountKind: (*Simulator).enqueueNamespaceOf},
	}
)

const defaultServiceAccount = "default"

func (s *Simulator) enqueueNamespaceOf(account *entry) {
	if account.key.Name == defaultServiceAccount {
		s.enqueueKey(keyOf(namespaceKind, "", account.key.Namespace))
	}
}

// reconcileNamespace gives a namespace its ServiceAccount, or empties a deleted one and lets it go.
func (s *Simulator) reconcileNamespace(ctx context.Context, subject *entry) error {
	name := subject.key.Name
	if !subject.deleting {
		if subject.deleteSent || s.cache.objects[keyOf(serviceAccountKind, name, defaultServiceAccount)] != nil {
			return nil
		}
		return s.create(ctx, serviceAccountKind, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: defaultServiceAccount}})
	}
	if contents := s.cache.inNamespace[name]; len(contents) > 0 {
		// One object that cannot be deleted does not save the others.
		var failures []error
		for _, object := range contents.sorted() {
			if !object.terminating() {
				failures = append(failures, s.delete(ctx, object, metav1.DeletePropagationBackground))
			}
		}
		return errors.Join(failures...)
	}
	namespace := *typed[corev1.Namespace](subject)
	own := slices.Index(namespace.Spec.Finalizers, corev1.FinalizerKubernetes)
	if own < 0 {
		return nil
	}
	namespace.Spec.Finalizers = slices.Delete(slices.Clone(namespace.Spec.Finalizers), own, own+1)
	return s.update(ctx, subject, &namespace, "finalize")
}

// ObserveNamespaces tells the simulator of the namespaces that were there before any change, so
// that they get their ServiceAccounts too.
func (s *Simulator) ObserveNamespaces(ctx context.Context) error {
	resource, _ := s.catalog().ForKind(namespaceKind)
	existing, err := s.client.List(ctx, resource, "", "")
	for _, namespace := range existing {
		s.Observe(kube.Change{Type: watch.Added, Object: namespace})
	}
	return err
}
