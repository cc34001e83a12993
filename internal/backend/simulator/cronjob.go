package simulator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

var (
	cronJobKind       = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	cronJobController = controller{kind: cronJobKind, reconcile: (*Simulator).reconcileCronJob}
)

var errTooManyRuns = errors.New("it has run as often as one scenario allows")

// cronRecord counts the runs of a CronJob, and holds the time for which the last was scheduled.
type cronRecord struct {
	runs int
	last time.Time
}

func (s *Simulator) reconcileCronJob(ctx context.Context, subject *entry) error {
	if subject.statusOverridden {
		return nil
	}
	before := s.requests
	// Until its first run, its status and any Jobs that it was given are the scenario's.
	if s.cronJobs[subject.uid].runs > 0 {
		if err := s.reportRuns(ctx, subject); err != nil || s.requests != before {
			return err
		}
	}
	cronJob, record := typed[batchv1.CronJob](subject), s.cronJobs[subject.uid]
	due, found := s.dueRun(cronJob, record.last)
	if !found {
		return nil
	}
	if !s.options.mayRepeat(record.runs) {
		return fmt.Errorf("%w, %d times", errTooManyRuns, record.runs)
	}
	if active := filter(s.cache.controlled(subject, jobKind), jobActive); len(active) > 0 {
		switch cronJob.Spec.ConcurrencyPolicy {
		case batchv1.ForbidConcurrent:
			return nil
		case batchv1.ReplaceConcurrent:
			if err := s.deleteAll(ctx, active); err != nil {
				return err
			}
		}
	}
	template := &cronJob.Spec.JobTemplate
	job := &batchv1.Job{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: cronJob.Namespace, Name: fmt.Sprintf("%s-%d", cronJob.Name, due.Unix()/60), Labels: template.Labels,
		Annotations:     labels.Merge(template.Annotations, labels.Set{batchv1.CronJobScheduledTimestampAnnotation: due.Format(time.RFC3339)}),
		OwnerReferences: []metav1.OwnerReference{subject.asController()},
	}}
	if s.cache.objects[keyOf(jobKind, job.Namespace, job.Name)] == nil {
		if err := s.create(ctx, jobKind, job); err != nil {
			return err
		}
	}
	s.cronJobs[subject.uid] = cronRecord{runs: record.runs + 1, last: due}
	// The status is written now, while the Job is still active.
	return s.reportRuns(ctx, subject)
}

// dueRun returns the latest time of the schedule that has come and has had no run.
func (s *Simulator) dueRun(cronJob *batchv1.CronJob, last time.Time) (due time.Time, found bool) {
	text := cronJob.Spec.Schedule
	if cronJob.Spec.TimeZone != nil {
		text = "TZ=" + *cronJob.Spec.TimeZone + " " + text
	}
	schedule, err := cron.ParseStandard(text)
	if err != nil || ptr.Deref(cronJob.Spec.Suspend, false) {
		return time.Time{}, false
	}
	since := []time.Time{last, ptr.Deref(cronJob.Status.LastScheduleTime, cronJob.CreationTimestamp).Time}
	if deadline := cronJob.Spec.StartingDeadlineSeconds; deadline != nil {
		// The extra second keeps a deadline of zero from missing the very instant of a run.
		since = append(since, now().Add(-seconds(*deadline)-time.Second))
	}
	// A schedule that never comes, such as 30 February, gives the zero time.
	due = schedule.Next(slices.MaxFunc(since, time.Time.Compare).UTC())
	if due.IsZero() || !s.reached(due) {
		return time.Time{}, false
	}
	// Halving the gap finds the last of years of missed runs without visiting each.
	for gap := s.scheduledUpTo.Sub(due); gap >= time.Second; gap /= 2 {
		if later := schedule.Next(due.Add(gap / 2)); !later.IsZero() && !later.After(s.scheduledUpTo) {
			due = later
		}
	}
	for next := schedule.Next(due); !next.IsZero() && !next.After(s.scheduledUpTo); next = schedule.Next(next) {
		due = next
	}
	return due, true
}

func jobActive(job *entry) bool {
	return !job.terminating() && !slices.ContainsFunc(typed[batchv1.Job](job).Status.Conditions, endsJob)
}

// reportRuns writes a CronJob's status, or else deletes the Jobs beyond its history limits.
func (s *Simulator) reportRuns(ctx context.Context, subject *entry) error {
	cronJob := typed[batchv1.CronJob](subject)
	edited := *cronJob
	status := &edited.Status
	if last := s.cronJobs[subject.uid].last; status.LastScheduleTime == nil || status.LastScheduleTime.Time.Before(last) {
		status.LastScheduleTime = &metav1.Time{Time: last}
	}
	status.Active = nil
	jobs := s.cache.controlled(subject, jobKind)
	slices.SortStableFunc(jobs, func(a, b *entry) int {
		return typed[batchv1.Job](a).CreationTimestamp.Compare(typed[batchv1.Job](b).CreationTimestamp.Time)
	})
	var succeeded, failed []*entry
	for _, job := range jobs {
		switch completed := typed[batchv1.Job](job).Status.CompletionTime; {
		case jobActive(job):
			status.Active = append(status.Active, corev1.ObjectReference{
				APIVersion: "batch/v1", Kind: jobKind.Kind, Namespace: job.key.Namespace, Name: job.key.Name, UID: job.uid,
			})
		case job.terminating():
		case completed == nil:
			failed = append(failed, job)
		default:
			if succeeded = append(succeeded, job); status.LastSuccessfulTime == nil || status.LastSuccessfulTime.Before(completed) {
				status.LastSuccessfulTime = completed
			}
		}
	}
	if !equality.Semantic.DeepEqual(&cronJob.Status, status) {
		return s.update(ctx, subject, &edited, "status")
	}
	oldest := func(jobs []*entry, kept int32) []*entry { return jobs[:max(len(jobs)-int(kept), 0)] }
	return s.deleteAll(ctx, slices.Concat(
		oldest(succeeded, ptr.Deref(cronJob.Spec.SuccessfulJobsHistoryLimit, 3)), oldest(failed, ptr.Deref(cronJob.Spec.FailedJobsHistoryLimit, 1))))
}
