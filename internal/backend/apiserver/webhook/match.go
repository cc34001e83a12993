package webhook

import (
	"context"
	"fmt"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/rehearse/rehearse/internal/backend/apiserver/memo"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// target returns the version of the kind at which a hook wants this request, or nil.
func (r *Request) target(hook *hook) (*strategy.Kind, error) {
	versions := []*strategy.Kind{r.Kind}
	if *hook.MatchPolicy == admissionv1.Equivalent {
		versions = append(versions, r.Kind.Family.Versions...)
	}
	i := slices.IndexFunc(versions, func(kind *strategy.Kind) bool {
		attributes := r.attributes(kind, nil, nil)
		return slices.ContainsFunc(hook.Rules, func(rule admissionv1.RuleWithOperations) bool {
			return (&rules.Matcher{Rule: rule, Attr: attributes}).Matches()
		})
	})
	if i < 0 {
		return nil, nil
	}
	namespaces, err := metav1.LabelSelectorAsSelector(hook.NamespaceSelector)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	objects, err := metav1.LabelSelectorAsSelector(hook.ObjectSelector)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	selects := func(object strategy.Object) bool {
		return object != nil && objects.Matches(labels.Set(object.GetLabels()))
	}
	if r.NamespaceLabels != nil && !namespaces.Matches(r.NamespaceLabels) || !selects(r.Object) && !selects(r.Old) {
		return nil, nil
	}
	return versions[i], nil
}

func (r *Request) attributes(kind *strategy.Kind, object, old runtime.Object) admission.Attributes {
	return admission.NewAttributesRecord(object, old, r.Body.GroupVersionKind, r.Namespace, r.Name,
		kind.GroupVersion().WithResource(kind.Plural), r.Subresource, r.Operation, r.Options, r.DryRun, r.User)
}

var (
	compiler = sync.OnceValue(func() cel.ConditionCompiler {
		return cel.NewConditionCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	})
	matchers = memo.New[string, matchconditions.Matcher](256)
)

// meetsConditions evaluates a hook's matchConditions on the objects as it would be sent them.
func (r *Request) meetsConditions(ctx context.Context, hook *hook, kind *strategy.Kind, object, old strategy.Object) (bool, error) {
	if len(hook.MatchConditions) == 0 {
		return true, nil
	}
	matcher := matchers.Get(fmt.Sprintf("%q %q %q", hook.Name, *hook.FailurePolicy, hook.MatchConditions), func() matchconditions.Matcher {
		var expressions []cel.ExpressionAccessor
		for _, condition := range hook.MatchConditions {
			expressions = append(expressions, &matchconditions.MatchCondition{Name: condition.Name, Expression: condition.Expression})
		}
		compiled := compiler().CompileCondition(expressions, cel.OptionalVariableDeclarations{HasAuthorizer: true}, environment.StoredExpressions)
		return matchconditions.NewMatcher(compiled, hook.FailurePolicy, "webhook", "admit", hook.Name)
	})
	newFields, oldFields := forCEL(object), forCEL(old)
	result := matcher.Match(ctx, &admission.VersionedAttributes{
		Attributes: r.attributes(r.Kind, newFields, oldFields), VersionedKind: kind.GroupVersionKind,
		VersionedObject: admission.NewLazyObject(newFields), VersionedOldObject: admission.NewLazyObject(oldFields),
	}, nil, r.Authorizer)
	if result.Error != nil {
		return false, apierrors.NewForbidden(r.Kind.Resource(), r.Name, result.Error)
	}
	return result.Matches, nil
}

func forCEL(object strategy.Object) runtime.Object {
	if object == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: strategy.Fields(object, nil)}
}
