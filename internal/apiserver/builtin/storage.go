package builtin

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
)

func claimRules() strategy.Rules[*corev1.PersistentVolumeClaim] {
	return strategy.Rules[*corev1.PersistentVolumeClaim]{
		Default: defaultClaim, Admit: admitClaim, Prepare: mirrorDataSource, Validate: judge((*problems).claim), ReturnsDeleted: true,
		Columns: columns("Status", "Volume", "Capacity", "Access Modes", "StorageClass", "VolumeAttributesClass", "Age", "+VolumeMode"), Cells: claimCells,
	}
}

func defaultClaim(claim *corev1.PersistentVolumeClaim) {
	defaultClaimSpec(&claim.Spec)
	orValue(&claim.Status.Phase, corev1.ClaimPending)
}

func defaultClaimSpec(spec *corev1.PersistentVolumeClaimSpec) {
	orDefault(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundToMillis(spec.Resources.Requests, spec.Resources.Limits)
}

// mirrorDataSource keeps the old and the new field for a claim's source in step.
func mirrorDataSource(claim, _ *corev1.PersistentVolumeClaim) {
	spec := &claim.Spec
	if source := spec.DataSource; source != nil {
		orDefault(&spec.DataSourceRef, corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	}
	if source := spec.DataSourceRef; source != nil && valueOf(source.Namespace) == "" {
		orDefault(&spec.DataSource, corev1.TypedLocalObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	}
}

func (p *problems) claimSpec(at *field.Path, spec *corev1.PersistentVolumeClaimSpec) {
	modes := at.Child("accessModes")
	if len(spec.AccessModes) == 0 {
		p.required(modes, "at least 1 access mode is required")
	}
	p.selector(at.Child("selector"), spec.Selector)
	for _, mode := range spec.AccessModes {
		oneOf(p, modes, mode, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	}
	if len(spec.AccessModes) > 1 && slices.Contains(spec.AccessModes, corev1.ReadWriteOncePod) {
		p.forbidden(modes, "may not use ReadWriteOncePod with other access modes")
	}
	if size, given := spec.Resources.Requests[corev1.ResourceStorage]; !given {
		p.required(at.Child("resources").Key("storage"), "")
	} else if size.Sign() <= 0 {
		p.invalid(at.Child("resources").Key("storage"), size.String(), "must be greater than zero")
	}
	p.optionalFormat(at.Child("storageClassName"), valueOf(spec.StorageClassName), validation.IsDNS1123Subdomain)
	oneOf(p, at.Child("volumeMode"), *spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
}

func (p *problems) claim(claim, old *corev1.PersistentVolumeClaim) {
	p.claimSpec(specPath, &claim.Spec)
	if old == nil {
		return
	}
	allowed, size := old.Spec.DeepCopy(), claim.Spec.Resources.Requests.Storage()
	orValue(&allowed.VolumeName, claim.Spec.VolumeName)
	orValue(&allowed.StorageClassName, claim.Spec.StorageClassName)
	if old.Status.Phase == corev1.ClaimBound && allowed.Resources.Requests != nil {
		allowed.Resources.Requests[corev1.ResourceStorage], allowed.VolumeAttributesClassName = *size, claim.Spec.VolumeAttributesClassName
	}
	if !equality.Semantic.DeepEqual(allowed, &claim.Spec) {
		p.forbidden(specPath, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims\n"+diff.Diff(allowed, &claim.Spec))
	}
	if size.Cmp(*old.Spec.Resources.Requests.Storage()) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0 {
		p.forbidden(specPath.Child("resources", "requests", "storage"), "field can not be less than status.capacity")
	}
	p.immutable(field.NewPath("volumeMode"), claim.Spec.VolumeMode, old.Spec.VolumeMode)
}

func claimCells(claim *corev1.PersistentVolumeClaim) []any {
	phase, capacity := string(claim.Status.Phase), ""
	if claim.DeletionTimestamp != nil {
		phase = "Terminating"
	}
	if claim.Spec.VolumeName != "" {
		capacity = new(claim.Status.Capacity.Storage().DeepCopy()).String()
	}
	initials := map[corev1.PersistentVolumeAccessMode]string{
		corev1.ReadWriteOnce: "RWO", corev1.ReadOnlyMany: "ROX", corev1.ReadWriteMany: "RWX", corev1.ReadWriteOncePod: "RWOP",
	}
	return []any{
		phase, claim.Spec.VolumeName, capacity, joined(claim.Status.AccessModes, func(mode corev1.PersistentVolumeAccessMode) string { return initials[mode] }),
		valueOf(claim.Spec.StorageClassName), cmp.Or(valueOf(claim.Spec.VolumeAttributesClassName), "<unset>"), age(claim), string(*claim.Spec.VolumeMode),
	}
}

func volumeRules() strategy.Rules[*corev1.PersistentVolume] {
	return strategy.Rules[*corev1.PersistentVolume]{
		Admit: admitVolume, ReturnsDeleted: true,
		Default: func(volume *corev1.PersistentVolume) {
			orValue(&volume.Status.Phase, corev1.VolumePending)
			orValue(&volume.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
			orDefault(&volume.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
			if volume.Spec.HostPath != nil {
				orDefault(&volume.Spec.HostPath.Type, corev1.HostPathUnset)
			}
		},
		Prepare: func(volume, old *corev1.PersistentVolume) {
			if old == nil {
				volume.Status.LastPhaseTransitionTime = new(metav1.Now().Rfc3339Copy())
			}
		},
		Validate: judge(func(p *problems, volume, old *corev1.PersistentVolume) {
			source := &volume.Spec.PersistentVolumeSource
			if len(volume.Spec.AccessModes) == 0 {
				p.required(specPath.Child("accessModes"), "")
			}
			if len(volume.Spec.Capacity) == 0 {
				p.required(specPath.Child("capacity"), "")
			}
			if _, sized := volume.Spec.Capacity[corev1.ResourceStorage]; !sized || len(volume.Spec.Capacity) > 1 {
				p.add(field.NotSupported(specPath.Child("capacity"), volume.Spec.Capacity, []string{"storage"}))
			}
			if len(givenFields(source)) == 0 {
				p.required(specPath, "must specify a volume type")
			}
			if old != nil && !equality.Semantic.DeepEqual(source, &old.Spec.PersistentVolumeSource) {
				p.forbidden(specPath.Child("persistentvolumesource"), "spec.persistentvolumesource is immutable after creation\n"+diff.Diff(&old.Spec.PersistentVolumeSource, source))
			}
		}),
	}
}

func storageClassRules() strategy.Rules[*storagev1.StorageClass] {
	return strategy.Rules[*storagev1.StorageClass]{
		ReturnsDeleted: true,
		Default: func(class *storagev1.StorageClass) {
			orDefault(&class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
			orDefault(&class.VolumeBindingMode, storagev1.VolumeBindingImmediate)
		},
		Validate: judge(func(p *problems, class, old *storagev1.StorageClass) {
			p.present(field.NewPath("provisioner"), class.Provisioner)
			if old != nil {
				p.immutable(field.NewPath("parameters"), class.Parameters, old.Parameters)
				p.immutable(field.NewPath("provisioner"), class.Provisioner, old.Provisioner)
				p.immutable(field.NewPath("reclaimPolicy"), class.ReclaimPolicy, old.ReclaimPolicy)
				p.immutable(field.NewPath("volumeBindingMode"), class.VolumeBindingMode, old.VolumeBindingMode)
			}
		}),
	}
}
