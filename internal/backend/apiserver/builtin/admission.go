package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// This file stands for the admission plugins that are on by default and that change what a
// controller reads back. The ServiceAccount plugin is left out, as it is on envtest.

func admitPod(cluster strategy.Cluster, pod, old *corev1.Pod) error {
	for _, taint := range [...]string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(given corev1.Toleration) bool {
			return (given.Key == taint || given.Key == "") && (given.Effect == corev1.TaintEffectNoExecute || given.Effect == "")
		}) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
	if old != nil {
		orValue(&pod.Spec.Priority, old.Spec.Priority)
		orValue(&pod.Spec.PreemptionPolicy, old.Spec.PreemptionPolicy)
		return nil
	}
	for _, object := range cluster.List(limitRanges, pod.Namespace) {
		applyLimitRange(pod, object.(*corev1.LimitRange))
	}
	return forbid("pods", pod, cmp.Or(assignPriority(cluster, &pod.Spec), applyRuntimeClass(cluster, &pod.Spec)))
}

func confirmPod(cluster strategy.Cluster, pod, old *corev1.Pod) error {
	if old != nil {
		return nil
	}
	if pod.Spec.RuntimeClassName == nil && len(pod.Spec.Overhead) > 0 {
		return forbid("pods", pod, errors.New("pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead"))
	}
	return forbid("pods", pod, checkLimits(cluster, pod.Namespace, func(item corev1.LimitRangeItem) []error { return podExcesses(item, pod) }))
}

// forbid turns a plugin's objection, if it has one, into the refusal of a core object.
func forbid(plural string, object strategy.Object, objection error) error {
	if objection == nil {
		return nil
	}
	return apierrors.NewForbidden(corev1.Resource(plural), cmp.Or(object.GetName(), object.GetGenerateName()), objection)
}

func applyRuntimeClass(cluster strategy.Cluster, spec *corev1.PodSpec) error {
	if spec.RuntimeClassName == nil {
		return nil
	}
	class, found := cluster.Get(nodev1.Resource("runtimeclasses"), "", *spec.RuntimeClassName).(*nodev1.RuntimeClass)
	if !found {
		return fmt.Errorf("pod rejected: RuntimeClass %q not found", *spec.RuntimeClassName)
	}
	class = class.DeepCopy()
	overhead, scheduling := valueOf(class.Overhead).PodFixed, valueOf(class.Scheduling)
	if len(spec.Overhead) > 0 && !equality.Semantic.DeepEqual(spec.Overhead, overhead) {
		return errors.New("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
	}
	if labels.Conflicts(scheduling.NodeSelector, spec.NodeSelector) {
		return errors.New("conflict: the pod's nodeSelector contradicts that of its RuntimeClass")
	}
	spec.Overhead, spec.NodeSelector = overhead, labels.Merge(spec.NodeSelector, scheduling.NodeSelector)
	for _, toleration := range scheduling.Tolerations {
		if !slices.ContainsFunc(spec.Tolerations, func(given corev1.Toleration) bool { return given.MatchToleration(&toleration) }) {
			spec.Tolerations = append(spec.Tolerations, toleration)
		}
	}
	return nil
}

// systemPriorities are the classes that every real server makes for itself.
var systemPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

func assignPriority(cluster strategy.Cluster, spec *corev1.PodSpec) error {
	priority, found := systemPriorities[spec.PriorityClassName]
	policy := corev1.PreemptLowerPriority
	for _, object := range cluster.List(schedulingv1.Resource("priorityclasses"), "") {
		if class := object.(*schedulingv1.PriorityClass); class.Name == spec.PriorityClassName || spec.PriorityClassName == "" && class.GlobalDefault {
			spec.PriorityClassName, priority, policy, found = class.Name, class.Value, *class.PreemptionPolicy, true
		}
	}
	if !found && spec.PriorityClassName != "" {
		return fmt.Errorf("no PriorityClass with name %s was found", spec.PriorityClassName)
	}
	if spec.Priority != nil && *spec.Priority != priority {
		return fmt.Errorf("the integer value of priority (%d) must not be provided in pod spec; "+
			"priority admission controller computed %d from the given PriorityClass name", *spec.Priority, priority)
	}
	if given := spec.PreemptionPolicy; given != nil && *given != policy {
		return fmt.Errorf("the string value of PreemptionPolicy (%s) must not be provided in pod spec; "+
			"priority admission controller computed %s from the given PriorityClass name", *given, policy)
	}
	spec.Priority, spec.PreemptionPolicy = &priority, &policy
	return nil
}

// defaultClass returns the name of the newest class that an annotation marks as the default, or nil.
func defaultClass(cluster strategy.Cluster, classes schema.GroupResource, annotation string) *string {
	var newest strategy.Object
	for _, class := range cluster.List(classes, "") {
		if class.GetAnnotations()[annotation] == "true" && (newest == nil || class.GetCreationTimestamp().After(newest.GetCreationTimestamp().Time)) {
			newest = class
		}
	}
	if newest == nil {
		return nil
	}
	return new(newest.GetName())
}

func addFinalizer(object strategy.Object, finalizer string) {
	if !slices.Contains(object.GetFinalizers(), finalizer) {
		object.SetFinalizers(append(object.GetFinalizers(), finalizer))
	}
}

var storageClasses = storagev1.Resource("storageclasses")

func admitClaim(cluster strategy.Cluster, claim, old *corev1.PersistentVolumeClaim) error {
	if old != nil {
		return nil
	}
	addFinalizer(claim, "kubernetes.io/pvc-protection")
	if _, annotated := claim.Annotations[corev1.BetaStorageClassAnnotation]; !annotated {
		orValue(&claim.Spec.StorageClassName, defaultClass(cluster, storageClasses, "storageclass.kubernetes.io/is-default-class"))
	}
	return nil
}

func confirmClaim(cluster strategy.Cluster, claim, old *corev1.PersistentVolumeClaim) error {
	var objection error
	if claim.DeletionTimestamp == nil {
		objection = checkLimits(cluster, claim.Namespace, func(item corev1.LimitRangeItem) []error { return claimExcesses(item, claim) })
	}
	if objection == nil && old != nil && claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) > 0 {
		name := cmp.Or(old.Annotations[corev1.BetaStorageClassAnnotation], valueOf(old.Spec.StorageClassName))
		if class, found := cluster.Get(storageClasses, "", name).(*storagev1.StorageClass); !found || !valueOf(class.AllowVolumeExpansion) {
			objection = errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize")
		}
	}
	return forbid("persistentvolumeclaims", claim, objection)
}

func admitVolume(_ strategy.Cluster, volume, old *corev1.PersistentVolume) error {
	if old == nil {
		addFinalizer(volume, "kubernetes.io/pv-protection")
	}
	return nil
}

func admitIngress(cluster strategy.Cluster, ingress, old *networkingv1.Ingress) error {
	if _, annotated := ingress.Annotations[ingressClassAnnotation]; old == nil && !annotated {
		orValue(&ingress.Spec.IngressClassName, defaultClass(cluster, networkingv1.Resource("ingressclasses"), networkingv1.AnnotationIsDefaultIngressClass))
	}
	return nil
}

func admitNode(_ strategy.Cluster, node, old *corev1.Node) error {
	notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
	if old == nil && !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&notReady) }) {
		node.Spec.Taints = append(node.Spec.Taints, notReady)
	}
	return nil
}
