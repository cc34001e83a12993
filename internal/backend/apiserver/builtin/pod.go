package builtin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func podRules() strategy.Rules[*corev1.Pod] {
	return strategy.Rules[*corev1.Pod]{
		Default: defaultPod, Admit: admitPod, Confirm: confirmPod,
		Prepare: preparePod, Changed: specChanged[*corev1.Pod], Validate: judge((*problems).pod),
		Warn: func(pod, old *corev1.Pod) []string {
			if old != nil {
				return nil
			}
			return append(nameWarnings(pod.Name, "the Pod's hostname"), podWarnings(nil, pod.Annotations, &pod.Spec)...)
		},
		GracePeriod: podGracePeriod, ReturnsDeleted: true,
		Fields: func(pod *corev1.Pod) fields.Set {
			return fields.Set{
				"spec.nodeName": pod.Spec.NodeName, "spec.restartPolicy": string(pod.Spec.RestartPolicy),
				"spec.schedulerName": pod.Spec.SchedulerName, "spec.serviceAccountName": pod.Spec.ServiceAccountName,
				"spec.hostNetwork": strconv.FormatBool(pod.Spec.HostNetwork), "status.phase": string(pod.Status.Phase),
				"status.podIP": pod.Status.PodIP, "status.nominatedNodeName": pod.Status.NominatedNodeName,
			}
		},
		Columns: columns("Ready", "Status", "Restarts", "Age", "+IP", "+Node", "+Nominated Node", "+Readiness Gates"), Cells: podCells,
		Parts: []strategy.Part[*corev1.Pod]{
			{
				Name: "ephemeralcontainers", Unowned: strategy.Paths("status"), Validate: judge((*problems).ephemeralContainers),
				Prepare: changingOnly(func(spec, wanted *corev1.PodSpec) { spec.EphemeralContainers = wanted.EphemeralContainers }),
			},
			{Name: "resize", Unowned: strategy.Paths("status"), Prepare: changingOnly(resizeContainers), Validate: judge((*problems).podResize)},
			{
				Name: "status", Prepare: preparePodStatus, Validate: judge((*problems).podStatus),
				Unowned: fieldpath.NewSet(fieldpath.MakePathOrDie("spec"),
					fieldpath.MakePathOrDie("metadata", "deletionTimestamp"), fieldpath.MakePathOrDie("metadata", "ownerReferences")),
			},
		},
	}
}

// defaultPod adds the defaults that a pod gets and a template does not.
func defaultPod(pod *corev1.Pod) {
	defaultPodSpec(&pod.Spec)
	orDefault(&pod.Spec.EnableServiceLinks, true)
	if *pod.Spec.TerminationGracePeriodSeconds < 0 {
		*pod.Spec.TerminationGracePeriodSeconds = 1
	}
	for _, container := range containersOf(&pod.Spec) {
		fillResources(&container.Resources.Requests, container.Resources.Limits)
		for i := range container.Ports {
			if pod.Spec.HostNetwork {
				orValue(&container.Ports[i].HostPort, container.Ports[i].ContainerPort)
			}
		}
	}
	status := &pod.Status
	if len(status.PodIPs) > 0 {
		orValue(&status.PodIP, status.PodIPs[0].IP)
	}
	if status.PodIP != "" && (len(status.PodIPs) == 0 || status.PodIPs[0].IP != status.PodIP) {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
}

func preparePod(pod, old *corev1.Pod) {
	if old != nil {
		return
	}
	resolveLabelKeys(pod)
	adoptAppArmor(pod)
	completePodResources(pod)
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qualityOfService(&pod.Spec)}
	if len(pod.Spec.SchedulingGates) > 0 {
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now().Rfc3339Copy(),
			Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
		}}
	}
}

// podGracePeriod is zero for a pod that no kubelet has to stop.
func podGracePeriod(pod *corev1.Pod, requested *int64) int64 {
	if pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
		return 0
	}
	orDefault(&requested, valueOf(pod.Spec.TerminationGracePeriodSeconds))
	if *requested < 0 {
		return 1
	}
	return *requested
}

