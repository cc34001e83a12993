package simulator

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

var (
	jobKind       = schema.GroupKind{Group: "batch", Kind: "Job"}
	jobController = controller{kind: jobKind, reconcile: (*Simulator).reconcileJob, watches: watches{podKind: (*Simulator).recordJobPod}}
)

// A Job replaces failed pods this often by default, and waits this long before each.
const (
	defaultBackoffLimit = 6
	firstJobWait        = 10 * time.Second
	longestJobWait      = 10 * time.Minute
)

// jobState is a Job with its pods, and the status that follows from them.
type jobState struct {
	*jobRecord
	subject           *entry
	job               *batchv1.Job
	status            *batchv1.JobStatus
	active, succeeded []*entry
	// stopping pods keep their places until they have ended.
	stopping      []*entry
	failedIndexes []int
}

func (s *Simulator) reconcileJob(ctx context.Context, subject *entry) error {
	job := typed[batchv1.Job](subject)
	if ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return nil
	}
	if i := slices.IndexFunc(job.Status.Conditions, endsJob); i >= 0 {
		ttl, ended := job.Spec.TTLSecondsAfterFinished, job.Status.Conditions[i].LastTransitionTime
		if ttl != nil && (*ttl == 0 || !ended.IsZero() && s.reached(ended.Add(seconds(*ttl)))) {
			return s.delete(ctx, subject, metav1.DeletePropagationForeground)
		}
		return nil
	}
	pods := s.cache.controlled(subject, podKind)
	state := &jobState{jobRecord: s.recordOf(subject), subject: subject, job: job, status: job.Status.DeepCopy(), active: filter(pods, podActive)}
	all, succeeded, failed := state.tally(job, pods)
	state.succeeded, state.failedIndexes = succeeded, failedIndexes(job, succeeded, failed)
	terminating := filter(pods, func(pod *entry) bool { return pod.terminating() && !podFinished(pod) })
	if awaitsTermination(job) {
		state.stopping = terminating
	}
	status := state.status
	// The counts may not fall below those that the Job was given.
	status.Succeeded, status.Failed = max(status.Succeeded, int32(len(succeeded))), max(status.Failed, int32(len(failed)))
	status.Active, status.Ready, status.Terminating = int32(len(state.active)), new(count(state.active, podReady)), new(int32(0))
	status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	if isIndexed(job) {
		status.CompletedIndexes = formatIndexes(indexesOf(succeeded))
	}
	if job.Spec.BackoffLimitPerIndex != nil {
		status.FailedIndexes = new(formatIndexes(state.failedIndexes))
	}
	if state.reason == "" {
		state.reason, state.message = s.whyJobFails(state)
	}

	before := s.requests
	refused := s.scaleJob(ctx, state)
	if !isRefusal(refused) && (refused != nil || s.requests != before) {
		return refused
	}
	suspended := ptr.Deref(job.Spec.Suspend, false)
	followSuspension(status, suspended)
	switch {
	case state.reason != "" && status.Active == 0:
		addJobConditions(status, state.reason, state.message, batchv1.JobFailureTarget, batchv1.JobFailed)
	case state.remaining() <= 0 && status.Active == 0 && !suspended:
		status.CompletionTime = new(now())
		addJobConditions(status, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods", batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
	case s.options.Delays:
		status.Terminating = new(int32(len(terminating)))
	}
	edited := *job
	edited.Status = *status
	return cmp.Or(s.updateStatus(ctx, subject, all, job, &edited), refused)
}

// remaining counts the completions that may still come.
func (state *jobState) remaining() int32 {
	return ptr.Deref(state.job.Spec.Completions, 1) - state.status.Succeeded - int32(len(state.failedIndexes))
}

