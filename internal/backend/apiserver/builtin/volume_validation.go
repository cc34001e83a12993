package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// volumeSources holds a pod's sound volumes by name. A mount of any other is a problem of its own.
type volumeSources map[string]*corev1.VolumeSource

func (p *problems) volumes(at *field.Path, volumes []corev1.Volume) volumeSources {
	sound := volumeSources{}
	for i := range volumes {
		volume, at, before := &volumes[i], at.Index(i), len(*p)
		p.volumeSource(at, &volume.VolumeSource)
		p.format(at.Child("name"), volume.Name, validation.IsDNS1123Label)
		if sound[volume.Name] != nil {
			p.add(field.Duplicate(at.Child("name"), volume.Name))
		}
		if len(*p) == before {
			sound[volume.Name] = &volume.VolumeSource
		}
	}
	return sound
}

// volumeSourceOrder is the order in which the real server meets the common sources. It checks the
// first that is set and refuses the others.
var volumeSourceOrder = []string{"emptyDir", "hostPath", "secret", "nfs", "persistentVolumeClaim", "downwardAPI", "configMap", "projected", "csi", "ephemeral", "image"}

func (p *problems) volumeSource(at *field.Path, source *corev1.VolumeSource) {
	given := givenFields(source)
	if len(given) == 0 {
		return
	}
	slices.SortStableFunc(given, func(a, b string) int { return slices.Index(volumeSourceOrder, a) - slices.Index(volumeSourceOrder, b) })
	switch at := at.Child(given[0]); given[0] {
	case "emptyDir":
		if limit := source.EmptyDir.SizeLimit; limit != nil && limit.Sign() < 0 {
			p.forbidden(at.Child("sizeLimit"), "SizeLimit field must be a valid resource quantity")
		}
	case "hostPath":
		p.hostPath(at, source.HostPath)
	case "nfs":
		p.nfs(at, source.NFS)
	case "csi":
		p.format(at.Child("driver"), source.CSI.Driver, driverNameFaults)
	case "downwardAPI":
		p.fileMode(at.Child("defaultMode"), source.DownwardAPI.DefaultMode)
		p.downwardFiles(at, source.DownwardAPI.Items)
	case "projected":
		p.projection(at, source.Projected)
	case "secret":
		p.present(at.Child("secretName"), source.Secret.SecretName)
		p.projectedFiles(at, source.Secret.DefaultMode, source.Secret.Items)
	case "configMap":
		p.present(at.Child("name"), source.ConfigMap.Name)
		p.projectedFiles(at, source.ConfigMap.DefaultMode, source.ConfigMap.Items)
	case "persistentVolumeClaim":
		p.present(at.Child("claimName"), source.PersistentVolumeClaim.ClaimName)
	case "ephemeral":
		if template := source.Ephemeral.VolumeClaimTemplate; template == nil {
			p.required(at.Child("volumeClaimTemplate"), "")
		} else {
			p.claimSpec(at.Child("volumeClaimTemplate", "spec"), &template.Spec)
		}
	}
	for _, name := range given[1:] {
		p.forbidden(at.Child(name), "may not specify more than 1 volume type")
	}
}

func (p *problems) projectedFiles(at *field.Path, mode *int32, items []corev1.KeyToPath) {
	p.fileMode(at.Child("defaultMode"), mode)
	for i, item := range items {
		at := at.Child("items").Index(i)
		p.present(at.Child("key"), item.Key)
		p.format(at.Child("path"), item.Path, filePathFaults)
		p.fileMode(at.Child("mode"), item.Mode)
	}
}

func (p *problems) fileMode(at *field.Path, mode *int32) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		p.invalid(at, *mode, "must be a number between 0 and 0777 (octal), both inclusive")
	}
}

func (p *problems) hostPath(at *field.Path, source *corev1.HostPathVolumeSource) {
	p.format(at.Child("path"), source.Path, backstepFaults)
	optionalOneOf(p, at, "type", source.Type, "", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket")
}

func (p *problems) nfs(at *field.Path, source *corev1.NFSVolumeSource) {
	p.present(at.Child("server"), source.Server)
	p.present(at.Child("path"), source.Path)
	if !strings.HasPrefix(source.Path, "/") {
		p.invalid(at.Child("path"), source.Path, "must be an absolute path")
	}
}

func driverNameFaults(name string) []string {
	return validation.IsDNS1123Subdomain(strings.ToLower(name))
}

func (p *problems) downwardFiles(at *field.Path, files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		p.format(at.Child("path"), file.Path, filePathFaults)
		p.fileMode(at.Child("mode"), file.Mode)
		switch {
		case file.FieldRef != nil:
			p.podField(at.Child("fieldRef"), file.FieldRef.FieldPath, fieldsForFiles)
			if file.ResourceFieldRef != nil {
				p.invalid(at, "resource", "fieldRef and resourceFieldRef can not be specified simultaneously")
			}
		case file.ResourceFieldRef == nil:
			p.required(at, "one of fieldRef and resourceFieldRef is required")
		case p.present(at.Child("resourceFieldRef", "containerName"), file.ResourceFieldRef.ContainerName):
			p.resourceField(at.Child("resourceFieldRef"), file.ResourceFieldRef)
		}
	}
}

