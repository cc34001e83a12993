package apiserver

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// checkGrant keeps an impersonated user from handing out rights that it does not hold.
func (c *call) checkGrant(object strategy.Object, live *store.Version) error {
	who := c.user()
	if slices.Contains(who.GetGroups(), user.SystemPrivilegedGroup) || live != nil && sameButForCollection(object, live.Object) {
		return nil
	}
	// One verb on the role itself stands in for all of its rights.
	exemption := authorizer.AttributesRecord{
		User: who, ResourceRequest: true, Verb: "escalate", APIGroup: rbacv1.GroupName, Resource: c.kind.Plural, Namespace: c.namespace, Name: c.name,
	}
	var granted []rbacv1.PolicyRule
	found := true
	bind := func(role rbacv1.RoleRef) {
		exemption.Verb, exemption.Resource, exemption.Name = "bind", strings.ToLower(role.Kind)+"s", role.Name
		granted, found = c.rulesOfRole(role, c.namespace)
	}
	switch object := object.(type) {
	case *rbacv1.Role:
		granted = object.Rules
	case *rbacv1.ClusterRole:
		granted = object.Rules
	case *rbacv1.RoleBinding:
		bind(object.RoleRef)
	case *rbacv1.ClusterRoleBinding:
		bind(object.RoleRef)
	}
	switch covered, _ := validation.Covers(c.rulesOf(who, c.namespace), granted); {
	case c.allows(exemption), found && covered:
		return nil
	case !found:
		return apierrors.NewNotFound(c.kind.Resource(), exemption.Name) // A real server names the binding's kind.
	default:
		return apierrors.NewForbidden(c.kind.Resource(), object.GetName(),
			fmt.Errorf("user %q (groups=%q) is attempting to grant RBAC permissions not currently held", who.GetName(), who.GetGroups()))
	}
}

// sameButForCollection reports whether an update changes only what the garbage collector would.
func sameButForCollection(object, old strategy.Object) bool {
	object = strategy.Shallow(object)
	object.SetOwnerReferences(old.GetOwnerReferences())
	object.SetFinalizers(old.GetFinalizers())
	object.SetManagedFields(old.GetManagedFields())
	return equality.Semantic.DeepEqual(object, old)
}
