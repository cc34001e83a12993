package builtin

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func daemonSetRules() strategy.Rules[*appsv1.DaemonSet] {
	return strategy.Rules[*appsv1.DaemonSet]{
		Default: defaultDaemonSet, Prepare: countTemplates, Changed: specChanged[*appsv1.DaemonSet], Validate: judge((*problems).daemonSet),
		Warn: templateWarnings(false, templatePath, func(set *appsv1.DaemonSet) *corev1.PodTemplateSpec { return &set.Spec.Template }),
		Parts: []strategy.Part[*appsv1.DaemonSet]{{
			Name: "status", Prepare: countTemplates,
			Validate: judge(func(p *problems, set, old *appsv1.DaemonSet) {
				status := &set.Status
				p.observedGeneration(status.ObservedGeneration)
				p.collisions(status.CollisionCount, old.Status.CollisionCount)
				p.nonNegative(statusPath, counts{
					"currentNumberScheduled": &status.CurrentNumberScheduled, "desiredNumberScheduled": &status.DesiredNumberScheduled,
					"updatedNumberScheduled": &status.UpdatedNumberScheduled, "numberMisscheduled": &status.NumberMisscheduled,
					"numberReady": &status.NumberReady, "numberAvailable": &status.NumberAvailable, "numberUnavailable": &status.NumberUnavailable,
				})
			}),
		}},
		Columns: columns("Desired#", "Current#", "Ready#", "Up-to-date#", "Available#", "Node Selector", "Age", "+Containers", "+Images", "+Selector"),
		Cells: func(set *appsv1.DaemonSet) []any {
			status := &set.Status
			return append(withContainers(&set.Spec.Template,
				int64(status.DesiredNumberScheduled), int64(status.CurrentNumberScheduled), int64(status.NumberReady),
				int64(status.UpdatedNumberScheduled), int64(status.NumberAvailable), labels.FormatLabels(set.Spec.Template.Spec.NodeSelector), age(set),
			), metav1.FormatLabelSelector(set.Spec.Selector))
		},
	}
}

func defaultDaemonSet(set *appsv1.DaemonSet) {
	// The annotation is there before fields get their owners, so the writer comes to own it.
	if _, counted := set.Annotations[appsv1.DeprecatedTemplateGeneration]; !counted {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, appsv1.DeprecatedTemplateGeneration, "0")
	}
	defaultPodSpec(&set.Spec.Template.Spec)
	orDefault(&set.Spec.RevisionHistoryLimit, 10)
	update := &set.Spec.UpdateStrategy
	orValue(&update.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if update.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		orDefault(&update.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		orDefault(&update.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		orDefault(&update.RollingUpdate.MaxSurge, intstr.FromInt32(0))
	}
}

// countTemplates keeps the annotation in which the server counts a DaemonSet's templates.
func countTemplates(set, old *appsv1.DaemonSet) {
	counted := set
	if old != nil {
		counted = old
	}
	count, _ := strconv.Atoi(counted.Annotations[appsv1.DeprecatedTemplateGeneration])
	if old != nil && !equality.Semantic.DeepEqual(&set.Spec.Template, &old.Spec.Template) {
		count++
	}
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(max(count, 1)))
}

func (p *problems) daemonSet(set, old *appsv1.DaemonSet) {
	spec := &set.Spec
	if old != nil {
		p.immutable(specPath.Child("selector"), spec.Selector, old.Spec.Selector)
	}
	if spec.Selector != nil {
		p.workloadSelector(spec.Selector, "daemonset")
	}
	p.lastingTemplate(spec.Selector, &spec.Template, "DaemonSet")
	p.nonNegative(specPath, counts{"minReadySeconds": &spec.MinReadySeconds, "revisionHistoryLimit": spec.RevisionHistoryLimit})
	switch at, update := specPath.Child("updateStrategy", "rollingUpdate"), spec.UpdateStrategy.RollingUpdate; spec.UpdateStrategy.Type {
	case appsv1.OnDeleteDaemonSetStrategyType:
	case appsv1.RollingUpdateDaemonSetStrategyType:
		p.share(at.Child("maxUnavailable"), update.MaxUnavailable)
		p.share(at.Child("maxSurge"), update.MaxSurge)
		switch countTrue(magnitude(update.MaxUnavailable) != 0, magnitude(update.MaxSurge) != 0) {
		case 0:
			p.required(at.Child("maxUnavailable"), "cannot be 0 when maxSurge is 0")
		case 2:
			p.invalid(at.Child("maxSurge"), update.MaxSurge, "may not be set when maxUnavailable is non-zero")
		}
	default:
		p.add(field.NotSupported(specPath.Child("updateStrategy"), spec.UpdateStrategy, []string{"RollingUpdate", "OnDelete"}))
	}
}
