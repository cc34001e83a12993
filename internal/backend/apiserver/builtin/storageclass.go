package builtin

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func storageClassRules() strategy.Rules[*storagev1.StorageClass] {
	return strategy.Rules[*storagev1.StorageClass]{
		ReturnsDeleted: true,
		Default: func(class *storagev1.StorageClass) {
			orDefault(&class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
			orDefault(&class.VolumeBindingMode, storagev1.VolumeBindingImmediate)
		},
		Validate: judge(func(p *problems, class, old *storagev1.StorageClass) {
			p.format(field.NewPath("provisioner"), strings.ToLower(class.Provisioner), content.IsLabelKey)
			optionalOneOf(p, nil, "reclaimPolicy", class.ReclaimPolicy, "Delete", "Retain")
			optionalOneOf(p, nil, "volumeBindingMode", class.VolumeBindingMode, "Immediate", "WaitForFirstConsumer")
			if old != nil {
				p.immutable(field.NewPath("parameters"), class.Parameters, old.Parameters)
				p.immutable(field.NewPath("provisioner"), class.Provisioner, old.Provisioner)
				p.immutable(field.NewPath("reclaimPolicy"), class.ReclaimPolicy, old.ReclaimPolicy)
				p.immutable(field.NewPath("volumeBindingMode"), class.VolumeBindingMode, old.VolumeBindingMode)
			}
		}),
	}
}

func driverRules() strategy.Rules[*storagev1.CSIDriver] {
	return strategy.Rules[*storagev1.CSIDriver]{
		ReturnsDeleted: true, NeedsResourceVersion: true,
		Default: func(driver *storagev1.CSIDriver) {
			spec := &driver.Spec
			orDefault(&spec.AttachRequired, true)
			orDefault(&spec.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
			for _, flag := range [...]**bool{&spec.PodInfoOnMount, &spec.StorageCapacity, &spec.RequiresRepublish, &spec.SELinuxMount, &spec.PreventPodSchedulingIfMissing} {
				orDefault(flag, false)
			}
			if len(spec.VolumeLifecycleModes) == 0 {
				spec.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
			}
		},
		// Its generation starts at 0, and so cannot be left to Changed.
		Prepare: func(driver, old *storagev1.CSIDriver) {
			if old != nil && specChanged(driver, old) {
				driver.Generation = old.Generation + 1
			}
		},
		Validate: judge(func(p *problems, driver, old *storagev1.CSIDriver) {
			if old != nil {
				p.immutable(specPath.Child("attachedRequired"), driver.Spec.AttachRequired, old.Spec.AttachRequired)
				p.immutable(specPath.Child("volumeLifecycleModes"), driver.Spec.VolumeLifecycleModes, old.Spec.VolumeLifecycleModes)
			}
		}),
	}
}
