// Package rbac judges a controller's requests under the roles that it ships.
package rbac

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Role is all that a controller may do in one run. A nil Role allows everything.
type Role struct {
	// grants are in an order that depends on the operator alone, so their indexes mean the same in
	// every run.
	grants  []grant
	shipped []document
}

// grant is one verb on one resource.
type grant struct {
	rule rbacv1.PolicyRule
	// role is the kind and name of the role that has the rule.
	role string
	// namespaces is nil for a grant that holds everywhere.
	namespaces []string
	// builtin marks a grant from a role that Kubernetes ships, which the controller cannot trim.
	builtin bool
}

// document has the fields of all four kinds of role and binding.
type document struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Rules             []rbacv1.PolicyRule     `json:"rules"`
	AggregationRule   *rbacv1.AggregationRule `json:"aggregationRule"`
	RoleRef           rbacv1.RoleRef          `json:"roleRef"`
	Subjects          []rbacv1.Subject        `json:"subjects"`
}

// decode reads an object that operator.Files or an API server has already found well formed.
func decode(object *kube.Object) document {
	var decoded document
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded); err != nil {
		return document{}
	}
	return decoded
}

// New returns the operator's rights in a run, or nil when it ships no role.
func New(op *operator.Operator, runNamespace string) *Role {
	if len(op.RBAC) == 0 {
		return nil
	}
	role := &Role{}
	for _, object := range slices.Concat(op.RBAC, operator.ImpliedBindings(op.RBAC)) {
		role.shipped = append(role.shipped, decode(object))
	}
	for _, binding := range role.shipped {
		subject := slices.IndexFunc(binding.Subjects, func(subject rbacv1.Subject) bool { return covers(subject, op.ServiceAccounts) })
		if subject < 0 {
			continue
		}
		var namespaces []string
		if binding.Kind == "RoleBinding" {
			namespaces = bindingNamespaces(binding.Namespace, binding.Subjects[subject].Namespace, cmp.Or(op.Namespace, runNamespace), runNamespace)
		}
		for _, source := range resolve(role.shipped, binding.RoleRef, binding.Namespace) {
			role.add(source.Kind+" "+source.Name, source.Rules, namespaces, source.APIVersion == "")
		}
	}
	role.add("", defaultRules, nil, true)
	return role
}

func (r *Role) add(role string, rules []rbacv1.PolicyRule, namespaces []string, builtin bool) {
	for _, rule := range rules {
		for _, single := range validation.BreakdownRule(rule) {
			r.grants = append(r.grants, grant{rule: single, role: role, namespaces: namespaces, builtin: builtin})
		}
	}
}

// covers reports whether a binding's subject includes one of the accounts. With no accounts, any will do.
func covers(subject rbacv1.Subject, accounts []string) bool {
	isOurs := func(name string) bool { return len(accounts) == 0 || slices.Contains(accounts, name) }
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		return isOurs(subject.Name)
	case rbacv1.UserKind:
		return strings.HasPrefix(subject.Name, "system:serviceaccount:") && isOurs(subject.Name[strings.LastIndex(subject.Name, ":")+1:])
	}
	return subject.Name == "system:authenticated" || strings.HasPrefix(subject.Name, "system:serviceaccounts")
}

// isPlaceholder reports whether a namespace is one that scaffolds write for kustomize to replace.
func isPlaceholder(namespace string) bool {
	return namespace == "" || namespace == "system" || namespace == "placeholder"
}

// bindingNamespaces says where a RoleBinding holds in a run. One in the namespace of the account that it
// binds moves with the controller to its namespace.
func bindingNamespaces(written, accounts, home, run string) []string {
	switch {
	case written == "${NAMESPACE}":
		return []string{run}
	case isPlaceholder(written):
		return []string{home}
	case written == accounts:
		return []string{written, home}
	}
	return []string{written}
}

// resolve returns the role that a binding refers to, and those aggregated into it.
func resolve(documents []document, ref rbacv1.RoleRef, namespace string) []document {
	known := slices.Concat(builtinRoles, documents)
	last := -1
	for i, role := range known {
		sameScope := ref.Kind == "ClusterRole" || role.Namespace == namespace || isPlaceholder(role.Namespace) || isPlaceholder(namespace)
		if role.Kind == ref.Kind && role.Name == ref.Name && sameScope {
			last = i
		}
	}
	if last < 0 {
		return nil
	}
	found, seen := []document{known[last]}, map[int]bool{last: true}
	for next := 0; next < len(found); next++ {
		if found[next].AggregationRule == nil {
			continue
		}
		for _, written := range found[next].AggregationRule.ClusterRoleSelectors {
			selector, err := metav1.LabelSelectorAsSelector(&written)
			if err != nil {
				continue
			}
			for i, role := range known {
				if role.Kind == "ClusterRole" && !seen[i] && selector.Matches(labels.Set(role.Labels)) {
					found, seen[i] = append(found, role), true
				}
			}
		}
	}
	return found
}

// need is one thing that a request must be allowed.
type need struct {
	verb, group, resource, namespace, name string
}

func needOf(request *history.Request) need {
	wanted := need{request.Verb, request.Key.Group, request.Resource, request.Key.Namespace, request.Key.Name}
	if request.Subresource != "" {
		wanted.resource += "/" + request.Subresource
	} else if request.Verb == "create" {
		wanted.name = "" // it is in the body, which an authorizer does not read
	}
	if request.Resource == "namespaces" && request.Key.Group == "" {
		wanted.namespace = wanted.name
	}
	return wanted
}

func (g grant) holdsIn(namespace string) bool {
	return g.namespaces == nil || (namespace != "" && slices.Contains(g.namespaces, namespace))
}

func (g grant) meets(wanted need) bool {
	rule := g.rule
	if len(rule.Resources) == 0 || !g.holdsIn(wanted.namespace) ||
		(rule.Verbs[0] != rbacv1.VerbAll && rule.Verbs[0] != wanted.verb) ||
		(rule.APIGroups[0] != rbacv1.APIGroupAll && rule.APIGroups[0] != wanted.group) {
		return false
	}
	asked := rbacv1.PolicyRule{Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: []string{wanted.resource}}
	if wanted.name != "" {
		asked.ResourceNames = []string{wanted.name}
	}
	covered, _ := validation.Covers([]rbacv1.PolicyRule{rule}, []rbacv1.PolicyRule{asked})
	return covered
}

func (r *Role) meets(wanted need) bool {
	return slices.ContainsFunc(r.grants, func(g grant) bool { return g.meets(wanted) })
}

// Allows reports whether an API server would authorize the request. A list or watch that selects
// one metadata.name has that name in its key.
func (r *Role) Allows(request *history.Request) bool {
	return r == nil || request.Resource == "" || r.meets(needOf(request))
}
