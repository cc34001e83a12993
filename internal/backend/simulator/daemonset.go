package simulator

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	daemonSetKind       = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	daemonSetController = controller{
		kind: daemonSetKind, reconcile: (*Simulator).reconcileDaemonSet,
		watches: watches{nodeKind: (*Simulator).enqueueDaemonSets},
	}
)

func (s *Simulator) enqueueDaemonSets(*entry) {
	for _, set := range s.cache.ofKind[daemonSetKind].sorted() {
		s.enqueueObject(set)
	}
}

func (s *Simulator) reconcileDaemonSet(ctx context.Context, subject *entry) error {
	set := typed[appsv1.DaemonSet](subject)
	pods, err := s.claimChildren(ctx, subject, podKind, set.Spec.Selector, nil)
	if err != nil {
		return err
	}
	hash, hosts := hashOf(&set.Spec.Template), s.hostsFor(&set.Spec.Template.Spec)
	updated := func(pod *entry) bool { return pod.labels[appsv1.DefaultDaemonSetUniqueLabelKey] == hash }
	replaces := set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	occupied := map[string]bool{}
	for _, pod := range pods {
		host := typed[corev1.Pod](pod).Spec.NodeName
		surplus := occupied[host] || !slices.Contains(hosts, host)
		if !pod.terminating() && (surplus || podFinished(pod) || replaces && !updated(pod)) {
			return s.delete(ctx, pod, "")
		}
		occupied[host] = true
	}
	for _, host := range hosts {
		if !occupied[host] {
			pod := newPod(subject, &set.Spec.Template, labels.Set{appsv1.DefaultDaemonSetUniqueLabelKey: hash})
			pod.Spec.NodeName, pod.Spec.SchedulingGates = host, nil
			return s.create(ctx, podKind, pod)
		}
	}
	active, ready := filter(pods, podActive), count(pods, podReady)
	edited := *set
	edited.Status = appsv1.DaemonSetStatus{
		ObservedGeneration: set.Generation, Conditions: set.Status.Conditions,
		DesiredNumberScheduled: int32(len(hosts)), CurrentNumberScheduled: int32(len(active)), UpdatedNumberScheduled: count(active, updated),
		NumberReady: ready, NumberAvailable: ready, NumberUnavailable: int32(len(hosts)) - ready,
	}
	return s.updateStatus(ctx, subject, pods, set, &edited)
}

// hostsFor returns the Nodes that a pod's nodeSelector admits, or with no Nodes the simulated one.
func (s *Simulator) hostsFor(spec *corev1.PodSpec) []string {
	if len(s.cache.ofKind[nodeKind]) == 0 {
		return []string{nodeName}
	}
	var hosts []string
	for _, host := range s.cache.ofKind[nodeKind].sorted() {
		if labels.ValidatedSetSelector(spec.NodeSelector).Matches(labels.Set(host.object.GetLabels())) {
			hosts = append(hosts, host.key.Name)
		}
	}
	return hosts
}
