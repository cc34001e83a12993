package builtin

import (
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func replicaSetRules() strategy.Rules[*appsv1.ReplicaSet] {
	return strategy.Rules[*appsv1.ReplicaSet]{
		Default: func(set *appsv1.ReplicaSet) {
			orDefault(&set.Spec.Replicas, 1)
			defaultPodSpec(&set.Spec.Template.Spec)
		},
		Changed: specChanged[*appsv1.ReplicaSet],
		Validate: judge(func(p *problems, set, old *appsv1.ReplicaSet) {
			p.nonNegative(specPath, counts{"replicas": set.Spec.Replicas, "minReadySeconds": &set.Spec.MinReadySeconds})
			if p.workloadSelector(set.Spec.Selector, "deployment") {
				p.lastingTemplate(set.Spec.Selector, &set.Spec.Template, "ReplicaSet")
			}
			if old != nil {
				p.immutable(specPath.Child("selector"), set.Spec.Selector, old.Spec.Selector)
			}
		}),
		Warn: templateWarnings(true, templatePath, func(set *appsv1.ReplicaSet) *corev1.PodTemplateSpec { return &set.Spec.Template }),
		Scale: scale(func(set *appsv1.ReplicaSet) (**int32, int32, *metav1.LabelSelector) {
			return &set.Spec.Replicas, set.Status.Replicas, set.Spec.Selector
		}),
		Parts: statusPart(func(p *problems, set, _ *appsv1.ReplicaSet) {
			status := &set.Status
			p.observedGeneration(status.ObservedGeneration)
			p.replicaCounts(status.Replicas, counts{
				"fullyLabeledReplicas": &status.FullyLabeledReplicas, "readyReplicas": &status.ReadyReplicas, "availableReplicas": &status.AvailableReplicas,
			}, "readyReplicas")
		}),
		Fields: func(set *appsv1.ReplicaSet) fields.Set {
			return fields.Set{"status.replicas": strconv.Itoa(int(set.Status.Replicas))}
		},
		Columns: columns("Desired#", "Current#", "Ready#", "Age", "+Containers", "+Images", "+Selector"),
		Cells: func(set *appsv1.ReplicaSet) []any {
			return append(withContainers(&set.Spec.Template, int64(*set.Spec.Replicas), int64(set.Status.Replicas), int64(set.Status.ReadyReplicas), age(set)),
				metav1.FormatLabelSelector(set.Spec.Selector))
		},
	}
}

func replicationControllerRules() strategy.Rules[*corev1.ReplicationController] {
	type controller = corev1.ReplicationController
	return strategy.Rules[*controller]{
		Default: func(c *controller) {
			orDefault(&c.Spec.Replicas, 1)
			if template := c.Spec.Template; template != nil {
				defaultPodSpec(&template.Spec)
				inheritLabels(&c.Spec.Selector, maps.Clone(template.Labels))
				inheritLabels(&c.Labels, maps.Clone(template.Labels))
			}
		},
		Changed: specChanged[*controller], OrphansByDefault: true,
		Validate: judge(func(p *problems, c, _ *controller) {
			nonNegative(p, specPath.Child("replicas"), c.Spec.Replicas)
			if len(c.Spec.Selector) == 0 {
				p.required(specPath.Child("selector"), "")
			}
			if c.Spec.Template == nil {
				p.required(specPath.Child("template"), "")
			} else {
				p.lastingTemplate(&metav1.LabelSelector{MatchLabels: c.Spec.Selector}, c.Spec.Template, "ReplicationController")
			}
		}),
		Parts: statusPart(func(p *problems, c, _ *controller) {
			status := &c.Status
			p.replicaCounts(status.Replicas, counts{
				"fullyLabeledReplicas": &status.FullyLabeledReplicas, "readyReplicas": &status.ReadyReplicas, "availableReplicas": &status.AvailableReplicas,
			}, "readyReplicas")
		}),
		Fields: func(c *controller) fields.Set {
			return fields.Set{"status.replicas": strconv.Itoa(int(c.Status.Replicas))}
		},
		Scale: scale(func(c *controller) (**int32, int32, *metav1.LabelSelector) {
			return &c.Spec.Replicas, c.Status.Replicas, &metav1.LabelSelector{MatchLabels: c.Spec.Selector}
		}),
	}
}

func inheritLabels(labels *map[string]string, from map[string]string) {
	if len(*labels) == 0 {
		*labels = from
	}
}
