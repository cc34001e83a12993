package builtin

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func jobIs(job *batchv1.Job, state batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(condition batchv1.JobCondition) bool {
		return condition.Type == state && condition.Status == corev1.ConditionTrue
	})
}

func (p *problems) jobStatus(job, old *batchv1.Job) {
	status, complete, failed := &job.Status, jobIs(job, batchv1.JobComplete), jobIs(job, batchv1.JobFailed)
	refuse := func(broken bool, name string, value any, detail string) {
		if broken {
			p.invalid(statusPath.Child(name), value, detail)
		}
	}
	unshown := field.OmitValueType{}
	p.nonNegative(statusPath, counts{"active": &status.Active, "succeeded": &status.Succeeded, "failed": &status.Failed, "ready": status.Ready, "terminating": status.Terminating})
	refuse(complete && failed, "conditions", unshown, "cannot set Complete=True and Failed=true conditions")
	refuse(!complete && status.CompletionTime != nil, "completionTime", status.CompletionTime, "cannot set completionTime when there is no Complete=True condition")
	if complete && status.CompletionTime == nil {
		p.required(statusPath.Child("completionTime"), "completionTime is required for Complete jobs")
	}
	refuse(status.CompletionTime.Before(status.StartTime), "completionTime", status.CompletionTime, "must be equal to or after `startTime`")
	refuse(failed && !jobIs(job, batchv1.JobFailureTarget), "conditions", unshown, "cannot set Failed=True condition without the FailureTarget=true condition")
	refuse(complete && !jobIs(job, batchv1.JobSuccessCriteriaMet), "conditions", unshown, "cannot set Complete=True condition without the SuccessCriteriaMet=true condition")
	refuse((complete || failed) && status.Active > 0, "active", status.Active, "active>0 is invalid for finished job")
	if (complete || failed) && status.StartTime == nil {
		p.required(statusPath.Child("startTime"), "startTime is required for finished job")
	}
	uncounted := valueOf(status.UncountedTerminatedPods)
	refuse((complete || failed) && len(uncounted.Succeeded)+len(uncounted.Failed) > 0, "uncountedTerminatedPods", unshown, "must be empty for finished job")
	refuse((complete || failed) && valueOf(status.Terminating) > 0, "terminating", status.Terminating, "terminating>0 is invalid for finished job")
	refuse(status.CompletedIndexes != "" && *job.Spec.CompletionMode != batchv1.IndexedCompletion,
		"completedIndexes", status.CompletedIndexes, "cannot set non-empty completedIndexes when non-indexed completion mode")
	refuse(status.FailedIndexes != nil && job.Spec.BackoffLimitPerIndex == nil,
		"failedIndexes", status.FailedIndexes, "cannot set non-null failedIndexes when backoffLimitPerIndex is null")
	refuse(jobIs(job, batchv1.JobSuccessCriteriaMet) && jobIs(job, batchv1.JobFailureTarget),
		"conditions", unshown, "cannot set SuccessCriteriaMet=True and FailureTarget=true conditions")
	refuse(valueOf(status.Ready) > status.Active, "ready", valueOf(status.Ready), "cannot set more ready pods than active")
	for _, state := range [...]batchv1.JobConditionType{batchv1.JobFailed, batchv1.JobComplete, batchv1.JobFailureTarget} {
		refuse(jobIs(old, state) && !jobIs(job, state), "conditions", unshown, fmt.Sprintf("cannot disable the terminal %s=True condition", state))
	}
	refuse(status.Failed < old.Status.Failed, "failed", status.Failed, "cannot decrease the failed counter")
	elastic := *job.Spec.CompletionMode == batchv1.IndexedCompletion && valueOf(job.Spec.Completions) == *job.Spec.Parallelism
	refuse(status.Succeeded < old.Status.Succeeded && !elastic, "succeeded", status.Succeeded, "cannot decrease the succeeded counter")
	refuse(status.CompletionTime != nil && old.Status.CompletionTime != nil && !status.CompletionTime.Equal(old.Status.CompletionTime),
		"completionTime", status.CompletionTime, "field is immutable")
	refuse(old.Status.StartTime != nil && !old.Status.StartTime.Equal(status.StartTime) && !*job.Spec.Suspend && !jobIs(old, batchv1.JobSuspended),
		"startTime", status.StartTime, "field is immutable for unsuspended job once set")
	refuse(jobIs(old, batchv1.JobSuccessCriteriaMet) && !jobIs(job, batchv1.JobSuccessCriteriaMet),
		"conditions", unshown, "cannot disable the SuccessCriteriaMet=True condition")
}
