package builtin

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// jobPolicies checks what decides when a Job has failed or succeeded, and who decides it.
func (p *problems) jobPolicies(at *field.Path, spec *batchv1.JobSpec) {
	indexed := valueOf(spec.CompletionMode) == batchv1.IndexedCompletion
	for i, given := range [...]bool{spec.BackoffLimitPerIndex != nil, spec.MaxFailedIndexes != nil, spec.SuccessPolicy != nil} {
		if given && !indexed {
			p.invalid(at.Child([...]string{"backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"}[i]), field.OmitValueType{}, "requires indexed completion mode")
		}
	}
	if most := spec.MaxFailedIndexes; most != nil {
		if spec.BackoffLimitPerIndex == nil {
			p.required(at.Child("backoffLimitPerIndex"), "when maxFailedIndexes is specified")
		}
		if indexed && spec.Completions != nil && *most > *spec.Completions {
			p.invalid(at.Child("maxFailedIndexes"), *most, "must be less than or equal to completions")
		}
	}
	if spec.ManagedBy != nil {
		p.add(validation.IsDomainPrefixedPath(at.Child("managedBy"), *spec.ManagedBy)...)
	}
	if indexed && spec.SuccessPolicy != nil {
		p.successRules(at.Child("successPolicy", "rules"), spec.SuccessPolicy.Rules, valueOf(spec.Completions))
	}
	if spec.PodFailurePolicy == nil {
		optionalOneOf(p, at, "podReplacementPolicy", spec.PodReplacementPolicy, batchv1.Failed, batchv1.TerminatingOrFailed)
		return
	}
	optionalOneOf(p, at, "podReplacementPolicy", spec.PodReplacementPolicy, batchv1.Failed)
	for i, rule := range spec.PodFailurePolicy.Rules {
		p.failureRule(at.Child("podFailurePolicy", "rules").Index(i), rule, spec)
	}
}

func (p *problems) successRules(at *field.Path, rules []batchv1.SuccessPolicyRule, completions int32) {
	if len(rules) == 0 {
		p.required(at, "at least one rules must be specified when the successPolicy is specified")
	}
	for i, rule := range rules {
		if rule.SucceededCount == nil && rule.SucceededIndexes == nil {
			p.required(at.Index(i), "at least one of succeededCount or succeededIndexes must be specified")
		}
		at := at.Index(i).Child("succeededCount")
		nonNegative(p, at, rule.SucceededCount)
		if count := valueOf(rule.SucceededCount); count > completions {
			p.invalid(at, count, fmt.Sprintf("must be less than or equal to %d (the number of specified completions)", completions))
		}
	}
}

func (p *problems) failureRule(at *field.Path, rule batchv1.PodFailurePolicyRule, spec *batchv1.JobSpec) {
	requiredOneOf(p, at.Child("action"), rule.Action, "Count", "FailIndex", "FailJob", "Ignore")
	if rule.Action == batchv1.PodFailurePolicyActionFailIndex && spec.BackoffLimitPerIndex == nil {
		p.invalid(at.Child("action"), rule.Action, "requires the backoffLimitPerIndex to be set")
	}
	if rule.OnExitCodes != nil {
		p.exitCodes(at.Child("onExitCodes"), rule.OnExitCodes, &spec.Template.Spec)
	}
	for i, pattern := range rule.OnPodConditions {
		at := at.Child("onPodConditions").Index(i)
		p.labelName(at.Child("type"), string(pattern.Type))
		oneOf(p, at.Child("status"), pattern.Status, corev1.ConditionFalse, corev1.ConditionTrue, corev1.ConditionUnknown)
	}
	switch countTrue(rule.OnExitCodes != nil, len(rule.OnPodConditions) > 0) {
	case 0:
		p.invalid(at, field.OmitValueType{}, "specifying one of OnExitCodes and OnPodConditions is required")
	case 2:
		p.invalid(at, field.OmitValueType{}, "specifying both OnExitCodes and OnPodConditions is not supported")
	}
}

func (p *problems) exitCodes(at *field.Path, codes *batchv1.PodFailurePolicyOnExitCodesRequirement, pod *corev1.PodSpec) {
	requiredOneOf(p, at.Child("operator"), codes.Operator, "In", "NotIn")
	if name := codes.ContainerName; name != nil && !hasContainer(pod, *name) {
		p.invalid(at.Child("containerName"), *name, "must be one of the container or initContainer names in the pod template")
	}
	at = at.Child("values")
	if len(codes.Values) == 0 {
		p.invalid(at, codes.Values, "at least one value is required")
	}
	for i, code := range codes.Values {
		if code == 0 && codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn {
			p.invalid(at.Index(i), code, "must not be 0 for the In operator")
		}
		if slices.Contains(codes.Values[:i], code) {
			p.add(field.Duplicate(at.Index(i), code))
		}
	}
	if !slices.IsSorted(codes.Values) {
		p.invalid(at, codes.Values, "must be ordered")
	}
}
