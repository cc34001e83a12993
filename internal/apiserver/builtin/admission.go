package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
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
	for _, object := range cluster.List(corev1.Resource("limitranges"), pod.Namespace) {
		applyLimitRange(pod, object.(*corev1.LimitRange))
	}
	if err := assignPriority(cluster, &pod.Spec); err != nil {
		return apierrors.NewForbidden(corev1.Resource("pods"), pod.Name, err)
	}
	return nil
}

// applyLimitRange gives containers a namespace's default resources, and notes that it did.
func applyLimitRange(pod *corev1.Pod, limits *corev1.LimitRange) {
	var notes []string
	fill := func(list *corev1.ResourceList, defaults corev1.ResourceList, what string) {
		var added []string
		for _, name := range sortedKeys(defaults) {
			if _, given := (*list)[name]; !given {
				added = append(added, string(name))
			}
		}
		if fillResources(list, defaults); len(added) > 0 {
			notes = append(notes, strings.Join(added, ", ")+" "+what)
		}
	}
	for _, item := range limits.Spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		for i, containers := range [...][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
			for j := range containers {
				whom := [...]string{" for container ", " for init container "}[i] + containers[j].Name
				fill(&containers[j].Resources.Requests, item.DefaultRequest, "request"+whom)
				fill(&containers[j].Resources.Limits, item.Default, "limit"+whom)
			}
		}
	}
	if len(notes) > 0 {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "kubernetes.io/limit-ranger", "LimitRanger plugin set: "+strings.Join(notes, "; "))
	}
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

func admitClaim(cluster strategy.Cluster, claim, old *corev1.PersistentVolumeClaim) error {
	classes := storagev1.Resource("storageclasses")
	if old == nil {
		addFinalizer(claim, "kubernetes.io/pvc-protection")
		orValue(&claim.Spec.StorageClassName, defaultClass(cluster, classes, "storageclass.kubernetes.io/is-default-class"))
		return nil
	}
	// The real plugin runs after validation, which has its own answer for a claim that is not bound.
	if old.Status.Phase != corev1.ClaimBound || claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	if class, found := cluster.Get(classes, "", valueOf(old.Spec.StorageClassName)).(*storagev1.StorageClass); found && valueOf(class.AllowVolumeExpansion) {
		return nil
	}
	return apierrors.NewForbidden(corev1.Resource("persistentvolumeclaims"), claim.Name,
		errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize"))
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
