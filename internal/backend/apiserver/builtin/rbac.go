package builtin

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func roleRules() strategy.Rules[*rbacv1.Role] {
	return strategy.Rules[*rbacv1.Role]{
		ValidName: pathSegmentName, CreateOnUpdate: true,
		Validate: judge(func(p *problems, role, _ *rbacv1.Role) { p.policyRules(role.Rules, true) }),
	}
}

func clusterRoleRules() strategy.Rules[*rbacv1.ClusterRole] {
	return strategy.Rules[*rbacv1.ClusterRole]{
		ValidName: pathSegmentName, CreateOnUpdate: true,
		Validate: judge(func(p *problems, role, _ *rbacv1.ClusterRole) {
			p.policyRules(role.Rules, false)
			if role.AggregationRule != nil && len(role.AggregationRule.ClusterRoleSelectors) == 0 {
				p.required(field.NewPath("aggregationRule", "clusterRoleSelectors"), "at least one clusterRoleSelector required if aggregationRule is non-nil")
			}
		}),
	}
}

func (p *problems) policyRules(rules []rbacv1.PolicyRule, namespaced bool) {
	for i, rule := range rules {
		at := field.NewPath("rules").Index(i)
		if len(rule.Verbs) == 0 {
			p.required(at.Child("verbs"), "")
		}
		if urls := rule.NonResourceURLs; len(urls) > 0 {
			if namespaced {
				p.invalid(at.Child("nonResourceURLs"), urls, "namespaced rules cannot apply to non-resource URLs")
			}
			if len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0 {
				p.invalid(at.Child("nonResourceURLs"), urls, "rules cannot apply to both regular resources and non-resource URLs")
			}
			continue
		}
		if len(rule.APIGroups) == 0 {
			p.required(at.Child("apiGroups"), "resource rules must supply at least one api group")
		}
		if len(rule.Resources) == 0 {
			p.required(at.Child("resources"), "resource rules must supply at least one resource")
		}
	}
}

// bindingRules serves both kinds of binding, given their parts.
func bindingRules[B any, T interface {
	*B
	strategy.Object
}](parts func(T) (*rbacv1.RoleRef, []rbacv1.Subject), roleKinds ...string) strategy.Rules[T] {
	return strategy.Rules[T]{
		ValidName: pathSegmentName, CreateOnUpdate: true,
		Default: func(binding T) {
			role, subjects := parts(binding)
			orValue(&role.APIGroup, rbacv1.GroupName)
			for i, subject := range subjects {
				if subject.Kind == rbacv1.UserKind || subject.Kind == rbacv1.GroupKind {
					orValue(&subjects[i].APIGroup, rbacv1.GroupName)
				}
			}
		},
		Validate: judge(func(p *problems, binding, old T) {
			role, subjects := parts(binding)
			at := field.NewPath("roleRef")
			oneOf(p, at.Child("apiGroup"), role.APIGroup, rbacv1.GroupName)
			oneOf(p, at.Child("kind"), role.Kind, roleKinds...)
			p.format(at.Child("name"), role.Name, content.IsPathSegmentName)
			for i, subject := range subjects {
				p.subject(field.NewPath("subjects").Index(i), subject, binding.GetNamespace() != "")
			}
			if old != nil {
				oldRole, _ := parts(old)
				p.immutable(at, role, oldRole)
			}
		}),
	}
}

func roleBindingRules() strategy.Rules[*rbacv1.RoleBinding] {
	return bindingRules(func(b *rbacv1.RoleBinding) (*rbacv1.RoleRef, []rbacv1.Subject) { return &b.RoleRef, b.Subjects }, "Role", "ClusterRole")
}

func clusterRoleBindingRules() strategy.Rules[*rbacv1.ClusterRoleBinding] {
	return bindingRules(func(b *rbacv1.ClusterRoleBinding) (*rbacv1.RoleRef, []rbacv1.Subject) { return &b.RoleRef, b.Subjects }, "ClusterRole")
}

func (p *problems) subject(at *field.Path, subject rbacv1.Subject, namespaced bool) {
	p.present(at.Child("name"), subject.Name)
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		p.optionalFormat(at.Child("name"), subject.Name, validation.IsDNS1123Subdomain)
		oneOf(p, at.Child("apiGroup"), subject.APIGroup, "")
		if !namespaced {
			p.present(at.Child("namespace"), subject.Namespace)
		}
	case rbacv1.UserKind, rbacv1.GroupKind:
		oneOf(p, at.Child("apiGroup"), subject.APIGroup, rbacv1.GroupName)
	default:
		oneOf(p, at.Child("kind"), subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
	}
}
