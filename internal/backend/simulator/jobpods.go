package simulator

import (
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// jobRecord remembers a Job's pods after they have gone. A real controller holds each with a finalizer
// until it is counted, which would cost two more writes a pod.
type jobRecord struct {
	pods map[types.UID]*entry
	// dismissed pods were deleted because the Job needed fewer, which is no failure.
	dismissed map[types.UID]bool
	// failures is the last count of failed pods, and failedAt when it grew.
	failures int
	failedAt time.Time
	// reason and message say why the Job fails, once it does.
	reason, message string
}

func (s *Simulator) recordOf(job *entry) *jobRecord {
	if s.jobs[job.uid] == nil {
		s.jobs[job.uid] = &jobRecord{pods: map[types.UID]*entry{}, dismissed: map[types.UID]bool{}}
	}
	return s.jobs[job.uid]
}

func (s *Simulator) recordJobPod(pod *entry) {
	if reference := pod.controller(); reference.Kind == jobKind.Kind {
		if job := s.cache.owner(pod, reference); job != nil {
			s.recordOf(job).pods[pod.uid] = pod
		}
	}
}

// tally sorts every pod that a Job has had, given those that it has now. One that is deleted before
// it ends has failed.
func (r *jobRecord) tally(job *batchv1.Job, present []*entry) (all, succeeded, failed []*entry) {
	exists := map[types.UID]bool{}
	for _, pod := range present {
		r.pods[pod.uid], exists[pod.uid] = pod, true
	}
	all = sortEntries(slices.Collect(maps.Values(r.pods)))
	for _, pod := range all {
		switch {
		case r.dismissed[pod.uid]:
		case podPhase(pod) == corev1.PodSucceeded:
			succeeded = append(succeeded, pod)
		case podPhase(pod) == corev1.PodFailed, !exists[pod.uid], pod.terminating() && !awaitsTermination(job):
			failed = append(failed, pod)
		}
	}
	if len(failed) > r.failures {
		r.failures, r.failedAt = len(failed), time.Now()
	}
	return all, succeeded, failed
}

// awaitsTermination reports whether a deleted pod is replaced only when it has stopped.
func awaitsTermination(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.PodReplacementPolicy, batchv1.TerminatingOrFailed) == batchv1.Failed
}

// failedIndexes returns the indexes that have used up their own backoff limit.
func failedIndexes(job *batchv1.Job, succeeded, failed []*entry) []int {
	if job.Spec.BackoffLimitPerIndex == nil {
		return nil
	}
	failures := map[string]int32{}
	spent := filter(failed, func(pod *entry) bool {
		index := pod.labels[batchv1.JobCompletionIndexAnnotation]
		failures[index]++
		return failures[index] > *job.Spec.BackoffLimitPerIndex
	})
	completed := indexesOf(succeeded)
	return slices.DeleteFunc(indexesOf(spent), func(index int) bool { return slices.Contains(completed, index) })
}

// restartedTooOften applies the backoff limit to containers that restart in place.
func restartedTooOften(job *batchv1.Job, active []*entry) bool {
	if job.Spec.Template.Spec.RestartPolicy != corev1.RestartPolicyOnFailure {
		return false
	}
	var restarts int32
	for _, pod := range active {
		status := &typed[corev1.Pod](pod).Status
		for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
			restarts += container.RestartCount
		}
	}
	return restarts >= max(ptr.Deref(job.Spec.BackoffLimit, defaultBackoffLimit), 1)
}
