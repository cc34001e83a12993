package rbac_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// object reads the fields of a YAML map. The apiVersion is RBAC's unless they say otherwise.
func object(fields string) *kube.Object {
	parsed := &kube.Object{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &parsed.Object); err != nil {
		panic(err)
	}
	if parsed.GetAPIVersion() == "" {
		parsed.SetAPIVersion("rbac.authorization.k8s.io/v1")
	}
	return parsed
}

func shipping(objects ...string) *operator.Operator {
	op := &operator.Operator{}
	for _, fields := range objects {
		op.RBAC = append(op.RBAC, object(fields))
	}
	return op
}

func clusterRole(rules string) string {
	return "kind: ClusterRole, metadata: {name: r}, rules: [" + rules + "]"
}

// request reads "VERB GROUP RESOURCE[/SUB] NAMESPACE NAME", with - for nothing.
func request(text string) *history.Request {
	words := strings.Split(strings.ReplaceAll(text, " -", " "), " ")
	resource, subresource, _ := strings.Cut(words[2], "/")
	return &history.Request{
		Verb: words[0], Resource: resource, Subresource: subresource,
		Key: kube.Key{Group: words[1], Kind: strings.TrimSuffix(resource, "s"), Namespace: words[3], Name: words[4]},
	}
}

func TestAllows(t *testing.T) {
	const pods = `{apiGroups: [""], resources: [pods], verbs: [get, list]}`
	bind := func(kind, namespace, role, account string) string {
		return "kind: " + kind + ", metadata: {name: b, namespace: '" + namespace + "'}, roleRef: {kind: ClusterRole, name: '" + role +
			"'}, subjects: [{kind: ServiceAccount, name: " + account + ", namespace: shop-system}]"
	}
	withHome := shipping("kind: Role, metadata: {name: r, namespace: system}, rules: [" + pods + "]")
	withHome.Namespace = "home"
	withAccount := shipping(clusterRole(pods), bind("ClusterRoleBinding", "", "r", "other"))
	withAccount.ServiceAccounts = []string{"shop"}

	for name, test := range map[string]struct {
		op               *operator.Operator
		allowed, refused []string
	}{
		"no role": {shipping(), []string{"delete - nodes - n"}, nil},
		"an unbound ClusterRole": {shipping(clusterRole(pods)),
			[]string{"list - pods - -", "get - pods any p", "create authorization.k8s.io selfsubjectaccessreviews - -"},
			[]string{"watch - pods - -", "get - pods/log run p", "get apps pods run p"}},
		"wildcards": {shipping(clusterRole(`{apiGroups: ["*"], resources: ["*/status"], verbs: ["*"]}`)),
			[]string{"patch apps deployments/status run d"}, []string{"patch apps deployments run d"}},
		"names": {shipping(clusterRole(`{apiGroups: [""], resources: [secrets], resourceNames: [s], verbs: ["*"]}`)),
			[]string{"get - secrets run s", "watch - secrets run s"}, []string{"get - secrets run t", "list - secrets run -", "create - secrets run s"}},
		"a Role with no namespace": {shipping("kind: Role, metadata: {name: r}, rules: [" + pods + "]"),
			[]string{"list - pods run -"}, []string{"list - pods - -", "list - pods other -"}},
		"a Role at home": {withHome, []string{"list - pods home -"}, []string{"list - pods run -"}},
		"a Role elsewhere": {shipping(clusterRole(pods), bind("RoleBinding", "kube-system", "r", "shop")),
			[]string{"list - pods kube-system -"}, []string{"list - pods run -"}},
		"a Role beside its account": {shipping(clusterRole(pods), bind("RoleBinding", "shop-system", "r", "shop")),
			[]string{"list - pods run -", "list - pods shop-system -"}, []string{"list - pods - -"}},
		"another account's binding": {withAccount, nil, []string{"list - pods run -"}},
		"a role that nothing binds": {shipping(clusterRole(pods), bind("ClusterRoleBinding", "", "system:auth-delegator", "shop")),
			[]string{"create authentication.k8s.io tokenreviews - -"}, []string{"list - pods run -"}},
		"edit, with view and what is aggregated": {shipping(bind("ClusterRoleBinding", "", "edit", "shop"),
			`kind: ClusterRole, metadata: {name: x, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}, rules: [{apiGroups: [x], resources: [xs], verbs: [get]}]`),
			[]string{"get - secrets run s", "list apps deployments - -", "get x xs run x"}, []string{"create rbac.authorization.k8s.io roles run -"}},
	} {
		role := rbac.New(test.op, "run")
		for _, text := range slices.Concat(test.allowed, test.refused) {
			if want := slices.Contains(test.allowed, text); role.Allows(request(text)) != want {
				t.Errorf("%s: %s: want %v", name, text, want)
			}
		}
	}
}

func check(op *operator.Operator, requests ...*history.Request) (messages []string, used []int) {
	h := &history.History{}
	for _, request := range requests {
		h.Entries = append(h.Entries, history.Entry{Controller: "shop", Request: request})
	}
	findings, all := rbac.Check(h, map[string]*rbac.Role{"shop": rbac.New(op, "run"), "free": nil})
	for _, finding := range findings {
		messages = append(messages, finding.Message)
	}
	return messages, all["shop"]
}

