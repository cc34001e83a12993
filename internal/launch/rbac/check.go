package rbac

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Check finds the requests that the tap refused, and those that a cluster's admission would refuse
// under the same role. It also returns the indexes of the grants that each controller used.
func Check(h *history.History, roles map[string]*Role) (findings []verdict.Finding, used map[string][]int) {
	judges := map[string]*judge{}
	for name, role := range roles {
		if role != nil {
			judges[name] = &judge{role: role, history: h, used: map[int]bool{}, asked: map[need]bool{}, reported: map[string]bool{}, findings: &findings}
		}
	}
	for i, entry := range h.Entries {
		if j := judges[entry.Controller]; j != nil && !entry.Previous && entry.Request != nil && entry.Request.Resource != "" {
			j.entry = i
			j.request(entry.Request)
		}
	}
	used = map[string][]int{}
	for name, j := range judges {
		used[name] = slices.AppendSeq([]int{}, maps.Keys(j.used))
		slices.Sort(used[name])
	}
	return findings, used
}

// judge follows one controller through a history.
type judge struct {
	role     *Role
	history  *history.History
	entry    int
	used     map[int]bool
	asked    map[need]bool
	reported map[string]bool
	findings *[]verdict.Finding
}

// has reports whether a need is met, and counts every grant that meets it as used.
func (j *judge) has(wanted need) bool {
	met, known := j.asked[wanted]
	if known {
		return met
	}
	for i, grant := range j.role.grants {
		if grant.meets(wanted) {
			met, j.used[i] = true, true
		}
	}
	j.asked[wanted] = met
	return met
}

func (j *judge) request(request *history.Request) {
	wanted := needOf(request)
	if request.Denied {
		j.refuse(wanted, "was refused"+j.elsewhere(wanted))
		return
	}
	j.has(wanted)
	if request.Verb == "watch" {
		// An informer that streams its first list falls back to listing where servers cannot stream.
		wanted.verb = "list"
		j.has(wanted)
	}
	if request.Subresource != "" || strings.HasPrefix(request.Verb, "delete") {
		return
	}
	for _, write := range request.Writes {
		if write.After == nil {
			continue
		}
		if write.Before == nil && request.Verb != "create" {
			wanted.verb = "create"
			j.require(wanted, "would be refused, because it creates the object")
		}
		j.owners(write, wanted)
		if request.Key.Group == rbacv1.GroupName {
			j.escalation(write, wanted)
		}
	}
}

// elsewhere explains a refusal of something that the role allows in other places.
func (j *judge) elsewhere(wanted need) string {
	for _, grant := range j.role.grants {
		if grant.namespaces == nil {
			continue
		}
		there := wanted
		there.namespace = grant.namespaces[0]
		if !grant.meets(there) {
			continue
		}
		if wanted.namespace == "" {
			return " for all namespaces, as its Role holds in only one"
		}
		return " in this namespace, as its Role holds in another"
	}
	return ""
}