func (p *problems) pod(pod, old *corev1.Pod) {
	p.podSpec(specPath, &pod.Spec)
	p.podAnnotations(metadataPath, pod.Annotations, &pod.Spec)
	for at, container := range containersAt(specPath, &pod.Spec) {
		if strings.TrimSpace(container.Image) != container.Image {
			p.invalid(at.Child("image"), container.Image, "must not have leading or trailing whitespace")
		}
	}
	for i, volume := range pod.Spec.Volumes {
		for j, source := range valueOf(volume.Projected).Sources {
			if source.ServiceAccountToken != nil && pod.Spec.ServiceAccountName == "" {
				p.forbidden(specPath.Child("volumes").Index(i).Child("projected", "sources").Index(j).Child("serviceAccountToken"),
					"must not be specified when serviceAccountName is not set")
			}
		}
	}
	if old != nil {
		p.podUpdate(&pod.Spec, &old.Spec)
		return
	}
	if len(pod.Spec.EphemeralContainers) > 0 {
		p.forbidden(specPath.Child("ephemeralContainers"), "cannot be set on create")
	}
	if pod.Spec.NodeName != "" && len(pod.Spec.SchedulingGates) > 0 {
		p.forbidden(specPath.Child("nodeName"), "cannot be set until all schedulingGates have been cleared")
	}
}

const frozenPodSpec = "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`," +
	"`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations)," +
	"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"

func (p *problems) podUpdate(spec, old *corev1.PodSpec) {
	const fixedContainers = "pod updates may not add or remove containers"
	deadline, deadlinePath := spec.ActiveDeadlineSeconds, specPath.Child("activeDeadlineSeconds")
	switch {
	case len(spec.Containers) != len(old.Containers):
		p.forbidden(specPath.Child("containers"), fixedContainers)
		return
	case len(spec.InitContainers) != len(old.InitContainers):
		p.forbidden(specPath.Child("initContainers"), fixedContainers)
		return
	case old.ActiveDeadlineSeconds == nil:
	case deadline == nil:
		p.invalid(deadlinePath, deadline, "must not update from a positive integer to nil value")
	case *deadline > *old.ActiveDeadlineSeconds:
		p.invalid(deadlinePath, *deadline, "must be less than or equal to previous value")
	}
	if slices.ContainsFunc(old.Tolerations, func(had corev1.Toleration) bool {
		return !slices.ContainsFunc(spec.Tolerations, func(has corev1.Toleration) bool { return has.MatchToleration(&had) })
	}) {
		p.forbidden(specPath.Child("tolerations"), "existing toleration can not be modified except its tolerationSeconds")
	}
	for i, gate := range spec.SchedulingGates {
		if !slices.Contains(old.SchedulingGates, gate) {
			p.forbidden(specPath.Child("schedulingGates").Index(i).Child("name"),
				fmt.Sprintf("only deletion is allowed, but found new scheduling gate '%s'", gate.Name))
		}
	}
	rest, before := spec.DeepCopy(), containersOf(old)
	for i, container := range containersOf(rest) {
		container.Image = before[i].Image
	}
	rest.ActiveDeadlineSeconds, rest.Tolerations, rest.SchedulingGates = old.ActiveDeadlineSeconds, old.Tolerations, old.SchedulingGates
	if len(old.SchedulingGates) > 0 {
		if !labels.SelectorFromValidatedSet(old.NodeSelector).Matches(labels.Set(spec.NodeSelector)) {
			p.invalid(specPath.Child("nodeSelector"), spec.NodeSelector, "only additions to spec.nodeSelector are allowed (no mutations or deletions)")
		}
		rest.NodeSelector, rest.Affinity = old.NodeSelector, old.Affinity
	}
	if !equality.Semantic.DeepEqual(rest, old) {
		p.forbidden(specPath, frozenPodSpec+"\n"+diff.Diff(old, rest))
	}
}

// changingOnly returns the Prepare of a subresource that takes one part of a pod's spec.
func changingOnly(take func(spec, wanted *corev1.PodSpec)) func(pod, old *corev1.Pod) {
	return func(pod, old *corev1.Pod) {
		result := old.DeepCopy()
		take(&result.Spec, &pod.Spec)
		result.ResourceVersion, result.ManagedFields = pod.ResourceVersion, pod.ManagedFields
		*pod = *result
	}
}

