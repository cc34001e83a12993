package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) identity(at *field.Path, name string, id *int64) {
	if id != nil {
		p.invalid(at.Child(name), *id, validation.IsValidUserID(*id)...)
	}
}

func (p *problems) podSecurity(at *field.Path, security *corev1.PodSecurityContext) {
	p.identity(at, "fsGroup", security.FSGroup)
	p.identity(at, "runAsUser", security.RunAsUser)
	p.identity(at, "runAsGroup", security.RunAsGroup)
	for i, group := range security.SupplementalGroups {
		p.invalid(at.Child("supplementalGroups").Index(i), group, validation.IsValidGroupID(group)...)
	}
	names := map[string]bool{}
	for i, sysctl := range security.Sysctls {
		at := at.Child("sysctls").Index(i).Child("name")
		p.present(at, sysctl.Name)
		p.unique(at, sysctl.Name, names)
	}
	optionalOneOf(p, at, "fsGroupChangePolicy", security.FSGroupChangePolicy, "Always", "OnRootMismatch")
	optionalOneOf(p, at, "supplementalGroupsPolicy", security.SupplementalGroupsPolicy, "Merge", "Strict")
	optionalOneOf(p, at, "seLinuxChangePolicy", security.SELinuxChangePolicy, "MountOption", "Recursive")
	p.profiles(at, security.SeccompProfile, security.AppArmorProfile)
}

func (p *problems) containerSecurity(at *field.Path, security *corev1.SecurityContext, pod *corev1.PodSpec) {
	p.identity(at, "runAsUser", security.RunAsUser)
	p.identity(at, "runAsGroup", security.RunAsGroup)
	optionalOneOf(p, at, "procMount", security.ProcMount, "Default", "Unmasked")
	if valueOf(security.ProcMount) == corev1.UnmaskedProcMount && !isFalse(pod.HostUsers) {
		p.invalid(at.Child("procMount"), security.ProcMount, "`hostUsers` must be false to use `Unmasked`")
	}
	p.profiles(at, security.SeccompProfile, security.AppArmorProfile)
	if !isFalse(security.AllowPrivilegeEscalation) {
		return
	}
	if valueOf(security.Privileged) {
		p.invalid(at, security, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
	}
	if slices.Contains(valueOf(security.Capabilities).Add, "CAP_SYS_ADMIN") {
		p.invalid(at, security, "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN")
	}
}

func isFalse(flag *bool) bool { return flag != nil && !*flag }

func (p *problems) profiles(at *field.Path, seccomp *corev1.SeccompProfile, appArmor *corev1.AppArmorProfile) {
	if seccomp != nil {
		p.profile(at.Child("seccompProfile"), "seccomp", string(seccomp.Type), seccomp.LocalhostProfile)
	}
	if appArmor != nil {
		p.profile(at.Child("appArmorProfile"), "AppArmor", string(appArmor.Type), appArmor.LocalhostProfile)
	}
}

func (p *problems) profile(at *field.Path, system, source string, file *string) {
	requiredOneOf(p, at.Child("type"), source, "Localhost", "RuntimeDefault", "Unconfined")
	if source == "Localhost" && file == nil {
		p.required(at.Child("localhostProfile"), "must be set when "+system+" type is Localhost")
	} else if source != "Localhost" && file != nil {
		p.invalid(at.Child("localhostProfile"), *file, "can only be set when "+system+" type is Localhost")
	}
}

// hostSharing checks that what a pod shares with its node goes together.
func (p *problems) hostSharing(at *field.Path, spec *corev1.PodSpec) {
	if spec.HostPID && valueOf(spec.ShareProcessNamespace) {
		p.invalid(at.Child("shareProcessNamespace"), true, "ShareProcessNamespace and HostPID cannot both be enabled")
	}
	for i, shared := range [...]bool{spec.HostNetwork, spec.HostPID, spec.HostIPC} {
		if shared && isFalse(spec.HostUsers) {
			p.forbidden(at.Child([...]string{"hostNetwork", "HostPID", "HostIPC"}[i]), "when `hostUsers` is false")
		}
	}
}