func TestARefusalIsReportedOnceWithItsMarker(t *testing.T) {
	first, second, wide := request("patch - events run a"), request("patch - events run b"), request("list - pods - -")
	first.Denied, second.Denied, wide.Denied = true, true, true
	got, _ := check(shipping(`kind: Role, metadata: {name: r}, rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]`), first, second, wide)
	want := []string{
		`patch event/a was refused; it needs // +kubebuilder:rbac:groups="",resources=events,verbs=patch`,
		`list pods was refused for all namespaces, as its Role holds in only one; it needs // +kubebuilder:rbac:groups="",resources=pods,verbs=list`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAdmissionIsJudgedFromTheHistory(t *testing.T) {
	const (
		base     = `{apiGroups: ["*"], resources: [secrets, roles, rolebindings], verbs: [patch, update]}, {apiGroups: ["*"], resources: [roles, rolebindings], verbs: [create]}, `
		plain    = "apiVersion: v1, kind: Secret, metadata: {name: s, namespace: run}"
		owned    = "apiVersion: v1, kind: Secret, metadata: {name: s, namespace: run, ownerReferences: [{apiVersion: x/v1, kind: Store, name: o, uid: u}]}"
		blocking = "apiVersion: v1, kind: Secret, metadata: {name: s, namespace: run, ownerReferences: [{apiVersion: x/v1, kind: Store, name: o, uid: u, blockOwnerDeletion: true}]}"
		podRole  = `kind: Role, metadata: {name: p, namespace: run}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`
		binding  = `kind: RoleBinding, metadata: {name: p, namespace: run}, roleRef: {kind: ClusterRole, name: "system:auth-delegator"}`
	)
	for name, test := range map[string]struct{ request, before, after, marker, cure string }{
		"create through apply": {"patch - secrets run s", "", plain, `groups="",resources=secrets,verbs=create`, `{apiGroups: [""], resources: [secrets], verbs: [create]}`},
		"adopting":             {"update - secrets run s", plain, owned, `groups="",resources=secrets,verbs=delete`, `{apiGroups: [""], resources: [secrets], verbs: [delete]}`},
		"blocking":             {"create - secrets run s", "", blocking, "groups=x,resources=stores/finalizers,verbs=update", "{apiGroups: [x], resources: [stores/finalizers], verbs: [update]}"},
		"still blocking":       {"update - secrets run s", blocking, blocking, "", ""},
		"a new owned object":   {"create - secrets run s", "", owned, "", ""},
		"a role, by holding":   {"create rbac.authorization.k8s.io roles run p", "", podRole, `groups="",resources=pods,verbs=get`, `{apiGroups: [""], resources: [pods], verbs: [get]}`},
		"a role, by escalate":  {"create rbac.authorization.k8s.io roles run p", "", podRole, `resources=pods`, `{apiGroups: ["*"], resources: [roles], verbs: [escalate]}`},
		"an unchanged role":    {"update rbac.authorization.k8s.io roles run p", podRole, podRole, "", ""},
		"a binding":            {"create rbac.authorization.k8s.io rolebindings run p", "", binding, "resources=tokenreviews", `{apiGroups: ["*"], resources: [clusterroles], verbs: [bind]}`},
	} {
		write := request(test.request)
		write.Writes = []history.Write{{After: object(test.after)}}
		if test.before != "" {
			write.Writes[0].Before = object(test.before)
		}
		if got, _ := check(shipping(clusterRole(base)), write); test.marker != "" && (len(got) != 1 || !strings.Contains(got[0], test.marker)) {
			t.Errorf("%s: want %s, got %q", name, test.marker, got)
		}
		if got, _ := check(shipping(clusterRole(base+test.cure)), write); got != nil {
			t.Errorf("%s: with the right rule, got %q", name, got)
		}
	}
}

func TestUnusedRulesAreListed(t *testing.T) {
	op := shipping(clusterRole(`{apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get, list, watch]}`))
	_, used := check(op, request("watch apps deployments - -"))
	want := []string{
		"// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get",
		"// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch",
	}
	if roles, got := rbac.Unused(op, used); !slices.Equal(got, want) || fmt.Sprint(roles) != fmt.Sprint([]rbac.UnusedRole{{Role: "ClusterRole r", Rules: want}}) {
		t.Errorf("got %q and %q", roles, got)
	}
}

func TestARightThatIsUsedUnderAnotherRoleIsToldApart(t *testing.T) {
	bind := func(namespace, role string) string {
		return "kind: RoleBinding, metadata: {name: b, namespace: " + namespace + "}, roleRef: {kind: ClusterRole, name: " + role +
			"}, subjects: [{kind: ServiceAccount, name: shop, namespace: home}]"
	}
	op := shipping(clusterRole(`{apiGroups: [apps], resources: [deployments], verbs: [get]}`), bind("here", "r"), bind("there", "r"),
		`kind: ClusterRole, metadata: {name: other}, rules: [{apiGroups: [apps], resources: [deployments], verbs: [get, delete]}]`, bind("there", "other"))
	_, used := check(op, request("get apps deployments here a"))
	const marker = "// +kubebuilder:rbac:groups=apps,resources=deployments,verbs="
	roles, nowhere := rbac.Unused(op, used)
	if got := fmt.Sprint(roles, nowhere); got != "[{ClusterRole other ["+marker+"get;delete]}] ["+marker+"delete]" {
		t.Error(got)
	}
}
