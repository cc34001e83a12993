package simulator

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

var (
	deploymentKind       = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	deploymentController = controller{kind: deploymentKind, reconcile: (*Simulator).reconcileDeployment}
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// rollout is a Deployment with its ReplicaSets.
type rollout struct {
	subject    *entry
	deployment *appsv1.Deployment
	replicas   int32
	// staged says that it keeps to maxSurge and maxUnavailable.
	staged bool
	// current has the Deployment's template, and is nil until it is made.
	current *entry
	// old holds the others, oldest first.
	old []*entry
}

func replicaSet(e *entry) *appsv1.ReplicaSet { return typed[appsv1.ReplicaSet](e) }

func sizeOf(set *entry) int32 { return ptr.Deref(replicaSet(set).Spec.Replicas, 1) }

func revisionOf(set *entry) int {
	revision, _ := strconv.Atoi(replicaSet(set).Annotations[revisionAnnotation])
	return revision
}

// reconcileDeployment makes one write towards a finished rollout. Unless it is staged, a rolling
// update surges to the full size at once, which reaches the same end as a real one in fewer writes.
func (s *Simulator) reconcileDeployment(ctx context.Context, subject *entry) error {
	deployment := typed[appsv1.Deployment](subject)
	sets, err := s.claimChildren(ctx, subject, replicaSetKind, deployment.Spec.Selector, nil)
	if err != nil {
		return err
	}
	r := &rollout{subject: subject, deployment: deployment, replicas: ptr.Deref(deployment.Spec.Replicas, 1)}
	r.staged = s.options.staged() && deployment.Spec.Strategy.RollingUpdate != nil
	slices.SortStableFunc(sets, func(a, b *entry) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	for _, set := range sets {
		if r.current == nil && sameTemplate(replicaSet(set).Spec.Template, deployment.Spec.Template) {
			r.current = set
		} else {
			r.old = append(r.old, set)
		}
	}
	before := s.requests
	if deployment.Spec.Paused {
		err = s.scalePaused(ctx, r, sets)
	} else {
		err = s.advance(ctx, r)
	}
	if err != nil || s.requests != before {
		return err
	}
	return s.reportRollout(ctx, r, sets)
}

func sameTemplate(a, b corev1.PodTemplateSpec) bool {
	a.Labels, b.Labels = maps.Clone(a.Labels), maps.Clone(b.Labels)
	delete(a.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(b.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return equality.Semantic.DeepEqual(&a, &b)
}

func (s *Simulator) scalePaused(ctx context.Context, r *rollout, sets []*entry) error {
	if running := filter(sets, func(set *entry) bool { return sizeOf(set) > 0 }); len(running) > 0 {
		sets = running
	}
	if len(sets) == 0 || sizeOf(sets[len(sets)-1]) == r.replicas {
		return nil
	}
	return s.resize(ctx, sets[len(sets)-1], r.replicas)
}

func (s *Simulator) resize(ctx context.Context, set *entry, replicas int32) error {
	return s.patch(ctx, set, fields{"spec": fields{"replicas": replicas}})
}

func (s *Simulator) advance(ctx context.Context, r *rollout) error {
	if r.deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		for _, set := range r.old {
			if sizeOf(set) > 0 {
				return s.resize(ctx, set, 0)
			}
			if leaving := s.cache.controlled(set, podKind); slices.ContainsFunc(leaving, func(pod *entry) bool { return !podFinished(pod) }) {
				for _, pod := range leaving {
					s.await(pod.key, task{r.subject.worker, r.subject.key})
				}
				return nil
			}
		}
	}
	revision := 1
	if len(r.old) > 0 {
		revision = revisionOf(r.old[len(r.old)-1]) + 1
	}
	switch {
	case r.current == nil:
		return s.create(ctx, replicaSetKind, s.newReplicaSet(r, revision))
	case r.current.terminating():
		return nil
	case revisionOf(r.current) < revision:
		return s.patch(ctx, r.current, fields{"metadata": fields{"annotations": fields{revisionAnnotation: strconv.Itoa(revision)}}})
	case replicaSet(r.current).Spec.MinReadySeconds != r.deployment.Spec.MinReadySeconds:
		return s.patch(ctx, r.current, fields{"spec": fields{"minReadySeconds": r.deployment.Spec.MinReadySeconds}})
	case sizeOf(r.current) != r.nextSize():
		return s.resize(ctx, r.current, r.nextSize())
	case r.staged && slices.ContainsFunc(r.old, func(set *entry) bool { return sizeOf(set) > 0 }):
		return s.shrinkOld(ctx, r)
	}
	return s.scaleDownOld(ctx, r)
}

// scaleDownOld scales old ReplicaSets down as new pods become available, and deletes empty ones beyond
// the history limit.
func (s *Simulator) scaleDownOld(ctx context.Context, r *rollout) error {
	needed := max(r.replicas-replicaSet(r.current).Status.AvailableReplicas, 0)
	for _, set := range slices.Backward(r.old) {
		keep := min(sizeOf(set), replicaSet(set).Status.AvailableReplicas, needed)
		if keep < sizeOf(set) {
			return s.resize(ctx, set, keep)
		}
		needed -= keep
	}
	empty := filter(r.old, func(set *entry) bool { return sizeOf(set) == 0 && !set.terminating() })
	excess := len(empty) - int(ptr.Deref(r.deployment.Spec.RevisionHistoryLimit, 10))
	return s.deleteAll(ctx, empty[:min(max(excess, 0), len(empty))])
}

func (s *Simulator) newReplicaSet(r *rollout, revision int) *appsv1.ReplicaSet {
	deployment := r.deployment
	nameFor := func(hash string) string {
		return deployment.Name[:min(len(deployment.Name), validation.DNS1123SubdomainMaxLength-1-len(hash))] + "-" + hash
	}
	hash := hashOf(&deployment.Spec.Template)
	for s.cache.objects[keyOf(replicaSetKind, deployment.Namespace, nameFor(hash))] != nil {
		hash = hashOf(hash)
	}
	hashLabel := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash}
	template, selector := deployment.Spec.Template, ptr.Deref(deployment.Spec.Selector, metav1.LabelSelector{})
	template.Labels, selector.MatchLabels = labels.Merge(template.Labels, hashLabel), labels.Merge(selector.MatchLabels, hashLabel)
	annotations := labels.Merge(deployment.Annotations, labels.Set{revisionAnnotation: strconv.Itoa(revision)})
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: deployment.Namespace, Name: nameFor(hash), Labels: template.Labels, Annotations: annotations,
			OwnerReferences: []metav1.OwnerReference{r.subject.asController()},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: new(r.nextSize()), MinReadySeconds: deployment.Spec.MinReadySeconds, Selector: &selector, Template: template},
	}
}

