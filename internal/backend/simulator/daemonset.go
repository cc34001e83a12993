package simulator

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

var (
	daemonSetKind       = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	daemonSetController = controller{
		kind: daemonSetKind, reconcile: (*Simulator).reconcileDaemonSet,
		watches: watches{nodeKind: enqueueAll(daemonSetKind)},
	}
)

func (s *Simulator) reconcileDaemonSet(ctx context.Context, subject *entry) error {
	set := typed[appsv1.DaemonSet](subject)
	pods, err := s.claimChildren(ctx, subject, podKind, set.Spec.Selector, nil)
	if err != nil {
		return err
	}
	hash := hashOf(&set.Spec.Template)
	hosts, tolerated := s.hostsFor(&set.Spec.Template.Spec)
	updated := func(pod *entry) bool { return pod.labels[appsv1.DefaultDaemonSetUniqueLabelKey] == hash }
	placed := filter(pods, func(pod *entry) bool { return slices.Contains(hosts, hostOf(pod)) })
	available := s.countAvailable(placed, set.Spec.MinReadySeconds)
	replaces := func(pod *entry) bool {
		update := set.Spec.UpdateStrategy.RollingUpdate
		if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType || updated(pod) {
			return false
		}
		return !s.options.staged() || update == nil || !s.podAvailable(pod, set.Spec.MinReadySeconds) ||
			len(hosts)-int(available) < max(scaled(update.MaxUnavailable, len(hosts), true), 1)
	}
	occupied := map[string]bool{}
	for _, pod := range pods {
		host := hostOf(pod)
		surplus := occupied[host] || !slices.Contains(tolerated, host)
		if !pod.terminating() && (surplus || podFinished(pod) || replaces(pod)) {
			return s.delete(ctx, pod, "")
		}
		occupied[host] = true
	}
	for _, host := range hosts {
		if !occupied[host] {
			return s.create(ctx, podKind, s.newDaemonPod(subject, hash, host))
		}
	}
	active := filter(placed, podActive)
	edited := *set
	edited.Status = appsv1.DaemonSetStatus{
		ObservedGeneration: set.Generation, Conditions: set.Status.Conditions,
		DesiredNumberScheduled: int32(len(hosts)), CurrentNumberScheduled: int32(len(active)), UpdatedNumberScheduled: count(active, updated),
		NumberReady: count(placed, podReady), NumberAvailable: available, NumberUnavailable: int32(len(hosts)) - available,
		NumberMisscheduled: count(pods, podActive) - int32(len(active)),
	}
	return s.updateStatus(ctx, subject, pods, set, &edited)
}

// newDaemonPod returns the pod for a host. One that cannot be scheduled names the host by affinity, as real ones do.
func (s *Simulator) newDaemonPod(subject *entry, hash, host string) *corev1.Pod {
	pod := s.newPod(subject, &typed[appsv1.DaemonSet](subject).Spec.Template, labels.Set{appsv1.DefaultDaemonSetUniqueLabelKey: hash})
	pod.Spec.NodeName, pod.Spec.SchedulingGates = host, nil
	if s.unschedulable(&pod.Spec) {
		named := []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{host}}}
		pod.Spec.NodeName, pod.Spec.Affinity = "", &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: named}}},
		}}
	}
	return pod
}

// hostOf returns the Node that a DaemonSet's pod runs on or waits for, or "".
func hostOf(pod *entry) string {
	spec := &typed[corev1.Pod](pod).Spec
	if spec.NodeName != "" || spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return spec.NodeName
	}
	for _, term := range ptr.Deref(spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms {
		if len(term.MatchFields) > 0 && len(term.MatchFields[0].Values) > 0 {
			return term.MatchFields[0].Values[0]
		}
	}
	return ""
}

// hostsFor returns the Nodes that should get a pod, and those on which one may stay. With no Nodes,
// both are the simulated machine.
func (s *Simulator) hostsFor(spec *corev1.PodSpec) (hosts, tolerated []string) {
	if len(s.cache.ofKind[nodeKind]) == 0 && !s.options.Node {
		return []string{nodeName}, []string{nodeName}
	}
	for _, node := range s.cache.ofKind[nodeKind].sorted() {
		if !labels.ValidatedSetSelector(spec.NodeSelector).Matches(labels.Set(node.object.GetLabels())) || repels(node, spec, corev1.TaintEffectNoExecute) {
			continue
		}
		if tolerated = append(tolerated, node.key.Name); !repels(node, spec, corev1.TaintEffectNoSchedule) {
			hosts = append(hosts, node.key.Name)
		}
	}
	return hosts, tolerated
}
