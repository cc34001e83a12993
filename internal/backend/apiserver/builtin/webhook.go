package builtin

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	webhookutil "k8s.io/apiserver/pkg/util/webhook"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func mutatingWebhookRules() strategy.Rules[*admissionv1.MutatingWebhookConfiguration] {
	type configuration = admissionv1.MutatingWebhookConfiguration
	return strategy.Rules[*configuration]{
		NeedsResourceVersion: true,
		Default: func(c *configuration) {
			for i := range c.Webhooks {
				hook := &c.Webhooks[i]
				orDefault(&hook.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
				defaultWebhookPolicies(&hook.FailurePolicy, &hook.MatchPolicy, &hook.TimeoutSeconds)
				defaultWebhookTargets(&hook.NamespaceSelector, &hook.ObjectSelector, hook.Rules, hook.ClientConfig)
			}
		},
		Changed: func(c, old *configuration) bool { return !equality.Semantic.DeepEqual(c.Webhooks, old.Webhooks) },
		Validate: judge(func(p *problems, c, _ *configuration) {
			names := map[string]bool{}
			for i, hook := range c.Webhooks {
				at := field.NewPath("webhooks").Index(i)
				optionalOneOf(p, at, "reinvocationPolicy", hook.ReinvocationPolicy, "IfNeeded", "Never")
				p.webhook(at, names, admissionv1.ValidatingWebhook{
					Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, FailurePolicy: hook.FailurePolicy, MatchPolicy: hook.MatchPolicy,
					NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector, SideEffects: hook.SideEffects,
					TimeoutSeconds: hook.TimeoutSeconds, AdmissionReviewVersions: hook.AdmissionReviewVersions,
				})
			}
		}),
	}
}

func validatingWebhookRules() strategy.Rules[*admissionv1.ValidatingWebhookConfiguration] {
	type configuration = admissionv1.ValidatingWebhookConfiguration
	return strategy.Rules[*configuration]{
		NeedsResourceVersion: true,
		Default: func(c *configuration) {
			for i := range c.Webhooks {
				hook := &c.Webhooks[i]
				defaultWebhookPolicies(&hook.FailurePolicy, &hook.MatchPolicy, &hook.TimeoutSeconds)
				defaultWebhookTargets(&hook.NamespaceSelector, &hook.ObjectSelector, hook.Rules, hook.ClientConfig)
			}
		},
		Changed: func(c, old *configuration) bool { return !equality.Semantic.DeepEqual(c.Webhooks, old.Webhooks) },
		Validate: judge(func(p *problems, c, _ *configuration) {
			names := map[string]bool{}
			for i, hook := range c.Webhooks {
				p.webhook(field.NewPath("webhooks").Index(i), names, hook)
			}
		}),
	}
}

func defaultWebhookPolicies(failure **admissionv1.FailurePolicyType, match **admissionv1.MatchPolicyType, timeout **int32) {
	orDefault(failure, admissionv1.Fail)
	orDefault(match, admissionv1.Equivalent)
	orDefault(timeout, 10)
}

func defaultWebhookTargets(namespaces, objects **metav1.LabelSelector, rules []admissionv1.RuleWithOperations, client admissionv1.WebhookClientConfig) {
	orDefault(namespaces, metav1.LabelSelector{})
	orDefault(objects, metav1.LabelSelector{})
	for i := range rules {
		orDefault(&rules[i].Scope, admissionv1.AllScopes)
	}
	if client.Service != nil {
		orDefault(&client.Service.Port, 443)
	}
}

// webhook checks what the two sorts have in common.
func (p *problems) webhook(at *field.Path, names map[string]bool, hook admissionv1.ValidatingWebhook) {
	p.add(validation.IsFullyQualifiedName(at.Child("name"), hook.Name)...)
	p.unique(at.Child("name"), hook.Name, names)
	for i, rule := range hook.Rules {
		p.webhookRule(at.Child("rules").Index(i), rule)
	}
	optionalOneOf(p, at, "failurePolicy", hook.FailurePolicy, "Fail", "Ignore")
	optionalOneOf(p, at, "matchPolicy", hook.MatchPolicy, "Equivalent", "Exact")
	optionalOneOf(p, at, "sideEffects", hook.SideEffects, "None", "NoneOnDryRun")
	if hook.SideEffects == nil {
		p.required(at.Child("sideEffects"), "must specify one of None, NoneOnDryRun")
	}
	if seconds := *hook.TimeoutSeconds; seconds < 1 || seconds > 30 {
		p.invalid(at.Child("timeoutSeconds"), seconds, "the timeout value must be between 1 and 30 seconds")
	}
	p.selector(at.Child("namespaceSelector"), hook.NamespaceSelector)
	p.selector(at.Child("objectSelector"), hook.ObjectSelector)
	if versions := hook.AdmissionReviewVersions; len(versions) == 0 {
		p.required(at.Child("admissionReviewVersions"), "must specify one of v1, v1beta1")
	} else if !slices.Contains(versions, "v1") && !slices.Contains(versions, "v1beta1") {
		p.invalid(at.Child("admissionReviewVersions"), versions, "must include at least one of v1, v1beta1")
	}
	switch at, target, service := at.Child("clientConfig"), hook.ClientConfig.URL, hook.ClientConfig.Service; {
	case (target == nil) == (service == nil):
		p.required(at, "exactly one of url or service is required")
	case target != nil:
		p.add(webhookutil.ValidateWebhookURL(at.Child("url"), *target, true)...)
	default:
		p.add(webhookutil.ValidateWebhookService(at.Child("service"), service.Name, service.Namespace, service.Path, *service.Port)...)
	}
}

func (p *problems) webhookRule(at *field.Path, rule admissionv1.RuleWithOperations) {
	allOrSome(p, at.Child("operations"), rule.Operations, "*")
	for i, operation := range rule.Operations {
		oneOf(p, at.Child("operations").Index(i), operation, "*", "CONNECT", "CREATE", "DELETE", "UPDATE")
	}
	allOrSome(p, at.Child("apiGroups"), rule.APIGroups, "*")
	allOrSome(p, at.Child("apiVersions"), rule.APIVersions, "*")
	allOrSome(p, at.Child("resources"), rule.Resources, "*/*")
	optionalOneOf(p, at, "scope", rule.Scope, "*", "Cluster", "Namespaced")
}

// allOrSome checks a list that cannot be empty, and whose wildcard stands alone.
func allOrSome[T ~string](p *problems, at *field.Path, list []T, wildcard T) {
	if len(list) == 0 {
		p.required(at, "")
	} else if len(list) > 1 && slices.Contains(list, wildcard) {
		p.invalid(at, list, "if '"+string(wildcard)+"' is present, must not specify others")
	}
}