func (s *Simulator) reportRollout(ctx context.Context, r *rollout, sets []*entry) error {
	reported := slices.ContainsFunc(sets, func(set *entry) bool { return replicaSet(set).Status.ObservedGeneration > 0 })
	if !s.reportsStatus(r.subject, reported) {
		return nil
	}
	edited := *r.deployment
	edited.Status = *r.status(sets)
	s.reportProgress(r, &edited.Status)
	reportReplicaFailure(&edited.Status, sets)
	revision := r.deployment.Annotations[revisionAnnotation]
	if r.current != nil && revision != strconv.Itoa(revisionOf(r.current)) {
		// The status subresource takes annotations, so this does not move the generation.
		edited.SetAnnotations(labels.Merge(r.deployment.Annotations, labels.Set{revisionAnnotation: strconv.Itoa(revisionOf(r.current))}))
	} else if equality.Semantic.DeepEqual(&r.deployment.Status, &edited.Status) {
		return nil
	}
	return s.update(ctx, r.subject, &edited, "status")
}

func (r *rollout) status(sets []*entry) *appsv1.DeploymentStatus {
	status := &appsv1.DeploymentStatus{
		ObservedGeneration: r.deployment.Generation, Conditions: slices.Clone(r.deployment.Status.Conditions),
		CollisionCount: r.deployment.Status.CollisionCount,
	}
	var wanted int32
	for _, set := range sets {
		wanted += sizeOf(set)
		status.Replicas += replicaSet(set).Status.Replicas
		status.ReadyReplicas += replicaSet(set).Status.ReadyReplicas
		status.AvailableReplicas += replicaSet(set).Status.AvailableReplicas
	}
	status.UnavailableReplicas = max(wanted-status.AvailableReplicas, 0)
	if _, unavailable := r.limits(); int(status.AvailableReplicas) >= int(r.replicas)-unavailable {
		setDeploymentCondition(status, appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		setDeploymentCondition(status, appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	if r.current != nil {
		status.UpdatedReplicas = replicaSet(r.current).Status.Replicas
	}
	return status
}

func setDeploymentCondition(status *appsv1.DeploymentStatus, name appsv1.DeploymentConditionType, value corev1.ConditionStatus, reason, message string) {
	condition := appsv1.DeploymentCondition{Type: name, Status: value, Reason: reason, Message: message, LastUpdateTime: now(), LastTransitionTime: now()}
	i := slices.IndexFunc(status.Conditions, func(old appsv1.DeploymentCondition) bool { return old.Type == name })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if old := status.Conditions[i]; old.Status == value {
		if old.Reason == reason && old.Message == message {
			return
		}
		condition.LastTransitionTime = old.LastTransitionTime
	}
	status.Conditions[i] = condition
}
