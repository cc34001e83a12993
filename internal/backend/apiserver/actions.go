package apiserver

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// subresourceKinds holds the kinds of the subresources that are served and have one of their own.
var subresourceKinds = sync.OnceValue(func() map[string]*strategy.Kind {
	return map[string]*strategy.Kind{
		"scale":    strategy.Typed(autoscalingv1.SchemeGroupVersion, "scale", strategy.Rules[*autoscalingv1.Scale]{}),
		"eviction": strategy.Typed(policyv1.SchemeGroupVersion, "eviction", strategy.Rules[*policyv1.Eviction]{}),
		"binding":  strategy.Typed(corev1.SchemeGroupVersion, "binding", strategy.Rules[*corev1.Binding]{}),
		"token":    strategy.Typed(authenticationv1.SchemeGroupVersion, "token", strategy.Rules[*authenticationv1.TokenRequest]{}),
	}
})

// act serves a create that asks for something and stores nothing.
func (c *call) act(object strategy.Object) (reply, error) {
	var err error
	switch object := object.(type) {
	case *policyv1.Eviction:
		return c.done(object, func() error { return c.evict(object) })
	case *corev1.Binding:
		return c.done(object, func() error { return c.bind(object) })
	case *authenticationv1.TokenRequest:
		err = c.issueToken(object)
	case *authenticationv1.TokenReview:
		err = c.reviewToken(object)
	case *authenticationv1.SelfSubjectReview:
		object.Status.UserInfo = authenticationv1.UserInfo{Username: c.user().GetName(), Groups: c.user().GetGroups()}
	case *authorizationv1.SelfSubjectAccessReview:
		object.Status, err = c.reviewAccess(c.user(), object.Spec.ResourceAttributes, object.Spec.NonResourceAttributes)
	case *authorizationv1.SubjectAccessReview:
		object.Status, err = c.reviewSubject(&object.Spec)
	case *authorizationv1.LocalSubjectAccessReview:
		object.Namespace = c.namespace
		object.Status, err = c.reviewSubject(&object.Spec)
	case *authorizationv1.SelfSubjectRulesReview:
		object.Status = c.reviewRules(object.Spec.Namespace)
	default:
		err = notImplemented("creating a " + c.bodyKind().Kind)
	}
	if err != nil {
		return reply{}, err
	}
	return c.objectReply(http.StatusCreated, store.NewVersion(c.bodyKind(), object)), nil
}

// done admits and carries out an action whose answer is only a Status.
func (c *call) done(object strategy.Object, action func() error) (reply, error) {
	if c.name != "" && object.GetName() != c.name {
		return reply{}, apierrors.NewBadRequest(fmt.Sprintf("name in URL does not match name in %s object", c.bodyKind().Kind))
	}
	if err := c.confirm(object, nil); err != nil {
		return reply{}, err
	}
	if err := action(); err != nil {
		return reply{}, err
	}
	return statusReply(http.StatusCreated, &metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated}), nil
}

func (c *call) invalid(problems ...*field.Error) error {
	kind := c.bodyKind().GroupKind()
	if kind.Group == authorizationv1.GroupName {
		kind.Kind = "" // A real server does not name it.
	}
	return apierrors.NewInvalid(kind, c.name, problems)
}

func (c *call) reviewSubject(spec *authorizationv1.SubjectAccessReviewSpec) (authorizationv1.SubjectAccessReviewStatus, error) {
	if spec.User == "" && len(spec.Groups) == 0 {
		return authorizationv1.SubjectAccessReviewStatus{}, c.invalid(field.Invalid(field.NewPath("spec", "user"), "", "at least one of user or group must be specified"))
	}
	return c.reviewAccess(&user.DefaultInfo{Name: spec.User, Groups: spec.Groups}, spec.ResourceAttributes, spec.NonResourceAttributes)
}

func (c *call) reviewAccess(who user.Info, resource *authorizationv1.ResourceAttributes, path *authorizationv1.NonResourceAttributes) (status authorizationv1.SubjectAccessReviewStatus, err error) {
	switch {
	case (resource == nil) == (path == nil):
		err = c.invalid(field.Invalid(field.NewPath("spec"), "", "exactly one of nonResourceAttributes or resourceAttributes must be specified"))
	case path != nil:
		status.Allowed = c.allows(authorizer.AttributesRecord{User: who, Verb: path.Verb, Path: path.Path})
	default:
		status.Allowed = c.allows(authorizer.AttributesRecord{
			User: who, ResourceRequest: true, Verb: resource.Verb, APIGroup: resource.Group, Resource: resource.Resource,
			Subresource: resource.Subresource, Namespace: cmp.Or(resource.Namespace, c.namespace), Name: resource.Name,
		})
	}
	return status, err
}

func (c *call) reviewRules(namespace string) (status authorizationv1.SubjectRulesReviewStatus) {
	for _, rule := range c.rulesOf(c.user(), namespace) {
		if len(rule.NonResourceURLs) > 0 {
			status.NonResourceRules = append(status.NonResourceRules, authorizationv1.NonResourceRule{Verbs: rule.Verbs, NonResourceURLs: rule.NonResourceURLs})
		} else {
			status.ResourceRules = append(status.ResourceRules, authorizationv1.ResourceRule{
				Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames,
			})
		}
	}
	return status
}