// owners applies the admission plugin OwnerReferencesPermissionEnforcement.
func (j *judge) owners(write history.Write, wanted need) {
	var before []metav1.OwnerReference
	after := write.After.GetOwnerReferences()
	if write.Before != nil {
		before = write.Before.GetOwnerReferences()
		if equality.Semantic.DeepEqual(before, after) {
			return
		}
		wanted.verb = "delete"
		j.require(wanted, "changes owner references, which OwnerReferencesPermissionEnforcement would refuse")
	}
	blocks := func(ref metav1.OwnerReference) bool { return ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion }
	for _, ref := range after {
		if !blocks(ref) || slices.ContainsFunc(before, func(old metav1.OwnerReference) bool { return old.UID == ref.UID && blocks(old) }) {
			continue
		}
		owner := j.resourceOf(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
		key := owner.Key(write.After.GetNamespace(), ref.Name)
		j.require(need{"update", owner.Group, owner.Plural + "/finalizers", key.Namespace, key.Name},
			fmt.Sprintf("sets blockOwnerDeletion on %s, which OwnerReferencesPermissionEnforcement would refuse", key))
	}
}

func (j *judge) resourceOf(kind schema.GroupVersionKind) kube.Resource {
	if j.history.Catalog != nil {
		if resource, found := j.history.Catalog.ForKind(kind.GroupKind()); found {
			return resource
		}
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return kube.Resource{Group: kind.Group, Kind: kind.Kind, Plural: plural.Resource, Namespaced: true}
}

// escalation applies the rule that nobody hands out rights that they do not hold.
func (j *judge) escalation(write history.Write, wanted need) {
	written := decode(write.After)
	if write.Before != nil && onlyOwnersOrFinalizersChanged(decode(write.Before), written) {
		return
	}
	rules := written.Rules
	if strings.HasSuffix(written.Kind, "Binding") {
		wanted = need{"bind", rbacv1.GroupName, strings.ToLower(written.RoleRef.Kind) + "s", written.Namespace, written.RoleRef.Name}
		for _, role := range resolve(j.rolesSoFar(), written.RoleRef, written.Namespace) {
			rules = append(rules, role.Rules...)
		}
	} else {
		wanted.verb = "escalate"
		if written.AggregationRule != nil {
			rules = builtinRoles[0].Rules // an aggregated role can come to hold anything
		}
	}
	if j.has(wanted) {
		return
	}
	var missing []rbacv1.PolicyRule
	for _, rule := range rules {
		for _, single := range validation.BreakdownRule(rule) {
			if !j.holds(single, written.Namespace) {
				missing = append(missing, single)
			}
		}
	}
	if missing != nil {
		lines := markers(missing)
		j.report(wanted, fmt.Sprintf("would be refused, because it hands out rights that the controller does not hold; it needs %s", lines[0]),
			fmt.Sprintf("Grant all of these:\n%s\nor else:\n%s", strings.Join(lines, "\n"), wanted.marker()))
	}
}

// onlyOwnersOrFinalizersChanged reports whether a write left all but owners and finalizers as they were.
func onlyOwnersOrFinalizersChanged(before, after document) bool {
	for _, side := range []*document{&before, &after} {
		side.ObjectMeta = metav1.ObjectMeta{Labels: side.Labels, Annotations: side.Annotations}
	}
	return equality.Semantic.DeepEqual(before, after)
}

func (j *judge) holds(single rbacv1.PolicyRule, namespace string) bool {
	held := false
	for i, grant := range j.role.grants {
		if covered, _ := validation.Covers([]rbacv1.PolicyRule{grant.rule}, []rbacv1.PolicyRule{single}); covered && grant.holdsIn(namespace) {
			held, j.used[i] = true, true
		}
	}
	return held
}

// rolesSoFar lists the shipped roles, then each state of those written up to the present entry.
func (j *judge) rolesSoFar() []document {
	roles := slices.Clone(j.role.shipped)
	add := func(object *kube.Object) {
		if object != nil && object.GroupVersionKind().Group == rbacv1.GroupName {
			roles = append(roles, decode(object))
		}
	}
	for _, entry := range j.history.Entries[:j.entry] {
		if entry.Change != nil {
			add(entry.Change.Object)
		}
		if entry.Request != nil {
			for _, write := range entry.Request.Writes {
				add(write.After)
			}
		}
	}
	return roles
}

func (j *judge) require(wanted need, otherwise string) {
	if !j.has(wanted) {
		j.refuse(wanted, otherwise)
	}
}

func (j *judge) refuse(wanted need, what string) {
	j.report(wanted, what+"; it needs "+wanted.marker(), "")
}

// report adds a finding about the present request, once for each missing rule.
func (j *judge) report(wanted need, what, detail string) {
	entry := j.history.Entries[j.entry]
	cause := fmt.Sprintf("rbac %s %s %s.%s", entry.Controller, wanted.verb, wanted.resource, wanted.group)
	if j.reported[cause] {
		return
	}
	j.reported[cause] = true
	request := entry.Request
	target := request.Key.String()
	if request.Key.Name == "" {
		target = request.Resource
	}
	if request.Subresource != "" {
		target += "/" + request.Subresource
	}
	*j.findings = append(*j.findings, verdict.Finding{
		Check: scenario.CheckRBAC, Severity: verdict.SeverityError,
		Message: fmt.Sprintf("%s %s %s", request.Verb, target, what), Detail: detail, Cause: cause,
		Step: entry.Step, Controller: entry.Controller, Entry: j.entry, Object: &request.Key, Verb: request.Verb,
		Waiver: &scenario.Waiver{Check: scenario.CheckRBAC, Kind: request.Key.Kind, Verbs: []string{request.Verb}},
	})
}
