package simulator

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
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/base/kube"
)

var (
	statefulSetKind       = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	revisionKind          = schema.GroupKind{Group: "apps", Kind: "ControllerRevision"}
	statefulSetController = controller{kind: statefulSetKind, reconcile: (*Simulator).reconcileStatefulSet}
)

// statefulSetState is a StatefulSet with its pods.
type statefulSetState struct {
	subject *entry
	set     *appsv1.StatefulSet
	pods    map[int]*entry
	// The set wants the ordinals from first up to, and not including, end.
	first, end int
	// current and update name ControllerRevisions.
	current, update string
}

func (s *Simulator) reconcileStatefulSet(ctx context.Context, subject *entry) error {
	set := typed[appsv1.StatefulSet](subject)
	state := &statefulSetState{subject: subject, set: set, pods: map[int]*entry{}, update: set.Name + "-" + hashOf(&set.Spec.Template)}
	state.first = int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	state.end = state.first + min(int(ptr.Deref(set.Spec.Replicas, 1)), maxPods)
	state.current = cmp.Or(set.Status.CurrentRevision, state.update)
	if err := s.ensureRevision(ctx, state); err != nil {
		return err
	}
	pods, err := s.claimChildren(ctx, subject, podKind, set.Spec.Selector, func(pod *entry) bool { return state.ordinalOf(pod) >= 0 })
	if err != nil {
		return err
	}
	for _, pod := range pods {
		state.pods[state.ordinalOf(pod)] = pod
	}
	before := s.requests
	if err := s.syncPods(ctx, state); err != nil || s.requests != before {
		return err
	}
	edited := *set
	edited.Status = *state.status(pods)
	edited.Status.AvailableReplicas = s.countAvailable(pods, set.Spec.MinReadySeconds)
	return s.updateStatus(ctx, subject, pods, set, &edited)
}

// ordinalOf returns the number in a pod's name, or -1 when the name is not one of the set's.
func (state *statefulSetState) ordinalOf(pod *entry) int {
	suffix, found := strings.CutPrefix(pod.key.Name, state.set.Name+"-")
	if ordinal, err := strconv.Atoi(suffix); found && err == nil {
		return ordinal
	}
	return -1
}

func (state *statefulSetState) podName(ordinal int) string {
	return state.set.Name + "-" + strconv.Itoa(ordinal)
}

func (state *statefulSetState) partition() int {
	return state.first + int(ptr.Deref(ptr.Deref(state.set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0))
}

func (state *statefulSetState) retention() appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy {
	return ptr.Deref(state.set.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
}

// revisionData is what a ControllerRevision holds.
type revisionData struct {
	Spec struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// ensureRevision stores the set's template, from which pods below a partition are later remade.
func (s *Simulator) ensureRevision(ctx context.Context, state *statefulSetState) error {
	if stored := s.cache.objects[keyOf(revisionKind, state.set.Namespace, state.update)]; stored != nil {
		return s.adopt(ctx, state.subject, stored)
	}
	var data revisionData
	data.Spec.Template = state.set.Spec.Template
	raw, err := json.Marshal(&data)
	if err != nil {
		return err
	}
	return s.create(ctx, revisionKind, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: state.set.Namespace, Name: state.update, Labels: state.set.Spec.Template.Labels,
			OwnerReferences: []metav1.OwnerReference{state.subject.asController()},
		},
		Data:     runtime.RawExtension{Raw: raw},
		Revision: int64(len(s.cache.controlled(state.subject, revisionKind)) + 1),
	})
}

// syncPods creates missing pods upwards, removes surplus ones downwards, then replaces outdated
// ones downwards. Unless the set is Parallel, each move waits for the pods before it.
func (s *Simulator) syncPods(ctx context.Context, state *statefulSetState) error {
	ordered := state.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	for ordinal := state.first; ordinal < state.end; ordinal++ {
		if err := s.ensurePod(ctx, state, ordinal); err != nil {
			return err
		}
		if pod := state.pods[ordinal]; ordered && !s.serves(state, pod) {
			return nil
		}
	}
	for _, ordinal := range slices.Backward(slices.Sorted(maps.Keys(state.pods))) {
		if ordinal >= state.first && ordinal < state.end {
			continue
		}
		if err := s.removePod(ctx, state, ordinal); err != nil || ordered {
			return err
		}
	}
	if state.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	if update := state.set.Spec.UpdateStrategy.RollingUpdate; update != nil && update.MaxUnavailable != nil {
		if most := scaled(update.MaxUnavailable, state.end-state.first, false); most > 1 {
			return s.replaceSeveral(ctx, state, most)
		}
	}
	for ordinal := min(state.end, state.first+len(state.pods)) - 1; ordinal >= state.partition(); ordinal-- {
		pod := state.pods[ordinal]
		if pod != nil && !pod.terminating() && pod.labels[appsv1.StatefulSetRevisionLabel] != state.update {
			return s.delete(ctx, pod, "")
		}
		if !s.serves(state, pod) {
			return nil
		}
	}
	return nil
}

// serves reports whether a pod of the set exists and is available.
func (s *Simulator) serves(state *statefulSetState, pod *entry) bool {
	return pod != nil && s.podAvailable(pod, state.set.Spec.MinReadySeconds)
}

// replaceSeveral deletes outdated pods downwards, as long as no more than most are then unavailable.
func (s *Simulator) replaceSeveral(ctx context.Context, state *statefulSetState, most int) error {
	var broken, working []*entry
	for ordinal := state.end - 1; ordinal >= state.first; ordinal-- {
		pod := state.pods[ordinal]
		serves := s.serves(state, pod)
		if !serves {
			most--
		}
		switch {
		case pod == nil, pod.terminating(), ordinal < state.partition(), pod.labels[appsv1.StatefulSetRevisionLabel] == state.update:
		case serves:
			working = append(working, pod)
		default:
			broken = append(broken, pod)
		}
	}
	return s.deleteAll(ctx, append(broken, working[:min(max(most, 0), len(working))]...))
}

func (s *Simulator) ensurePod(ctx context.Context, state *statefulSetState, ordinal int) error {
	pod := state.pods[ordinal]
	if pod != nil && !pod.terminating() && podFinished(pod) {
		return s.delete(ctx, pod, "")
	}
	for i := range state.set.Spec.VolumeClaimTemplates {
		if err := s.ensureClaim(ctx, state, &state.set.Spec.VolumeClaimTemplates[i], ordinal); err != nil {
			return err
		}
	}
	if pod != nil {
		return nil
	}
	return s.create(ctx, podKind, s.newStatefulPod(state, ordinal))
}

func (state *statefulSetState) claimKey(template *corev1.PersistentVolumeClaim, ordinal int) kube.Key {
	return keyOf(claimKind, state.set.Namespace, template.Name+"-"+state.podName(ordinal))
}

// ensureClaim makes the claim of a pod that is about to be created, and keeps the set as its owner
// exactly while the retention policy says that they go together.
func (s *Simulator) ensureClaim(ctx context.Context, state *statefulSetState, template *corev1.PersistentVolumeClaim, ordinal int) error {
	key, podMissing := state.claimKey(template, ordinal), state.pods[ordinal] == nil
	owned := state.retention().WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	switch stored := s.cache.objects[key]; {
	case stored == nil && podMissing:
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: key.Namespace, Name: key.Name, Annotations: template.Annotations,
				Labels: labels.Merge(template.Labels, ptr.Deref(state.set.Spec.Selector, metav1.LabelSelector{}).MatchLabels),
			},
			Spec: template.Spec,
		}
		if owned {
			claim.OwnerReferences = []metav1.OwnerReference{state.subject.asController()}
		}
		return s.create(ctx, claimKind, claim)
	case stored == nil:
	case stored.terminating() && podMissing:
		return &staleError{key}
	case owned:
		return s.adopt(ctx, state.subject, stored)
	case stored.controller().UID == state.subject.uid:
		return s.setOwners(ctx, stored, stored.ownersExcept(state.subject.uid))
	}
	return nil
}

