package builtin

import (
	"net/url"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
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
		Validate: func(c, _ *configuration) (errs field.ErrorList) {
			for i, hook := range c.Webhooks {
				errs = append(errs, validateWebhook(i, hook.Name, hook.SideEffects, hook.AdmissionReviewVersions, hook.ClientConfig)...)
			}
			return errs
		},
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
		Validate: func(c, _ *configuration) (errs field.ErrorList) {
			for i, hook := range c.Webhooks {
				errs = append(errs, validateWebhook(i, hook.Name, hook.SideEffects, hook.AdmissionReviewVersions, hook.ClientConfig)...)
			}
			return errs
		},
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

func validateWebhook(index int, name string, effects *admissionv1.SideEffectClass, versions []string, client admissionv1.WebhookClientConfig) field.ErrorList {
	path := field.NewPath("webhooks").Index(index)
	errs := validation.IsFullyQualifiedName(path.Child("name"), name)
	harmless := []admissionv1.SideEffectClass{admissionv1.SideEffectClassNone, admissionv1.SideEffectClassNoneOnDryRun}
	if effects == nil {
		errs = append(errs, field.Required(path.Child("sideEffects"), "must specify one of None, NoneOnDryRun"))
	} else if !slices.Contains(harmless, *effects) {
		errs = append(errs, field.NotSupported(path.Child("sideEffects"), *effects, harmless))
	}
	if len(versions) == 0 {
		errs = append(errs, field.Required(path.Child("admissionReviewVersions"), "must specify one of v1, v1beta1"))
	} else if !slices.Contains(versions, "v1") && !slices.Contains(versions, "v1beta1") {
		errs = append(errs, field.Invalid(path.Child("admissionReviewVersions"), versions, "must include at least one of v1, v1beta1"))
	}
	if (client.URL == nil) == (client.Service == nil) {
		return append(errs, field.Required(path.Child("clientConfig"), "exactly one of url or service is required"))
	}
	if client.URL != nil {
		if target, err := url.Parse(*client.URL); err != nil || target.Scheme != "https" {
			errs = append(errs, field.Invalid(path.Child("clientConfig", "url"), *client.URL, "'https' is the only allowed URL scheme"))
		}
	}
	return errs
}
