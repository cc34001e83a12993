package builtin

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func cronJobRules() strategy.Rules[*batchv1.CronJob] {
	return strategy.Rules[*batchv1.CronJob]{
		Default: func(job *batchv1.CronJob) {
			defaultJobTemplate(&job.Spec.JobTemplate.Spec)
			orValue(&job.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
			orDefault(&job.Spec.Suspend, false)
			orDefault(&job.Spec.SuccessfulJobsHistoryLimit, 3)
			orDefault(&job.Spec.FailedJobsHistoryLimit, 1)
		},
		Changed: specChanged[*batchv1.CronJob], Validate: judge((*problems).cronJob),
		Warn: templateWarnings(true, specPath.Child("jobTemplate", "spec", "template"), func(job *batchv1.CronJob) *corev1.PodTemplateSpec {
			return &job.Spec.JobTemplate.Spec.Template
		}),
		Columns: columns("Schedule", "Timezone", "Suspend?", "Active#", "Last Schedule", "Age", "+Containers", "+Images", "+Selector"),
		Cells: func(job *batchv1.CronJob) []any {
			suspended, last, template := "False", none, &job.Spec.JobTemplate.Spec
			if *job.Spec.Suspend {
				suspended = "True"
			}
			if job.Status.LastScheduleTime != nil {
				last = table.ConvertToHumanReadableDateType(*job.Status.LastScheduleTime)
			}
			return append(withContainers(&template.Template, job.Spec.Schedule, orNone(valueOf(job.Spec.TimeZone)), suspended, int64(len(job.Status.Active)), last, age(job)),
				metav1.FormatLabelSelector(template.Selector))
		},
	}
}

func (p *problems) cronJob(job, _ *batchv1.CronJob) {
	spec := &job.Spec
	p.format(specPath.Child("schedule"), spec.Schedule, scheduleFaults)
	nonNegative(p, specPath.Child("startingDeadlineSeconds"), spec.StartingDeadlineSeconds)
	if spec.TimeZone != nil {
		p.invalid(specPath.Child("timeZone"), *spec.TimeZone, timeZoneFaults(*spec.TimeZone)...)
	}
	oneOf(p, specPath.Child("concurrencyPolicy"), spec.ConcurrencyPolicy, batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent)
	at, template := specPath.Child("jobTemplate", "spec"), &spec.JobTemplate.Spec
	p.jobSpec(at, template)
	if template.Selector != nil {
		p.invalid(at.Child("selector"), template.Selector, "`selector` will be auto-generated")
	}
	if valueOf(template.ManualSelector) {
		p.add(field.NotSupported(at.Child("manualSelector"), true, []string{"nil", "false"}))
	}
	p.nonNegative(specPath, counts{"successfulJobsHistoryLimit": spec.SuccessfulJobsHistoryLimit, "failedJobsHistoryLimit": spec.FailedJobsHistoryLimit})
	// A Job's name adds eleven characters, and has to fit in a label.
	if len(job.Name) > 52 {
		p.invalid(field.NewPath("metadata", "name"), job.Name, "must be no more than 52 characters")
	}
}

func scheduleFaults(schedule string) []string {
	// This comes first, because the parser panics on a zone with no schedule after it.
	if strings.Contains(schedule, "TZ") {
		return []string{"cannot use TZ or CRON_TZ in schedule, use timeZone field instead"}
	}
	if _, err := cron.ParseStandard(schedule); err != nil {
		return []string{err.Error()}
	}
	return nil
}

func timeZoneFaults(zone string) []string {
	if zone == "" {
		return []string{"timeZone must be nil or non-empty string"}
	}
	if strings.EqualFold(zone, "Local") {
		return []string{"timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones"}
	}
	if _, err := time.LoadLocation(zone); err != nil {
		return []string{err.Error()}
	}
	return nil
}
