package builtin

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func statefulSetRules() strategy.Rules[*appsv1.StatefulSet] {
	return strategy.Rules[*appsv1.StatefulSet]{
		Default: defaultStatefulSet, Changed: specChanged[*appsv1.StatefulSet],
		ValidName: apivalidation.NameIsDNSLabel, Validate: judge((*problems).statefulSet),
		Warn: templateWarnings(false, templatePath, func(set *appsv1.StatefulSet) *corev1.PodTemplateSpec { return &set.Spec.Template }),
		Scale: scale(func(set *appsv1.StatefulSet) (**int32, int32, *metav1.LabelSelector) {
			return &set.Spec.Replicas, set.Status.Replicas, set.Spec.Selector
		}),
		Parts: statusPart(func(p *problems, set, old *appsv1.StatefulSet) {
			status := &set.Status
			p.observedGeneration(status.ObservedGeneration)
			p.collisions(status.CollisionCount, old.Status.CollisionCount)
			p.replicaCounts(status.Replicas, counts{
				"readyReplicas": &status.ReadyReplicas, "currentReplicas": &status.CurrentReplicas,
				"updatedReplicas": &status.UpdatedReplicas, "availableReplicas": &status.AvailableReplicas,
			}, "status.readyReplicas")
		}),
		Columns: columns("Ready", "Age", "+Containers", "+Images"),
		Cells: func(set *appsv1.StatefulSet) []any {
			return withContainers(&set.Spec.Template, fraction(set.Status.ReadyReplicas, *set.Spec.Replicas), age(set))
		},
	}
}

func defaultStatefulSet(set *appsv1.StatefulSet) {
	spec := &set.Spec
	defaultPodSpec(&spec.Template.Spec)
	orDefault(&spec.Replicas, 1)
	orDefault(&spec.RevisionHistoryLimit, 10)
	orValue(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	// A set that names the RollingUpdate type itself gets no rollingUpdate block.
	update := &spec.UpdateStrategy
	if update.Type == "" {
		update.Type = appsv1.RollingUpdateStatefulSetStrategyType
		orDefault(&update.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if update.Type == appsv1.RollingUpdateStatefulSetStrategyType && update.RollingUpdate != nil {
		orDefault(&update.RollingUpdate.Partition, 0)
		orDefault(&update.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
	}
	orDefault(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	orValue(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	orValue(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	for i := range spec.VolumeClaimTemplates {
		claim := &spec.VolumeClaimTemplates[i]
		claim.APIVersion, claim.Kind = "v1", "PersistentVolumeClaim"
		defaultClaim(claim)
	}
}

func (p *problems) statefulSet(set, old *appsv1.StatefulSet) {
	spec := &set.Spec
	if policy := spec.PodManagementPolicy; policy != appsv1.OrderedReadyPodManagement && policy != appsv1.ParallelPodManagement {
		p.invalid(specPath.Child("podManagementPolicy"), policy, "must be 'OrderedReady' or 'Parallel'")
	}
	p.statefulSetUpdate(specPath.Child("updateStrategy"), spec.UpdateStrategy)
	retention, at := spec.PersistentVolumeClaimRetentionPolicy, specPath.Child("persistentVolumeClaimRetentionPolicy")
	oneOf(p, at.Child("whenDeleted"), retention.WhenDeleted, "Retain", "Delete")
	oneOf(p, at.Child("whenScaled"), retention.WhenScaled, "Retain", "Delete")
	if old == nil {
		for i := range spec.VolumeClaimTemplates {
			p.claimSpec(specPath.Child("volumeClaimTemplates").Index(i).Child("spec"), &spec.VolumeClaimTemplates[i].Spec)
		}
		p.optionalFormat(specPath.Child("serviceName"), spec.ServiceName, validation.IsDNS1123Label)
	}
	p.nonNegative(specPath, counts{"replicas": spec.Replicas, "minReadySeconds": &spec.MinReadySeconds, "ordinals.start": new(valueOf(spec.Ordinals).Start)})
	if p.workloadSelector(spec.Selector, "statefulset") {
		p.lastingTemplate(spec.Selector, memberTemplate(spec), "StatefulSet")
	}
	if old != nil {
		p.immutable(specPath.Child("selector"), spec.Selector, old.Spec.Selector)
		p.immutable(specPath.Child("volumeClaimTemplates"), spec.VolumeClaimTemplates, old.Spec.VolumeClaimTemplates)
		p.immutable(specPath.Child("serviceName"), spec.ServiceName, old.Spec.ServiceName)
		p.immutable(specPath.Child("podManagementPolicy"), spec.PodManagementPolicy, old.Spec.PodManagementPolicy)
	}
}

func (p *problems) statefulSetUpdate(at *field.Path, update appsv1.StatefulSetUpdateStrategy) {
	switch rolling := update.RollingUpdate; {
	case update.Type != appsv1.RollingUpdateStatefulSetStrategyType && update.Type != appsv1.OnDeleteStatefulSetStrategyType:
		p.invalid(at, update, "must be 'RollingUpdate' or 'OnDelete'")
	case rolling == nil:
	case update.Type == appsv1.OnDeleteStatefulSetStrategyType:
		p.invalid(at.Child("rollingUpdate"), rolling, "only allowed for updateStrategy 'RollingUpdate'")
	default:
		nonNegative(p, at.Child("rollingUpdate", "partition"), rolling.Partition)
		p.share(at.Child("rollingUpdate", "maxUnavailable"), rolling.MaxUnavailable)
		if magnitude(rolling.MaxUnavailable) == 0 {
			p.invalid(at.Child("rollingUpdate", "maxUnavailable"), rolling.MaxUnavailable, "cannot be 0")
		}
	}
}

// memberTemplate returns the template as its pods will have it, with a volume for each claim.
func memberTemplate(spec *appsv1.StatefulSetSpec) *corev1.PodTemplateSpec {
	template := spec.Template
	template.Spec.Hostname, template.Spec.Subdomain, template.Spec.Volumes = "", "", nil
	for _, claim := range spec.VolumeClaimTemplates {
		template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}})
	}
	for _, volume := range spec.Template.Spec.Volumes {
		if !slices.ContainsFunc(spec.VolumeClaimTemplates, func(claim corev1.PersistentVolumeClaim) bool { return claim.Name == volume.Name }) {
			template.Spec.Volumes = append(template.Spec.Volumes, volume)
		}
	}
	return &template
}

func controllerRevisionRules() strategy.Rules[*appsv1.ControllerRevision] {
	return strategy.Rules[*appsv1.ControllerRevision]{
		Validate: judge(func(p *problems, revision, old *appsv1.ControllerRevision) {
			nonNegative(p, field.NewPath("revision"), &revision.Revision)
			if old == nil && revision.Data.Raw == nil {
				p.required(field.NewPath("data"), "data is mandatory")
			}
			if old != nil && !sameJSON(revision.Data.Raw, old.Data.Raw) {
				p.invalid(field.NewPath("data"), revision.Data, apivalidation.FieldImmutableErrorMsg)
			}
		}),
	}
}

func sameJSON(a, b []byte) bool {
	var first, second any
	return bytes.Equal(a, b) || json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}
