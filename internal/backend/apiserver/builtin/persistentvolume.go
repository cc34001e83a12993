package builtin

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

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
		Validate: judge((*problems).persistentVolume),
		Warn: func(volume, _ *corev1.PersistentVolume) []string {
			var w warnings
			w.classAnnotation(volume.Annotations)
			if volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle {
				w.add(specPath.Child("persistentVolumeReclaimPolicy"),
					"The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.")
			}
			return w
		},
		Parts: []strategy.Part[*corev1.PersistentVolume]{{Name: "status", Prepare: timePhase}},
	}
}

// timePhase notes when a volume's phase changed, unless the writer does.
func timePhase(volume, old *corev1.PersistentVolume) {
	status := &volume.Status
	orValue(&status.LastPhaseTransitionTime, old.Status.LastPhaseTransitionTime)
	if status.Phase != old.Status.Phase && status.LastPhaseTransitionTime.Equal(old.Status.LastPhaseTransitionTime) {
		status.LastPhaseTransitionTime = new(metav1.Now().Rfc3339Copy())
	}
}

func (p *problems) persistentVolume(volume, old *corev1.PersistentVolume) {
	spec := &volume.Spec
	if len(spec.AccessModes) == 0 {
		p.required(specPath.Child("accessModes"), "")
	}
	p.accessModes(specPath.Child("accessModes"), spec.AccessModes)
	if len(spec.Capacity) == 0 {
		p.required(specPath.Child("capacity"), "")
	}
	if size, sized := spec.Capacity[corev1.ResourceStorage]; !sized || len(spec.Capacity) > 1 {
		p.add(field.NotSupported(specPath.Child("capacity"), spec.Capacity, []string{"storage"}))
	} else if size.Sign() <= 0 {
		p.invalid(specPath.Child("capacity").Key("storage"), size.String(), "must be greater than zero")
	}
	oneOf(p, specPath.Child("persistentVolumeReclaimPolicy"), spec.PersistentVolumeReclaimPolicy, "Delete", "Recycle", "Retain")
	optionalOneOf(p, specPath, "volumeMode", spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
	p.optionalFormat(specPath.Child("storageClassName"), spec.StorageClassName, validation.IsDNS1123Subdomain)
	if required := valueOf(spec.NodeAffinity).Required; required != nil {
		p.nodeSelector(specPath.Child("nodeAffinity", "required"), required)
	} else if spec.NodeAffinity != nil {
		p.required(specPath.Child("nodeAffinity", "required"), "must specify required node constraints")
	}
	p.persistentSource(spec)
	if old == nil {
		return
	}
	if source, was := &spec.PersistentVolumeSource, &old.Spec.PersistentVolumeSource; !equality.Semantic.DeepEqual(source, was) {
		p.forbidden(specPath.Child("persistentvolumesource"), "spec.persistentvolumesource is immutable after creation\n"+diff.Diff(was, source))
	}
	p.immutable(field.NewPath("volumeMode"), spec.VolumeMode, old.Spec.VolumeMode)
	if old.Spec.NodeAffinity != nil {
		p.immutable(field.NewPath("nodeAffinity"), spec.NodeAffinity, old.Spec.NodeAffinity)
	}
}

func (p *problems) persistentSource(spec *corev1.PersistentVolumeSpec) {
	given := givenFields(&spec.PersistentVolumeSource)
	if len(given) == 0 {
		p.required(specPath, "must specify a volume type")
		return
	}
	switch at := specPath.Child(given[0]); given[0] {
	case "hostPath":
		p.hostPath(at, spec.HostPath)
	case "nfs":
		p.nfs(at, spec.NFS)
	case "local":
		p.format(at.Child("path"), spec.Local.Path, backstepFaults)
		if spec.NodeAffinity == nil {
			p.required(specPath.Child("nodeAffinity"), "Local volume requires node affinity")
		}
	case "csi":
		p.format(at.Child("driver"), spec.CSI.Driver, driverNameFaults)
		p.present(at.Child("volumeHandle"), spec.CSI.VolumeHandle)
	}
	for _, name := range given[1:] {
		p.forbidden(specPath.Child(name), "may not specify more than 1 volume type")
	}
}
