package rbac

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	read  = "get list watch"
	write = "create update patch delete deletecollection"

	aggregateTo = "rbac.authorization.k8s.io/aggregate-to-"
)

// defaultRules are what a cluster lets any service account do.
var defaultRules = []rbacv1.PolicyRule{
	rule("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"),
	rule("create", "authentication.k8s.io", "selfsubjectreviews"),
	rule(read, "certificates.k8s.io", "clustertrustbundles"),
	{Verbs: []string{"get"}, NonResourceURLs: strings.Fields("/api /api/* /apis /apis/* /openapi /openapi/* /version /version/ /healthz /livez /readyz")},
}

// builtinRoles are the roles of every cluster that operators bind to. They have no apiVersion,
// which tells them from shipped ones.
var builtinRoles = []document{
	clusterRole("cluster-admin", rule("*", "*", "*"), rbacv1.PolicyRule{Verbs: []string{"*"}, NonResourceURLs: []string{"*"}}),
	clusterRole("system:auth-delegator",
		rule("create", "authentication.k8s.io", "tokenreviews"),
		rule("create", "authorization.k8s.io", "subjectaccessreviews")),
	{
		TypeMeta:   metav1.TypeMeta{Kind: "Role"},
		ObjectMeta: metav1.ObjectMeta{Name: "extension-apiserver-authentication-reader", Namespace: metav1.NamespaceSystem},
		Rules: []rbacv1.PolicyRule{{
			Verbs: strings.Fields(read), APIGroups: []string{""},
			Resources: []string{"configmaps"}, ResourceNames: []string{"extension-apiserver-authentication"},
		}},
	},
	userRole("view", "edit",
		rule(read, "", "bindings configmaps endpoints events limitranges namespaces namespaces/status "+
			"persistentvolumeclaims persistentvolumeclaims/status pods pods/log pods/status replicationcontrollers "+
			"replicationcontrollers/scale replicationcontrollers/status resourcequotas resourcequotas/status "+
			"serviceaccounts services services/status"),
		rule(read, "apps", "controllerrevisions daemonsets daemonsets/status deployments deployments/scale deployments/status "+
			"replicasets replicasets/scale replicasets/status statefulsets statefulsets/scale statefulsets/status"),
		rule(read, "autoscaling", "horizontalpodautoscalers horizontalpodautoscalers/status"),
		rule(read, "batch", "cronjobs cronjobs/status jobs jobs/status"),
		rule(read, "discovery.k8s.io", "endpointslices"),
		rule(read, "events.k8s.io", "events"),
		rule(read, "networking.k8s.io", "ingresses ingresses/status networkpolicies"),
		rule(read, "policy", "poddisruptionbudgets poddisruptionbudgets/status"),
		rule(read, "resource.k8s.io", "resourceclaims resourceclaims/status resourceclaimtemplates")),
	userRole("edit", "admin",
		rule(read+" "+write, "", "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy"),
		rule(write, "", "configmaps events persistentvolumeclaims pods replicationcontrollers replicationcontrollers/scale serviceaccounts services"),
		rule("create", "", "pods/eviction serviceaccounts/token"),
		rule("impersonate", "", "serviceaccounts"),
		rule(write, "apps", "daemonsets deployments deployments/rollback deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale"),
		rule(write, "autoscaling", "horizontalpodautoscalers"),
		rule(write, "batch", "cronjobs jobs"),
		rule(read+" "+write, "coordination.k8s.io", "leases"),
		rule(write, "events.k8s.io", "events"),
		rule(write, "networking.k8s.io", "ingresses networkpolicies"),
		rule(write, "policy", "poddisruptionbudgets"),
		rule(write, "resource.k8s.io", "resourceclaims resourceclaimtemplates")),
	userRole("admin", "",
		rule("create", "authorization.k8s.io", "localsubjectaccessreviews"),
		rule(read+" "+write, rbacv1.GroupName, "rolebindings roles")),
}

func rule(verbs, group, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources)}
}

func clusterRole(name string, rules ...rbacv1.PolicyRule) document {
	return document{TypeMeta: metav1.TypeMeta{Kind: "ClusterRole"}, ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
}

// userRole aggregates the roles labelled for it, and is itself part of the role above it.
func userRole(name, above string, rules ...rbacv1.PolicyRule) document {
	role := clusterRole(name, rules...)
	role.AggregationRule = &rbacv1.AggregationRule{
		ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{aggregateTo + name: "true"}}},
	}
	if above != "" {
		role.Labels = map[string]string{aggregateTo + above: "true"}
	}
	return role
}
