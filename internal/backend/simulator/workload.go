package simulator

import (
	"context"
	"encoding/json"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// maxPods is the most pods that one workload gets, so that a huge number cannot exhaust memory.
const maxPods = 1000

// claimChildren returns the Pods or ReplicaSets that a workload controls. It first adopts those that match
// its selector, have no controller and are eligible (nil: all), and releases those that do not match.
func (s *Simulator) claimChildren(ctx context.Context, owner *entry, kind schema.GroupKind, wanted *metav1.LabelSelector, eligible func(*entry) bool) ([]*entry, error) {
	selector, err := metav1.LabelSelectorAsSelector(wanted)
	if valid := err == nil && wanted != nil && !selector.Empty(); !valid {
		return s.cache.controlled(owner, kind), nil
	}
	for _, child := range s.cache.controlled(owner, kind) {
		if !child.terminating() && !selector.Matches(labels.Set(child.labels)) {
			if err := s.setOwners(ctx, child, child.ownersExcept(owner.uid)); err != nil {
				return nil, err
			}
		}
	}
	for _, candidate := range s.cache.selected(kind, owner.key.Namespace, wanted.MatchLabels, selector) {
		if eligible != nil && !eligible(candidate) {
			continue
		}
		if err := s.adopt(ctx, owner, candidate); err != nil {
			return nil, err
		}
	}
	return s.cache.controlled(owner, kind), nil
}

// adopt makes owner the controller of an object that has none.
func (s *Simulator) adopt(ctx context.Context, owner, orphan *entry) error {
	if orphan.terminating() || orphan.controller().UID != "" {
		return nil
	}
	return s.setOwners(ctx, orphan, append(orphan.ownersExcept(owner.uid), owner.asController()))
}

// newPod returns a workload's pod, already scheduled where that saves a write.
func (s *Simulator) newPod(owner *entry, template *corev1.PodTemplateSpec, extraLabels map[string]string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: owner.key.Namespace, GenerateName: owner.key.Name + "-",
			Labels: labels.Merge(template.Labels, extraLabels), Annotations: maps.Clone(template.Annotations),
			Finalizers: template.Finalizers, OwnerReferences: []metav1.OwnerReference{owner.asController()},
		},
		Spec: template.Spec,
	}
	if pod.Spec.NodeName == "" && len(pod.Spec.SchedulingGates) == 0 && !s.unschedulable(&pod.Spec) {
		pod.Spec.NodeName = nodeName
	}
	return pod
}

// reportsStatus says whether the simulator writes a workload's status. Under ManualWorkloads it
// starts once there is something to report, and stops for good when someone else writes it.
func (s *Simulator) reportsStatus(workload *entry, somethingToReport bool) bool {
	return !s.options.ManualWorkloads || somethingToReport && !workload.statusOverridden
}

// updateStatus writes a workload's status if that of the edited copy differs.
func (s *Simulator) updateStatus(ctx context.Context, workload *entry, pods []*entry, stored, edited kube.Builtin) error {
	written, _ := workload.object.Object["status"].(map[string]any)
	begun := written["observedGeneration"] != nil || written["startTime"] != nil
	if !s.reportsStatus(workload, begun || slices.ContainsFunc(pods, podStarted)) || equality.Semantic.DeepEqual(stored, edited) {
		return nil
	}
	return s.update(ctx, workload, edited, "status")
}

// hashOf returns a short digest of an API value that is fit for names and labels.
func hashOf(value any) string {
	digest := fnv.New32a()
	// API types always encode, and a hash takes every write.
	_ = json.NewEncoder(digest).Encode(value)
	return rand.SafeEncodeString(strconv.FormatUint(uint64(digest.Sum32()), 10))
}

// now returns the time as precisely as the API stores it.
func now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }

func filter(entries []*entry, keep func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !keep(e) })
}

func count(entries []*entry, counts func(*entry) bool) int32 {
	return int32(len(filter(entries, counts)))
}