func resizeContainers(spec, wanted *corev1.PodSpec) {
	for _, container := range containersOf(spec) {
		for _, resized := range containersOf(wanted) {
			if resized.Name == container.Name {
				container.Resources, container.ResizePolicy = resized.Resources, resized.ResizePolicy
			}
		}
	}
}

func (p *problems) podResize(pod, old *corev1.Pod) {
	p.podSpec(specPath, &pod.Spec)
	if qualityOfService(&pod.Spec) != qualityOfService(&old.Spec) {
		p.invalid(specPath, pod.Status.QOSClass, "Pod QOS Class may not change as a result of resizing")
	}
	before, i := containersOf(&old.Spec), 0
	for at, container := range containersAt(specPath, &pod.Spec) {
		p.resized(at, "requests", container.Resources.Requests, before[i].Resources.Requests)
		p.resized(at, "limits", container.Resources.Limits, before[i].Resources.Limits)
		i++
	}
}

func (p *problems) resized(container *field.Path, what string, list, old corev1.ResourceList) {
	for _, name := range sortedKeys(old) {
		if _, kept := list[name]; !kept {
			p.forbidden(container.Child("resources", what), "resource "+what+" cannot be removed")
		}
	}
	list, old = list.DeepCopy(), old.DeepCopy()
	for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		delete(list, name)
		delete(old, name)
	}
	if !equality.Semantic.DeepEqual(list, old) {
		p.forbidden(specPath, "only cpu and memory resources are mutable")
	}
}

func (p *problems) ephemeralContainers(pod, old *corev1.Pod) {
	p.podSpec(specPath, &pod.Spec)
	at, containers := specPath.Child("ephemeralContainers"), pod.Spec.EphemeralContainers
	for _, had := range old.Spec.EphemeralContainers {
		i := slices.IndexFunc(containers, func(has corev1.EphemeralContainer) bool { return has.Name == had.Name })
		if i < 0 {
			p.forbidden(at, fmt.Sprintf("existing ephemeral containers %q may not be removed\n", had.Name))
		} else if !equality.Semantic.DeepEqual(had, containers[i]) {
			p.forbidden(at, fmt.Sprintf("existing ephemeral containers %q may not be changed\n%s", had.Name, diff.Diff(had, containers[i])))
		}
	}
}

func podCells(pod *corev1.Pod) []any {
	state, ready, restarts := string(pod.Status.Phase), 0, int32(0)
	for _, container := range pod.Status.ContainerStatuses {
		ready, restarts = ready+countTrue(container.Ready), restarts+container.RestartCount
		if reason := valueOf(container.State.Waiting).Reason + valueOf(container.State.Terminated).Reason; reason != "" {
			state = reason
		}
	}
	if pod.DeletionTimestamp != nil {
		state = "Terminating"
	}
	gates := none
	if len(pod.Spec.ReadinessGates) > 0 {
		open := 0
		for _, condition := range pod.Status.Conditions {
			open += countTrue(condition.Status == corev1.ConditionTrue &&
				slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: condition.Type}))
		}
		gates = fraction(open, len(pod.Spec.ReadinessGates))
	}
	return []any{
		fraction(ready, len(pod.Spec.Containers)), state, strconv.Itoa(int(restarts)), age(pod),
		orNone(pod.Status.PodIP), orNone(pod.Spec.NodeName), orNone(pod.Status.NominatedNodeName), gates,
	}
}

func podTemplateRules() strategy.Rules[*corev1.PodTemplate] {
	return strategy.Rules[*corev1.PodTemplate]{
		Default: func(template *corev1.PodTemplate) { defaultPodSpec(&template.Template.Spec) },
		Changed: func(template, old *corev1.PodTemplate) bool {
			return !equality.Semantic.DeepEqual(&template.Template, &old.Template)
		},
		Validate: judge(func(p *problems, template, _ *corev1.PodTemplate) {
			p.podTemplate(field.NewPath("template"), &template.Template)
		}),
		ReturnsDeleted: true,
	}
}
