package builtin

import (
	"fmt"
	"math"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func jobRules() strategy.Rules[*batchv1.Job] {
	return strategy.Rules[*batchv1.Job]{
		Default: defaultJob, Prepare: generateJobSelector, Changed: specChanged[*batchv1.Job], Validate: judge((*problems).job),
		Warn: templateWarnings(true, templatePath, func(job *batchv1.Job) *corev1.PodTemplateSpec { return &job.Spec.Template }),
		OrphanWarning: "child pods are preserved by default when jobs are deleted; " +
			"set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning",
		OrphansByDefault: true, Parts: statusPart((*problems).jobStatus),
		Fields: func(job *batchv1.Job) fields.Set {
			return fields.Set{"status.successful": strconv.Itoa(int(job.Status.Succeeded))}
		},
		Columns: columns("Status", "Completions", "Duration", "Age", "+Containers", "+Images", "+Selector"), Cells: jobCells,
	}
}

// defaultJobTemplate fills in the little that a CronJob's template gets too.
func defaultJobTemplate(spec *batchv1.JobSpec) {
	defaultPodSpec(&spec.Template.Spec)
	for _, rule := range valueOf(spec.PodFailurePolicy).Rules {
		for i := range rule.OnPodConditions {
			orValue(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
		}
	}
}

func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	defaultJobTemplate(spec)
	if spec.Parallelism == nil {
		orDefault(&spec.Completions, 1)
	}
	orDefault(&spec.Parallelism, 1)
	if spec.BackoffLimitPerIndex != nil {
		orDefault(&spec.BackoffLimit, math.MaxInt32)
	}
	orDefault(&spec.BackoffLimit, 6)
	orDefault(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	orDefault(&spec.Suspend, false)
	orDefault(&spec.ManualSelector, false)
	if spec.PodFailurePolicy != nil {
		orDefault(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	orDefault(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	// The map is shared on purpose: a Job with no labels also gets those generated for its pods.
	inheritLabels(&job.Labels, spec.Template.Labels)
}

func generatedJobLabels(job *batchv1.Job) labels.Set {
	return labels.Set{"controller-uid": string(job.UID), batchv1.ControllerUidLabel: string(job.UID), "job-name": job.Name, batchv1.JobNameLabel: job.Name}
}

func generateJobSelector(job, old *batchv1.Job) {
	if old != nil || *job.Spec.ManualSelector {
		return
	}
	for name, value := range generatedJobLabels(job) {
		if _, given := job.Spec.Template.Labels[name]; !given {
			metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, name, value)
		}
	}
	orDefault(&job.Spec.Selector, metav1.LabelSelector{})
	job.Spec.Selector.MatchLabels = labels.Merge(labels.Set{batchv1.ControllerUidLabel: string(job.UID)}, job.Spec.Selector.MatchLabels)
}

func (p *problems) job(job, old *batchv1.Job) {
	spec := &job.Spec
	if old == nil && !*spec.ManualSelector {
		generated := generatedJobLabels(job)
		for _, name := range sortedKeys(generated) {
			if spec.Template.Labels[name] != generated[name] {
				p.invalid(specPath.Child("template", "metadata", "labels").Key(name), spec.Template.Labels, fmt.Sprintf("must be '%s'", generated[name]))
			}
		}
		if selector, err := metav1.LabelSelectorAsSelector(spec.Selector); err == nil && !selector.Matches(generated) {
			p.invalid(specPath.Child("selector"), spec.Selector, "`selector` not auto-generated")
		}
	}
	p.jobSpec(specPath, spec)
	if *spec.CompletionMode == batchv1.IndexedCompletion && valueOf(spec.Completions) > 0 {
		if last := fmt.Sprintf("%s-%d", job.Name, *spec.Completions-1); len(validation.IsDNS1123Label(last)) > 0 {
			p.invalid(metadataPath.Child("name"), job.Name, "will not able to create pod with invalid DNS label: "+last)
		}
	}
	if spec.Selector == nil {
		p.required(specPath.Child("selector"), "")
	}
	p.selector(specPath.Child("selector"), spec.Selector)
	p.selects(spec.Selector, &spec.Template)
	if old != nil {
		p.jobUpdate(spec, old)
	}
}

func (p *problems) jobSpec(at *field.Path, spec *batchv1.JobSpec) {
	p.nonNegative(at, counts{
		"parallelism": spec.Parallelism, "completions": spec.Completions, "backoffLimit": spec.BackoffLimit,
		"ttlSecondsAfterFinished": spec.TTLSecondsAfterFinished, "backoffLimitPerIndex": spec.BackoffLimitPerIndex, "maxFailedIndexes": spec.MaxFailedIndexes,
	})
	nonNegative(p, at.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds)
	if spec.CompletionMode != nil {
		oneOf(p, at.Child("completionMode"), *spec.CompletionMode, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion)
	}
	if valueOf(spec.CompletionMode) == batchv1.IndexedCompletion && spec.Completions == nil {
		p.required(at.Child("completions"), "when completion mode is Indexed")
	}
	p.jobPolicies(at, spec)
	p.podTemplate(at.Child("template"), &spec.Template)
	switch at, policy := at.Child("template", "spec", "restartPolicy"), spec.Template.Spec.RestartPolicy; {
	case policy == corev1.RestartPolicyAlways:
		p.required(at, `valid values: "OnFailure", "Never"`)
	case policy == corev1.RestartPolicyOnFailure && spec.PodFailurePolicy != nil:
		p.invalid(at, policy, `only "Never" is supported when podFailurePolicy is specified`)
	default:
		oneOf(p, at, policy, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	}
}

func (p *problems) jobUpdate(spec *batchv1.JobSpec, old *batchv1.Job) {
	if at := specPath.Child("completions"); *spec.CompletionMode != batchv1.IndexedCompletion {
		p.immutable(at, spec.Completions, old.Spec.Completions)
	} else if completions := valueOf(spec.Completions); completions != valueOf(old.Spec.Completions) && completions != *spec.Parallelism {
		p.invalid(at, completions, "can only be modified in tandem with spec.parallelism")
	}
	p.immutable(specPath.Child("selector"), spec.Selector, old.Spec.Selector)
	if idle := old.Status.Active == 0 && (old.Status.StartTime == nil || jobIs(old, batchv1.JobSuspended)); idle && *old.Spec.Suspend {
		p.suspendedPodUpdate(&spec.Template.Spec, &old.Spec.Template.Spec)
	} else {
		p.immutable(specPath.Child("template"), &spec.Template, &old.Spec.Template)
	}
	p.immutable(specPath.Child("completionMode"), spec.CompletionMode, old.Spec.CompletionMode)
	p.immutable(specPath.Child("podFailurePolicy"), spec.PodFailurePolicy, old.Spec.PodFailurePolicy)
	p.immutable(specPath.Child("backoffLimitPerIndex"), spec.BackoffLimitPerIndex, old.Spec.BackoffLimitPerIndex)
	p.immutable(specPath.Child("managedBy"), spec.ManagedBy, old.Spec.ManagedBy)
	p.immutable(specPath.Child("successPolicy"), spec.SuccessPolicy, old.Spec.SuccessPolicy)
}

// suspendedPodUpdate lets a suspended Job change where its pods go and what they ask for.
func (p *problems) suspendedPodUpdate(spec, old *corev1.PodSpec) {
	allowed := old.DeepCopy()
	allowed.Affinity, allowed.NodeSelector = spec.Affinity, spec.NodeSelector
	allowed.Tolerations, allowed.SchedulingGates = spec.Tolerations, spec.SchedulingGates
	resizeContainers(allowed, spec)
	if !equality.Semantic.DeepEqual(allowed, spec) {
		p.immutable(specPath.Child("template", "spec"), spec, allowed)
	}
}

func jobCells(job *batchv1.Job) []any {
	state, took := "Running", ""
	for _, condition := range [...]batchv1.JobConditionType{batchv1.JobSuspended, batchv1.JobFailed, batchv1.JobComplete} {
		if jobIs(job, condition) {
			state = string(condition)
		}
	}
	if start, end := job.Status.StartTime, job.Status.CompletionTime; start != nil {
		orDefault(&end, metav1.Now())
		took = duration.HumanDuration(end.Sub(start.Time))
	}
	return append(withContainers(&job.Spec.Template, state, fraction(job.Status.Succeeded, max(valueOf(job.Spec.Completions), 1)), took, age(job)),
		metav1.FormatLabelSelector(job.Spec.Selector))
}
