package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/internal/kube"
)

// members is a StatefulSet with its pods.
type members struct {
	subject *node
	set     *appsv1.StatefulSet
	pods    map[int]*node
	// The set wants the ordinals from first up to, and not including, end.
	first, end int
	// current and update name ControllerRevisions.
	current, update string
}

func (s *Simulator) reconcileStatefulSet(ctx context.Context, subject *node) error {
	set := typed[appsv1.StatefulSet](subject)
	m := &members{subject: subject, set: set, pods: map[int]*node{}, update: set.Name + "-" + hashOf(&set.Spec.Template)}
	m.first = int(valueOr(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	m.end = m.first + min(int(valueOr(set.Spec.Replicas, 1)), maxPods)
	m.current = cmp.Or(set.Status.CurrentRevision, m.update)
	if err := s.keepRevision(ctx, m); err != nil {
		return err
	}
	pods, err := s.claim(ctx, subject, podKind, set.Spec.Selector, func(pod *node) bool { return m.ordinalOf(pod) >= 0 })
	if err != nil {
		return err
	}
	for _, pod := range pods {
		m.pods[m.ordinalOf(pod)] = pod
	}
	before := s.requests
	if err := s.arrange(ctx, m); err != nil || s.requests != before {
		return err
	}
	edited := *set
	edited.Status = *m.status(pods)
	return s.report(ctx, subject, pods, set, &edited)
}

// ordinalOf returns the number in a pod's name, or -1 when the name is not one of the set's.
func (m *members) ordinalOf(pod *node) int {
	suffix, found := strings.CutPrefix(pod.key.Name, m.set.Name+"-")
	if ordinal, err := strconv.Atoi(suffix); found && err == nil {
		return ordinal
	}
	return -1
}

func (m *members) podName(ordinal int) string { return m.set.Name + "-" + strconv.Itoa(ordinal) }

func (m *members) partition() int {
	return m.first + int(valueOr(valueOr(m.set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0))
}

func (m *members) retention() appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy {
	return valueOr(m.set.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
}

// revisionData is what a ControllerRevision holds.
type revisionData struct {
	Spec struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// keepRevision stores the set's template, from which pods below a partition are later remade.
func (s *Simulator) keepRevision(ctx context.Context, m *members) error {
	if stored := s.view.objects[keyOf(revisionKind, m.set.Namespace, m.update)]; stored != nil {
		return s.adopt(ctx, m.subject, stored)
	}
	var data revisionData
	data.Spec.Template = m.set.Spec.Template
	raw, err := json.Marshal(&data)
	if err != nil {
		return err
	}
	return s.create(ctx, revisionKind, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: m.set.Namespace, Name: m.update, Labels: m.set.Spec.Template.Labels,
			OwnerReferences: []metav1.OwnerReference{m.subject.asController()},
		},
		Data:     runtime.RawExtension{Raw: raw},
		Revision: int64(len(s.view.controlled(m.subject, revisionKind)) + 1),
	})
}

// arrange creates missing pods upwards, removes surplus ones downwards, then replaces outdated
// ones downwards. Unless the set is Parallel, each move waits for the pods before it.
func (s *Simulator) arrange(ctx context.Context, m *members) error {
	ordered := m.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	for ordinal := m.first; ordinal < m.end; ordinal++ {
		if err := s.keepMember(ctx, m, ordinal); err != nil {
			return err
		}
		if pod := m.pods[ordinal]; ordered && (pod == nil || !podReady(pod)) {
			return nil
		}
	}
	for _, ordinal := range slices.Backward(slices.Sorted(maps.Keys(m.pods))) {
		if ordinal >= m.first && ordinal < m.end {
			continue
		}
		if err := s.removeMember(ctx, m, ordinal); err != nil || ordered {
			return err
		}
	}
	if m.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	for ordinal := min(m.end, m.first+len(m.pods)) - 1; ordinal >= m.partition(); ordinal-- {
		pod := m.pods[ordinal]
		if pod != nil && !pod.terminating() && pod.labels[appsv1.StatefulSetRevisionLabel] != m.update {
			return s.delete(ctx, pod, "")
		}
		if pod == nil || !podReady(pod) {
			return nil
		}
	}
	return nil
}

func (s *Simulator) keepMember(ctx context.Context, m *members, ordinal int) error {
	pod := m.pods[ordinal]
	if pod != nil && !pod.terminating() && podFinished(pod) {
		return s.delete(ctx, pod, "")
	}
	for i := range m.set.Spec.VolumeClaimTemplates {
		if err := s.keepClaim(ctx, m, &m.set.Spec.VolumeClaimTemplates[i], ordinal); err != nil {
			return err
		}
	}
	if pod != nil {
		return nil
	}
	return s.create(ctx, podKind, s.newMember(m, ordinal))
}

func (m *members) claimKey(template *corev1.PersistentVolumeClaim, ordinal int) kube.Key {
	return keyOf(claimKind, m.set.Namespace, template.Name+"-"+m.podName(ordinal))
}

// keepClaim makes the claim of a pod that is about to be created, and keeps the set as its owner
// exactly while the retention policy says that they go together.
func (s *Simulator) keepClaim(ctx context.Context, m *members, template *corev1.PersistentVolumeClaim, ordinal int) error {
	key, podMissing := m.claimKey(template, ordinal), m.pods[ordinal] == nil
	owned := m.retention().WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	switch stored := s.view.objects[key]; {
	case stored == nil && podMissing:
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: key.Namespace, Name: key.Name, Annotations: template.Annotations,
				Labels: labels.Merge(template.Labels, valueOr(m.set.Spec.Selector, metav1.LabelSelector{}).MatchLabels),
			},
			Spec: template.Spec,
		}
		if owned {
			claim.OwnerReferences = []metav1.OwnerReference{m.subject.asController()}
		}
		return s.create(ctx, claimKind, claim)
	case stored == nil:
	case stored.terminating() && podMissing:
		return &staleError{key}
	case owned:
		return s.adopt(ctx, m.subject, stored)
	case stored.controller().UID == m.subject.uid:
		return s.setOwners(ctx, stored, stored.ownersExcept(m.subject.uid))
	}
	return nil
}

func (s *Simulator) newMember(m *members, ordinal int) *corev1.Pod {
	template, revision := &m.set.Spec.Template, m.update
	if stored := s.view.objects[keyOf(revisionKind, m.set.Namespace, m.current)]; stored != nil && ordinal < m.partition() {
		var data revisionData
		if err := json.Unmarshal(typed[appsv1.ControllerRevision](stored).Data.Raw, &data); err == nil {
			template, revision = &data.Spec.Template, m.current
		}
	}
	name := m.podName(ordinal)
	pod := newPod(m.subject, template, labels.Set{
		appsv1.StatefulSetRevisionLabel: revision, appsv1.StatefulSetPodNameLabel: name, appsv1.PodIndexLabel: strconv.Itoa(ordinal),
	})
	pod.Name, pod.Spec.Hostname, pod.Spec.Subdomain, pod.Spec.Volumes = name, name, m.set.Spec.ServiceName, nil
	claimed := map[string]bool{}
	for i := range m.set.Spec.VolumeClaimTemplates {
		claim := &m.set.Spec.VolumeClaimTemplates[i]
		claimed[claim.Name] = true
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: m.claimKey(claim, ordinal).Name},
		}})
	}
	for _, volume := range template.Spec.Volumes {
		if !claimed[volume.Name] {
			pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
		}
	}
	return pod
}