// deadline returns when the Job's time is up, if it has a limit and is running. Resuming starts the time again.
func (state *jobState) deadline() (at time.Time, found bool) {
	limit, started := state.job.Spec.ActiveDeadlineSeconds, state.status.StartTime
	if limit == nil || started == nil || ptr.Deref(state.job.Spec.Suspend, false) || state.subject.statusOverridden {
		return time.Time{}, false
	}
	for _, condition := range state.status.Conditions {
		if condition.Type == batchv1.JobSuspended {
			if condition.Status == corev1.ConditionTrue {
				return time.Time{}, false
			}
			started = &condition.LastTransitionTime
		}
	}
	return started.Add(seconds(*limit)), true
}

func (s *Simulator) whyJobFails(state *jobState) (reason, message string) {
	spec := &state.job.Spec
	deadline, limited := state.deadline()
	switch {
	case state.status.Failed > ptr.Deref(spec.BackoffLimit, defaultBackoffLimit), restartedTooOften(state.job, state.active):
		return batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit"
	// With Delays, the deadline cuts short the work under way, whether or not schedules run.
	case limited && (s.reached(deadline) || s.options.Delays && !time.Now().Before(deadline)):
		return batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline"
	case spec.MaxFailedIndexes != nil && len(state.failedIndexes) > int(*spec.MaxFailedIndexes):
		return batchv1.JobReasonMaxFailedIndexesExceeded, "Job has exceeded the specified maximal number of failed indexes"
	case len(state.failedIndexes) > 0 && state.remaining() <= 0:
		return batchv1.JobReasonFailedIndexes, "Job has failed indexes"
	}
	return "", ""
}

// scaleJob creates or deletes pods until as many are active as the Job wants.
func (s *Simulator) scaleJob(ctx context.Context, state *jobState) error {
	spec, active := &state.job.Spec, state.status.Active
	wanted := max(min(ptr.Deref(spec.Parallelism, 1), state.remaining()), 0)
	switch {
	case ptr.Deref(spec.Suspend, false) || state.reason != "":
		wanted = 0
	case spec.Completions == nil && state.remaining() > 0:
		wanted = ptr.Deref(spec.Parallelism, 1)
	case spec.Completions == nil:
		// In a work queue, the first success lets the others finish and starts no more.
		wanted = active
	}
	if wanted < active {
		for _, pod := range scaleDownOrder(state.active)[:active-wanted] {
			if err := s.delete(ctx, pod, metav1.DeletePropagationBackground); err != nil {
				return err
			}
			state.dismissed[pod.uid] = state.reason == ""
		}
		return nil
	}
	switch missing := min(int(wanted-active)-len(state.stopping), maxPods-len(state.pods)); {
	case missing <= 0 || s.backsOff(state):
		return nil
	case isIndexed(state.job):
		taken := append(indexesOf(slices.Concat(state.succeeded, state.active, state.stopping)), state.failedIndexes...)
		return s.createIndexedPod(ctx, state.subject, sets.New(taken...))
	default:
		return s.createPods(ctx, s.newPod(state.subject, &spec.Template, nil), missing)
	}
}

// backsOff reports whether a Job must wait before it replaces a failed pod.
func (s *Simulator) backsOff(state *jobState) bool {
	if state.failures == 0 {
		return false
	}
	end := state.failedAt.Add(backOff(state.failures, firstJobWait, longestJobWait))
	if !s.options.Delays {
		// Without a wait, a Job with a high limit and a failing image would never come to rest.
		return len(s.failing) > 0 && state.failures > defaultBackoffLimit && !s.reached(end)
	}
	if deadline, limited := state.deadline(); limited && deadline.Before(end) {
		end = deadline
	}
	return s.delayedUntil(end)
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
func (s *Simulator) createIndexedPod(ctx context.Context, subject *entry, taken sets.Set[int]) error {
	free := 0
	for taken.Has(free) {
		free++
	}
	index := labels.Set{batchv1.JobCompletionIndexAnnotation: strconv.Itoa(free)}
	pod := s.newPod(subject, &typed[batchv1.Job](subject).Spec.Template, index)
	pod.Annotations = labels.Merge(pod.Annotations, index)
	pod.GenerateName += strconv.Itoa(free) + "-"
	return s.create(ctx, podKind, pod)
}
