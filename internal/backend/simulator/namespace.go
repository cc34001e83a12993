package simulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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
		if err := s.registerNode(ctx); err != nil {
			return err
		}
		if subject.deleteSent || s.cache.objects[keyOf(serviceAccountKind, name, defaultServiceAccount)] != nil {
			return nil
		}
		return s.create(ctx, serviceAccountKind, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: defaultServiceAccount}})
	}
	if contents := s.cache.inNamespace[name]; len(contents) > 0 {
		return s.emptyNamespace(ctx, subject, contents.sorted())
	}
	namespace := *typed[corev1.Namespace](subject)
	own := slices.Index(namespace.Spec.Finalizers, corev1.FinalizerKubernetes)
	if own < 0 {
		return nil
	}
	namespace.Spec.Finalizers = slices.Delete(slices.Clone(namespace.Spec.Finalizers), own, own+1)
	return s.update(ctx, subject, &namespace, "finalize")
}

// emptyNamespace deletes the pods, and the rest once those have gone, so that none outlives its policies.
func (s *Simulator) emptyNamespace(ctx context.Context, subject *entry, contents []*entry) error {
	if pods := filter(contents, func(e *entry) bool { return e.key.GroupKind() == podKind }); len(pods) > 0 {
		contents = pods
	}
	// One object that cannot be deleted does not save the others.
	var failures []error
	for _, object := range contents {
		if !object.terminating() {
			failures = append(failures, s.delete(ctx, object, metav1.DeletePropagationBackground))
		}
	}
	failure := errors.Join(failures...)
	stuck := isRefusal(failure) || !slices.ContainsFunc(contents, func(e *entry) bool { return !e.deleting })
	if !stuck || s.options.DeletionsOnly {
		return failure
	}
	return cmp.Or(s.reportRemains(ctx, subject, contents, failure), failure)
}

// reportRemains writes the conditions that say what keeps a deleted namespace.
func (s *Simulator) reportRemains(ctx context.Context, subject *entry, remains []*entry, failure error) error {
	resources, finalizers := map[string]int{}, map[string]int{}
	for _, object := range remains {
		resource, _ := s.catalog().ForKind(object.key.GroupKind())
		resources[resource.Plural+"."+object.key.Group]++
		for _, name := range object.finalizers {
			finalizers[name]++
		}
	}
	list := func(counts map[string]int, verb string) string {
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf("%s %s %d resource instances", name, verb, counts[name]))
		}
		return strings.Join(parts, ", ")
	}
	namespace := typed[corev1.Namespace](subject)
	edited := namespace.DeepCopy()
	set := func(name corev1.NamespaceConditionType, isTrue bool, reason, message string) {
		condition := corev1.NamespaceCondition{Type: name, Status: conditionStatus(isTrue), Reason: reason, Message: message, LastTransitionTime: now()}
		conditions := edited.Status.Conditions
		i := slices.IndexFunc(conditions, func(old corev1.NamespaceCondition) bool { return old.Type == name })
		if i < 0 {
			edited.Status.Conditions = append(conditions, condition)
			return
		}
		if conditions[i].Status == condition.Status {
			condition.LastTransitionTime = conditions[i].LastTransitionTime
		}
		conditions[i] = condition
	}
	set(corev1.NamespaceDeletionDiscoveryFailure, false, "ResourcesDiscovered", "All resources successfully discovered")
	set(corev1.NamespaceDeletionGVParsingFailure, false, "ParsedGroupVersions", "All legacy kube types successfully parsed")
	if failure != nil {
		set(corev1.NamespaceDeletionContentFailure, true, "ContentDeletionFailed", "Failed to delete all resource types: "+failure.Error())
	} else {
		set(corev1.NamespaceDeletionContentFailure, false, "ContentDeleted", "All content successfully deleted, may be waiting on finalization")
	}
	set(corev1.NamespaceContentRemaining, true, "SomeResourcesRemain", "Some resources are remaining: "+list(resources, "has"))
	if len(finalizers) > 0 {
		set(corev1.NamespaceFinalizersRemaining, true, "SomeFinalizersRemain", "Some content in the namespace has finalizers remaining: "+list(finalizers, "in"))
	} else {
		set(corev1.NamespaceFinalizersRemaining, false, "ContentHasNoFinalizers", "All content-preserving finalizers finished")
	}
	if equality.Semantic.DeepEqual(&namespace.Status, &edited.Status) {
		return nil
	}
	return s.update(ctx, subject, edited, "status")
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