func (s *Simulator) removeMember(ctx context.Context, m *members, ordinal int) error {
	var doomed []*node
	if m.retention().WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		for i := range m.set.Spec.VolumeClaimTemplates {
			doomed = append(doomed, s.view.objects[m.claimKey(&m.set.Spec.VolumeClaimTemplates[i], ordinal)])
		}
	}
	// Claims go first, since nothing would remember them once the pod is gone.
	return s.deleteAll(ctx, filter(append(doomed, m.pods[ordinal]), func(n *node) bool { return n != nil && !n.terminating() }))
}

func (m *members) status(pods []*node) *appsv1.StatefulSetStatus {
	atRevision := func(revision string) int32 {
		return count(pods, func(pod *node) bool {
			return !pod.terminating() && pod.labels[appsv1.StatefulSetRevisionLabel] == revision
		})
	}
	ready := count(pods, podReady)
	status := &appsv1.StatefulSetStatus{
		ObservedGeneration: m.set.Generation, Conditions: m.set.Status.Conditions, CollisionCount: new(int32(0)),
		Replicas: int32(len(pods)), ReadyReplicas: ready, AvailableReplicas: ready,
		CurrentRevision: m.current, UpdateRevision: m.update, UpdatedReplicas: atRevision(m.update),
	}
	if wanted := int32(m.end - m.first); status.UpdatedReplicas == wanted && ready == wanted && status.Replicas == wanted {
		status.CurrentRevision = m.update
	}
	status.CurrentReplicas = atRevision(status.CurrentRevision)
	return status
}