func (p *problems) projection(volume *field.Path, projected *corev1.ProjectedVolumeSource) {
	p.fileMode(volume.Child("defaultMode"), projected.DefaultMode)
	taken := map[string]bool{}
	take := func(path, by string) {
		if taken[path] && path != "" {
			p.invalid(volume, by, "conflicting duplicate paths")
		}
		taken[path] = true
	}
	keys := func(at *field.Path, name string, items []corev1.KeyToPath) {
		p.present(at.Child("name"), name)
		p.projectedFiles(at, nil, items)
		for _, item := range items {
			take(item.Path, name)
		}
	}
	for i, source := range projected.Sources {
		at := volume.Child("sources").Index(i)
		if source.Secret != nil {
			keys(at.Child("secret"), source.Secret.Name, source.Secret.Items)
		}
		if source.ConfigMap != nil {
			keys(at.Child("configMap"), source.ConfigMap.Name, source.ConfigMap.Items)
		}
		files := valueOf(source.DownwardAPI).Items
		p.downwardFiles(at.Child("downwardAPI"), files)
		for _, file := range files {
			take(file.Path, file.Path)
		}
		if token := source.ServiceAccountToken; token != nil {
			if seconds := valueOf(token.ExpirationSeconds); seconds < 600 {
				p.invalid(at.Child("serviceAccountToken", "expirationSeconds"), seconds, "may not specify a duration less than 10 minutes")
			}
			p.format(volume.Child("path"), token.Path, filePathFaults)
		}
		if len(givenFields(&source)) > 1 {
			p.forbidden(at, "may not specify more than 1 volume type per source")
		}
	}
}

func backstepFaults(path string) []string {
	if strings.Contains("/"+path+"/", "/../") {
		return []string{"must not contain '..'"}
	}
	return nil
}

func descendingPathFaults(path string) (faults []string) {
	if strings.HasPrefix(path, "/") {
		faults = append(faults, "must be a relative path")
	}
	return append(faults, backstepFaults(path)...)
}

// filePathFaults also refuses the names that the kubelet keeps for itself in a volume.
func filePathFaults(path string) []string {
	faults := descendingPathFaults(path)
	if strings.HasPrefix(path, "..") && !strings.HasPrefix(path, "../") {
		faults = append(faults, "must not start with '..'")
	}
	return faults
}

func (p *problems) mounts(list *field.Path, container *corev1.Container, volumes volumeSources) {
	paths := map[string]bool{}
	for i, mount := range container.VolumeMounts {
		at := list.Index(i)
		p.present(at.Child("name"), mount.Name)
		if volumes[mount.Name] == nil {
			p.add(field.NotFound(at.Child("name"), mount.Name))
		}
		p.present(at.Child("mountPath"), mount.MountPath)
		if paths[mount.MountPath] {
			p.invalid(at.Child("mountPath"), mount.MountPath, "must be unique")
		}
		paths[mount.MountPath] = true
		p.optionalFormat(list.Child("subPath"), mount.SubPath, descendingPathFaults)
		if mount.SubPathExpr != "" {
			if mount.SubPath != "" {
				p.invalid(at.Child("subPathExpr"), mount.SubPathExpr, "subPathExpr and subPath are mutually exclusive")
			}
			p.format(list.Child("subPathExpr"), mount.SubPathExpr, descendingPathFaults)
		}
		optionalOneOf(p, list, "mountPropagation", mount.MountPropagation, "Bidirectional", "HostToContainer", "None")
		if valueOf(mount.MountPropagation) == corev1.MountPropagationBidirectional && !valueOf(valueOf(container.SecurityContext).Privileged) {
			p.forbidden(list.Child("mountPropagation"), "Bidirectional mount propagation is available only to privileged containers")
		}
		optionalOneOf(p, list, "recursiveReadOnly", mount.RecursiveReadOnly, "Disabled", "Enabled", "IfPossible")
		if mode := valueOf(mount.RecursiveReadOnly); !mount.ReadOnly && (mode == corev1.RecursiveReadOnlyEnabled || mode == corev1.RecursiveReadOnlyIfPossible) {
			p.forbidden(list.Child("recursiveReadOnly"), "may only be specified when readOnly is true")
		}
	}
}

func (p *problems) device(at *field.Path, device corev1.VolumeDevice, volumes volumeSources) {
	p.present(at.Child("name"), device.Name)
	if source := volumes[device.Name]; source == nil {
		p.add(field.NotFound(at.Child("name"), device.Name))
	} else if source.PersistentVolumeClaim == nil && source.Ephemeral == nil {
		p.invalid(at.Child("name"), device.Name, "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode")
	}
	p.format(at.Child("devicePath"), device.DevicePath, backstepFaults)
}
