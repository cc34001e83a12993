package builtin

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func claimRules() strategy.Rules[*corev1.PersistentVolumeClaim] {
	return strategy.Rules[*corev1.PersistentVolumeClaim]{
		Default: defaultClaim, DefaultedOnRead: func(*corev1.PersistentVolumeClaim) bool { return true },
		Admit: admitClaim, Prepare: mirrorDataSource, Validate: judge((*problems).claim), Confirm: confirmClaim, ReturnsDeleted: true,
		Parts: statusPart(func(p *problems, claim, _ *corev1.PersistentVolumeClaim) {
			if size := claim.Status.Capacity.Storage(); size.Sign() < 0 {
				p.invalid(statusPath.Child("capacity").Key("storage"), size.Value(), "must be a valid resource quantity")
			}
		}),
		Warn: func(claim, _ *corev1.PersistentVolumeClaim) []string {
			var w warnings
			w.classAnnotation(claim.Annotations)
			w.fractionalBytes(specPath, claim.Spec.Resources.Limits, claim.Spec.Resources.Requests, corev1.ResourceStorage)
			return w
		},
		Columns: columns("Status", "Volume", "Capacity", "Access Modes", "StorageClass", "VolumeAttributesClass", "Age", "+VolumeMode"), Cells: claimCells,
	}
}

func (w *warnings) classAnnotation(annotations map[string]string) {
	if _, annotated := annotations[corev1.BetaStorageClassAnnotation]; annotated {
		w.add(metadataPath.Child("annotations").Key(corev1.BetaStorageClassAnnotation), `deprecated since v1.8; use "storageClassName" attribute instead`)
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
	if valueOf(valueOf(spec.DataSourceRef).Namespace) != "" {
		spec.DataSourceRef = nil // Sources in other namespaces are off by default.
	}
	if source := spec.DataSource; source != nil && spec.DataSourceRef == nil {
		// The old field drops in silence any source but the two that it was made for.
		if kind := valueOf(source.APIGroup) + "/" + source.Kind; kind != "/PersistentVolumeClaim" && kind != "snapshot.storage.k8s.io/VolumeSnapshot" {
			spec.DataSource = nil
			return
		}
		orDefault(&spec.DataSourceRef, corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	}
	if source := spec.DataSourceRef; source != nil {
		orDefault(&spec.DataSource, corev1.TypedLocalObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	}
}

func (p *problems) claimSpec(at *field.Path, spec *corev1.PersistentVolumeClaimSpec) {
	modes := at.Child("accessModes")
	if len(spec.AccessModes) == 0 {
		p.required(modes, "at least 1 access mode is required")
	}
	p.selector(at.Child("selector"), spec.Selector)
	p.accessModes(modes, spec.AccessModes)
	if size, given := spec.Resources.Requests[corev1.ResourceStorage]; !given {
		p.required(at.Child("resources").Key("storage"), "")
	} else if size.Sign() <= 0 {
		p.invalid(at.Child("resources").Key("storage"), size.String(), "must be greater than zero")
	}
	p.optionalFormat(at.Child("storageClassName"), valueOf(spec.StorageClassName), validation.IsDNS1123Subdomain)
	oneOf(p, at.Child("volumeMode"), *spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
	source, reference := spec.DataSource, spec.DataSourceRef
	if source != nil {
		p.dataSource(at.Child("dataSource"), valueOf(source.APIGroup), source.Kind, source.Name)
	}
	if reference != nil {
		p.dataSource(at.Child("dataSourceRef"), valueOf(reference.APIGroup), reference.Kind, reference.Name)
	}
	if source != nil && reference != nil && (valueOf(source.APIGroup) != valueOf(reference.APIGroup) || source.Kind != reference.Kind || source.Name != reference.Name) {
		p.invalid(at, "dataSource", "must match dataSourceRef")
	}
}

func (p *problems) accessModes(at *field.Path, modes []corev1.PersistentVolumeAccessMode) {
	for _, mode := range modes {
		oneOf(p, at, mode, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	}
	if len(modes) > 1 && slices.Contains(modes, corev1.ReadWriteOncePod) {
		p.forbidden(at, "may not use ReadWriteOncePod with other access modes")
	}
}

func (p *problems) dataSource(at *field.Path, group, kind, name string) {
	p.present(at.Child("name"), name)
	p.present(at.Child("kind"), kind)
	p.optionalFormat(at.Child("apiGroup"), group, validation.IsDNS1123Subdomain)
	if group == "" && kind != "PersistentVolumeClaim" {
		p.invalid(at, kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup")
	}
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
