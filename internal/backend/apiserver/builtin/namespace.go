package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func namespaceRules() strategy.Rules[*corev1.Namespace] {
	return strategy.Rules[*corev1.Namespace]{
		ValidName: apivalidation.ValidateNamespaceName,
		Default: func(namespace *corev1.Namespace) {
			if namespace.Name != "" {
				metav1.SetMetaDataLabel(&namespace.ObjectMeta, corev1.LabelMetadataName, namespace.Name)
			}
			if namespace.Status.Phase == "" {
				namespace.Status.Phase = corev1.NamespaceActive
			}
		},
		Prepare: func(namespace, old *corev1.Namespace) {
			if old != nil {
				namespace.Spec.Finalizers = old.Spec.Finalizers
				return
			}
			namespace.Status.Phase = corev1.NamespaceActive
			if !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
				namespace.Spec.Finalizers = append(namespace.Spec.Finalizers, corev1.FinalizerKubernetes)
			}
		},
		Validate: judge(func(p *problems, namespace, old *corev1.Namespace) {
			for _, name := range namespace.Spec.Finalizers {
				if old == nil && name != corev1.FinalizerKubernetes && !strings.Contains(string(name), "/") {
					p.invalid(specPath.Child("finalizers"), name, "name is neither a standard finalizer name nor is it fully qualified")
				}
			}
		}),
		Terminate:      func(namespace *corev1.Namespace) { namespace.Status.Phase = corev1.NamespaceTerminating },
		Held:           func(namespace *corev1.Namespace) bool { return len(namespace.Spec.Finalizers) > 0 },
		ReturnsDeleted: true,
		Fields: func(namespace *corev1.Namespace) fields.Set {
			return fields.Set{"status.phase": string(namespace.Status.Phase)}
		},
		Parts: []strategy.Part[*corev1.Namespace]{{
			Name: "finalize", Verbs: []string{"update"}, Unowned: strategy.Paths("status"),
			Prepare: func(namespace, old *corev1.Namespace) { namespace.Status = old.Status },
		}, {Name: "status", Validate: judge((*problems).namespaceStatus)}},
		Columns: columns("Status", "Age"),
		Cells:   func(namespace *corev1.Namespace) []any { return []any{string(namespace.Status.Phase), age(namespace)} },
	}
}

func (p *problems) namespaceStatus(namespace, _ *corev1.Namespace) {
	switch at, phase := statusPath.Child("Phase"), namespace.Status.Phase; {
	case namespace.DeletionTimestamp == nil && phase != corev1.NamespaceActive:
		p.invalid(at, phase, "may only be 'Active' if `deletionTimestamp` is empty")
	case namespace.DeletionTimestamp != nil && phase != corev1.NamespaceTerminating:
		p.invalid(at, phase, "may only be 'Terminating' if `deletionTimestamp` is not empty")
	}
}
