package simulator

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
)

var nodeKind = schema.GroupKind{Kind: "Node"}

// The one machine that pods run on. It has a Node object only on request.
const (
	nodeName    = "rehearse-node"
	nodeAddress = "10.240.0.2"
)

// registerNode makes the Node, once, so that a scenario can change or delete it.
func (s *Simulator) registerNode(ctx context.Context) error {
	if !s.options.Node || s.nodeRegistered {
		return nil
	}
	key := keyOf(nodeKind, "", nodeName)
	if s.cache.objects[key] == nil {
		if err := s.create(ctx, nodeKind, newNode()); err != nil {
			return err
		}
	}
	// Admission taints each new Node as not ready.
	node := s.cache.objects[key]
	taints := typed[corev1.Node](node).Spec.Taints
	kept := slices.DeleteFunc(slices.Clone(taints), func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady })
	if len(kept) < len(taints) {
		if err := s.patch(ctx, node, fields{"spec": fields{"taints": kept}}); err != nil {
			return err
		}
	}
	s.nodeRegistered = true
	return nil
}

func newNode() *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("16"), corev1.ResourceMemory: resource.MustParse("64Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: nodeName, Labels: map[string]string{corev1.LabelHostname: nodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"},
		},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity, NodeInfo: corev1.NodeSystemInfo{OperatingSystem: "linux", Architecture: "amd64"},
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodeAddress}, {Type: corev1.NodeHostName, Address: nodeName}},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: now(), LastTransitionTime: now(),
			}},
		},
	}
}

// repels reports whether a Node has a taint of some effect that a DaemonSet's pod does not tolerate. The taints
// that tell of a Node's condition do not count: such a pod tolerates most, and no kubelet would lift the rest.
func repels(node *entry, spec *corev1.PodSpec, effect corev1.TaintEffect) bool {
	return slices.ContainsFunc(typed[corev1.Node](node).Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect == effect && !strings.HasPrefix(taint.Key, "node.kubernetes.io/") &&
			!slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &taint, false) })
	})
}
