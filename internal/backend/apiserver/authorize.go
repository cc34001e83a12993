package apiserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// user returns who a request is from: an administrator, unless it impersonates someone.
func (c *call) user() user.Info {
	name := c.header.Get("Impersonate-User")
	if name == "" {
		return &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
	}
	groups := slices.Clone(c.header.Values("Impersonate-Group"))
	if namespace, _, err := serviceaccount.SplitUsername(name); err == nil && len(groups) == 0 {
		groups = serviceaccount.MakeGroupNames(namespace)
	}
	if !slices.Contains(groups, user.AllAuthenticated) {
		groups = append(groups, user.AllAuthenticated)
	}
	return &user.DefaultInfo{Name: name, Groups: groups}
}

// authorize holds an impersonated user to the stored roles.
func (c *call) authorize(verb string) error {
	if c.header.Get("Impersonate-User") == "" || strings.HasPrefix(c.kind.Kind, "SelfSubject") && !c.kind.IsCustom() {
		return nil
	}
	asked := authorizer.AttributesRecord{
		User: c.user(), ResourceRequest: true, Verb: verb, APIGroup: c.kind.Group,
		Resource: c.kind.Plural, Subresource: c.subresource, Namespace: c.namespace, Name: c.name,
	}
	if c.allows(asked) {
		return nil
	}
	scope := "at the cluster scope"
	if c.namespace != "" {
		scope = fmt.Sprintf("in the namespace %q", c.namespace)
	}
	return apierrors.NewForbidden(c.kind.Resource(), c.name, fmt.Errorf("User %q cannot %s resource %q in API group %q %s", //nolint:staticcheck // the real server's words
		asked.User.GetName(), verb, resourceOf(asked), c.kind.Group, scope))
}

func resourceOf(asked authorizer.Attributes) string {
	return strings.TrimSuffix(asked.GetResource()+"/"+asked.GetSubresource(), "/")
}

func (s *Server) authorizer() authorizer.AuthorizerFunc {
	return func(_ context.Context, asked authorizer.Attributes) (authorizer.Decision, string, error) {
		if s.allows(asked) {
			return authorizer.DecisionAllow, "", nil
		}
		return authorizer.DecisionNoOpinion, "", nil
	}
}

func (s *Server) allows(asked authorizer.Attributes) bool {
	wanted := rbacv1.PolicyRule{Verbs: []string{asked.GetVerb()}, NonResourceURLs: []string{asked.GetPath()}}
	if asked.IsResourceRequest() {
		wanted = rbacv1.PolicyRule{Verbs: wanted.Verbs, APIGroups: []string{asked.GetAPIGroup()}, Resources: []string{resourceOf(asked)}}
		if asked.GetName() != "" {
			wanted.ResourceNames = []string{asked.GetName()}
		}
	}
	covered, _ := validation.Covers(s.rulesOf(asked.GetUser(), asked.GetNamespace()), []rbacv1.PolicyRule{wanted})
	return covered
}

var everyRight = []rbacv1.PolicyRule{
	{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}},
	{Verbs: []string{"*"}, NonResourceURLs: []string{"*"}},
}

// rulesOf returns what a user may do in a namespace, or with "" everywhere.
func (s *Server) rulesOf(who user.Info, namespace string) []rbacv1.PolicyRule {
	if slices.Contains(who.GetGroups(), user.SystemPrivilegedGroup) {
		return everyRight
	}
	var rules []rbacv1.PolicyRule
	stored := cluster{s}
	grant := func(subjects []rbacv1.Subject, role rbacv1.RoleRef, namespace string) {
		if slices.ContainsFunc(subjects, func(subject rbacv1.Subject) bool { return isSubject(who, subject, namespace) }) {
			granted, _ := s.rulesOfRole(role, namespace)
			rules = append(rules, granted...)
		}
	}
	for _, object := range stored.List(rbacv1.Resource("clusterrolebindings"), "") {
		binding := object.(*rbacv1.ClusterRoleBinding)
		grant(binding.Subjects, binding.RoleRef, "")
	}
	if namespace != "" {
		for _, object := range stored.List(rbacv1.Resource("rolebindings"), namespace) {
			binding := object.(*rbacv1.RoleBinding)
			grant(binding.Subjects, binding.RoleRef, namespace)
		}
	}
	return rules
}

func (s *Server) rulesOfRole(role rbacv1.RoleRef, namespace string) (rules []rbacv1.PolicyRule, found bool) {
	if role.Kind != "Role" {
		namespace = ""
	}
	switch stored := (cluster{s}).Get(rbacv1.Resource(strings.ToLower(role.Kind)+"s"), namespace, role.Name).(type) {
	case *rbacv1.Role:
		return stored.Rules, true
	case *rbacv1.ClusterRole:
		return stored.Rules, true
	}
	if role.Kind != "Role" && role.Name == "cluster-admin" {
		return everyRight, true
	}
	return nil, false
}

func isSubject(who user.Info, subject rbacv1.Subject, namespace string) bool {
	switch subject.Kind {
	case rbacv1.GroupKind:
		return slices.Contains(who.GetGroups(), subject.Name)
	case rbacv1.ServiceAccountKind:
		if subject.Namespace != "" {
			namespace = subject.Namespace
		}
		return who.GetName() == serviceaccount.MakeUsername(namespace, subject.Name)
	default:
		return who.GetName() == subject.Name
	}
}
