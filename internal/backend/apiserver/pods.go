package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

var (
	pods    = corev1.Resource("pods")
	budgets = policyv1.Resource("poddisruptionbudgets")
)

// rewrite changes a stored object behind the back of its kind's rules.
func rewrite[T strategy.Object](c *call, resource schema.GroupResource, name string, change func(T) error) error {
	for {
		stored := c.store.Get(resource, c.namespace, name)
		if stored == nil {
			return apierrors.NewNotFound(resource, name)
		}
		object := strategy.Copy(stored.Object)
		if err := change(object.(T)); err != nil || c.dryRun {
			return err
		}
		object, err := stored.Kind.Normalize(object)
		if err != nil || stored.Same(object) {
			return err
		}
		if _, err := c.store.Put(stored, stored.Kind, object); !errors.Is(err, store.ErrRaced) {
			return err
		}
	}
}

func setPodCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	condition.Status, condition.LastTransitionTime = corev1.ConditionTrue, metav1.Now()
	i := slices.IndexFunc(pod.Status.Conditions, func(other corev1.PodCondition) bool { return other.Type == condition.Type })
	if i < 0 {
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	} else if pod.Status.Conditions[i].Status != condition.Status {
		pod.Status.Conditions[i] = condition
	}
}

func (c *call) bind(binding *corev1.Binding) error {
	if binding.Target.Name == "" {
		return c.invalid(field.Required(field.NewPath("target", "name"), ""))
	}
	return rewrite(c, pods, binding.Name, func(pod *corev1.Pod) error {
		var refused error
		switch {
		case pod.DeletionTimestamp != nil:
			refused = fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.Name)
		case pod.Spec.NodeName != "":
			refused = fmt.Errorf("pod %s is already assigned to node %q", pod.Name, pod.Spec.NodeName)
		case len(pod.Spec.SchedulingGates) > 0:
			refused = fmt.Errorf("pod %s has non-empty .spec.schedulingGates", pod.Name)
		}
		if refused != nil {
			return apierrors.NewConflict(corev1.Resource("pods/binding"), pod.Name, refused)
		}
		pod.Spec.NodeName, pod.Annotations = binding.Target.Name, labels.Merge(pod.Annotations, binding.Annotations)
		setPodCondition(pod, corev1.PodCondition{Type: corev1.PodScheduled})
		return nil
	})
}

func (c *call) evict(eviction *policyv1.Eviction) error {
	options := cmp.Or(eviction.DeleteOptions, &metav1.DeleteOptions{})
	c.dryRun = c.dryRun || len(options.DryRun) > 0
	stored := c.stored()
	if stored == nil {
		return apierrors.NewNotFound(pods, c.name)
	}
	if err := c.checkPreconditions(stored.Meta(), options.Preconditions); err != nil {
		return err
	}
	if err := c.spendBudget(stored.Object.(*corev1.Pod)); err != nil {
		return err
	}
	err := rewrite(c, pods, c.name, func(pod *corev1.Pod) error {
		setPodCondition(pod, corev1.PodCondition{Type: corev1.DisruptionTarget, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting"})
		return nil
	})
	if err != nil {
		return err
	}
	options.Preconditions = metav1.NewUIDPreconditions(string(stored.Meta().UID))
	_, _, err = c.deleteOne(options)
	return err
}

// spendBudget takes one disruption from the budget that covers a pod, if one does.
func (c *call) spendBudget(pod *corev1.Pod) error {
	if phase := pod.Status.Phase; pod.DeletionTimestamp != nil || phase == corev1.PodPending || phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		return nil
	}
	covering := slices.DeleteFunc(cluster{c.Server}.List(budgets, c.namespace), func(object strategy.Object) bool {
		selector, err := metav1.LabelSelectorAsSelector(object.(*policyv1.PodDisruptionBudget).Spec.Selector)
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	})
	if len(covering) == 0 {
		return nil
	}
	if len(covering) > 1 {
		return refusal(http.StatusInternalServerError, "", "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.")
	}
	ready := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
	return rewrite(c, budgets, covering[0].GetName(), func(budget *policyv1.PodDisruptionBudget) error {
		status := &budget.Status
		switch {
		case !ready && (ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow || status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0):
			return nil
		case status.ObservedGeneration < budget.Generation:
			return overBudget(10, fmt.Sprintf("The disruption budget %s is still being processed by the server.", budget.Name))
		case status.DisruptionsAllowed <= 0:
			return overBudget(0, fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, status.DesiredHealthy, status.CurrentHealthy))
		}
		status.DisruptionsAllowed--
		if status.DisruptedPods == nil {
			status.DisruptedPods = map[string]metav1.Time{}
		}
		status.DisruptedPods[pod.Name] = metav1.Now()
		return nil
	})
}

func overBudget(retryAfterSeconds int, cause string) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfterSeconds)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: cause}}
	return err
}
