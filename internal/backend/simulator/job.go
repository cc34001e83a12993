package simulator

import (
	"context"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

var (
	jobKind       = schema.GroupKind{Group: "batch", Kind: "Job"}
	jobController = controller{kind: jobKind, reconcile: (*Simulator).reconcileJob}
)

func (s *Simulator) reconcileJob(ctx context.Context, subject *entry) error {
	job := typed[batchv1.Job](subject)
	if ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return nil
	}
	if slices.ContainsFunc(job.Status.Conditions, endsJob) {
		if ptr.Deref(job.Spec.TTLSecondsAfterFinished, 1) == 0 {
			return s.delete(ctx, subject, metav1.DeletePropagationForeground)
		}
		return nil
	}
	pods := s.cache.controlled(subject, podKind)
	inPhase := func(phase corev1.PodPhase) []*entry {
		return filter(pods, func(pod *entry) bool { return podPhase(pod) == phase })
	}
	active, succeeded := filter(pods, podActive), inPhase(corev1.PodSucceeded)
	status := job.Status.DeepCopy()
	// The counts may not fall when finished pods are deleted.
	status.Succeeded = max(status.Succeeded, int32(len(succeeded)))
	status.Failed = max(status.Failed, int32(len(inPhase(corev1.PodFailed))))
	status.Active, status.Ready, status.Terminating = int32(len(active)), new(count(active, podReady)), new(int32(0))
	status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	if isIndexed(job) {
		status.CompletedIndexes = formatIndexes(indexesOf(succeeded))
	}

	suspended := ptr.Deref(job.Spec.Suspend, false)
	failed := status.Failed > ptr.Deref(job.Spec.BackoffLimit, 6)
	remaining := ptr.Deref(job.Spec.Completions, 1) - status.Succeeded
	wanted := max(min(ptr.Deref(job.Spec.Parallelism, 1), remaining), 0)
	switch {
	case suspended || failed:
		wanted = 0
	case job.Spec.Completions == nil && remaining > 0:
		wanted = ptr.Deref(job.Spec.Parallelism, 1)
	case job.Spec.Completions == nil:
		// In a work queue, the first success lets the others finish and starts no more.
		wanted = status.Active
	}
	switch missing := min(int(wanted-status.Active), max(maxPods-len(pods), 0)); {
	case missing < 0:
		return s.deleteAll(ctx, scaleDownOrder(active)[:-missing])
	case missing > 0 && isIndexed(job):
		return s.createIndexedPod(ctx, subject, indexesOf(append(succeeded, active...)))
	case missing > 0:
		return s.createPods(ctx, newPod(subject, &job.Spec.Template, nil), missing)
	}

	followSuspension(status, suspended)
	switch {
	case failed:
		addJobConditions(status, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit", batchv1.JobFailureTarget, batchv1.JobFailed)
	case remaining <= 0 && status.Active == 0 && !suspended:
		status.CompletionTime = new(now())
		addJobConditions(status, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods", batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
	}
	edited := *job
	edited.Status = *status
	return s.updateStatus(ctx, subject, pods, job, &edited)
}

func endsJob(condition batchv1.JobCondition) bool {
	return condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed)
}

func addJobConditions(status *batchv1.JobStatus, reason, message string, names ...batchv1.JobConditionType) {
	for _, name := range names {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(old batchv1.JobCondition) bool { return old.Type == name })
		status.Conditions = append(status.Conditions, batchv1.JobCondition{
			Type: name, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastProbeTime: now(), LastTransitionTime: now(),
		})
	}
}

func followSuspension(status *batchv1.JobStatus, suspended bool) {
	i := slices.IndexFunc(status.Conditions, func(condition batchv1.JobCondition) bool {
		return condition.Type == batchv1.JobSuspended && condition.Status == corev1.ConditionTrue
	})
	switch {
	case suspended && i < 0:
		addJobConditions(status, "JobSuspended", "Job suspended", batchv1.JobSuspended)
	case !suspended && i >= 0:
		condition := &status.Conditions[i]
		condition.Status, condition.Reason, condition.Message, condition.LastTransitionTime = corev1.ConditionFalse, "JobResumed", "Job resumed", now()
	}
	if !suspended && status.StartTime == nil {
		status.StartTime = new(now())
	}
}

func isIndexed(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.CompletionMode, batchv1.NonIndexedCompletion) == batchv1.IndexedCompletion
}

// indexesOf returns the pods' completion indexes, in order and each once.
func indexesOf(pods []*entry) []int {
	var indexes []int
	for _, pod := range pods {
		if index, err := strconv.Atoi(pod.labels[batchv1.JobCompletionIndexAnnotation]); err == nil {
			indexes = append(indexes, index)
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// formatIndexes writes ordered indexes as the API does, such as 0,1,3-5.
func formatIndexes(indexes []int) string {
	var parts []string
	for len(indexes) > 0 {
		run := 1
		for run < len(indexes) && indexes[run] == indexes[0]+run {
			run++
		}
		part := strconv.Itoa(indexes[0])
		if run > 2 {
			part += "-" + strconv.Itoa(indexes[run-1])
		} else {
			run = 1
		}
		parts, indexes = append(parts, part), indexes[run:]
	}
	return strings.Join(parts, ",")
}

// createIndexedPod creates the pod for the lowest index that is not taken.
func (s *Simulator) createIndexedPod(ctx context.Context, subject *entry, taken []int) error {
	free := 0
	for free < len(taken) && taken[free] == free {
		free++
	}
	index := labels.Set{batchv1.JobCompletionIndexAnnotation: strconv.Itoa(free)}
	pod := newPod(subject, &typed[batchv1.Job](subject).Spec.Template, index)
	pod.Annotations = labels.Merge(pod.Annotations, index)
	pod.GenerateName += strconv.Itoa(free) + "-"
	return s.create(ctx, podKind, pod)
}