func (s *Simulator) newStatefulPod(state *statefulSetState, ordinal int) *corev1.Pod {
	template, revision := &state.set.Spec.Template, state.update
	if stored := s.cache.objects[keyOf(revisionKind, state.set.Namespace, state.current)]; stored != nil && ordinal < state.partition() {
		var data revisionData
		if err := json.Unmarshal(typed[appsv1.ControllerRevision](stored).Data.Raw, &data); err == nil {
			template, revision = &data.Spec.Template, state.current
		}
	}
	name := state.podName(ordinal)
	pod := s.newPod(state.subject, template, labels.Set{
		appsv1.StatefulSetRevisionLabel: revision, appsv1.StatefulSetPodNameLabel: name, appsv1.PodIndexLabel: strconv.Itoa(ordinal),
	})
	pod.Name, pod.Spec.Hostname, pod.Spec.Subdomain, pod.Spec.Volumes = name, name, state.set.Spec.ServiceName, nil
	claimed := map[string]bool{}
	for i := range state.set.Spec.VolumeClaimTemplates {
		claim := &state.set.Spec.VolumeClaimTemplates[i]
		claimed[claim.Name] = true
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: state.claimKey(claim, ordinal).Name},
		}})
	}
	for _, volume := range template.Spec.Volumes {
		if !claimed[volume.Name] {
			pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
		}
	}
	return pod
}

func (s *Simulator) removePod(ctx context.Context, state *statefulSetState, ordinal int) error {
	var toDelete []*entry
	if state.retention().WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		for i := range state.set.Spec.VolumeClaimTemplates {
			toDelete = append(toDelete, s.cache.objects[state.claimKey(&state.set.Spec.VolumeClaimTemplates[i], ordinal)])
		}
	}
	// Claims go first, since nothing would remember them once the pod is gone.
	return s.deleteAll(ctx, filter(append(toDelete, state.pods[ordinal]), func(e *entry) bool { return e != nil && !e.terminating() }))
}

func (state *statefulSetState) status(pods []*entry) *appsv1.StatefulSetStatus {
	atRevision := func(revision string) int32 {
		return count(pods, func(pod *entry) bool {
			return !pod.terminating() && pod.labels[appsv1.StatefulSetRevisionLabel] == revision
		})
	}
	ready := count(pods, podReady)
	status := &appsv1.StatefulSetStatus{
		ObservedGeneration: state.set.Generation, Conditions: state.set.Status.Conditions, CollisionCount: new(int32(0)),
		Replicas: int32(len(pods)), ReadyReplicas: ready,
		CurrentRevision: state.current, UpdateRevision: state.update, UpdatedReplicas: atRevision(state.update),
	}
	if wanted := int32(state.end - state.first); status.UpdatedReplicas == wanted && ready == wanted && status.Replicas == wanted {
		status.CurrentRevision = state.update
	}
	status.CurrentReplicas = atRevision(status.CurrentRevision)
	return status
}
