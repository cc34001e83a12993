package check_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const edit = `{data: {a: b}}`

func runChecks(s *script) []verdict.Finding { return check.Run(s.History) }

func TestOwnershipOfWhatIsChanged(t *testing.T) {
	cases{
		"its own kind, its child and what it made with no owner": {func(s *script) {
			s.shopWithChild()
			s.create(shop, "cm/loose")
			s.update(shop, "shop/a", edit)
			s.update(shop, "cm/a", edit)
			s.remove(shop, "cm/loose")
		}, nil},
		"a pod of its StatefulSet": {func(s *script) {
			s.create(user, "shop/a")
			s.create(shop, "statefulset/a", s.ownedBy("shop/a"))
			s.create(cluster, "pod/a-0", s.ownedBy("statefulset/a"))
			s.remove(shop, "pod/a-0")
		}, nil},
		"a pod of a StatefulSet that it is replacing": {func(s *script) {
			s.create(shop, "statefulset/a")
			s.create(cluster, "pod/a-0", s.ownedBy("statefulset/a"))
			s.orphan(shop, "statefulset/a", "pod/a-0")
			s.remove(shop, "pod/a-0")
		}, nil},
		"what it made for a fixture": {func(s *script) {
			s.create(user, "mall/m")
			s.create(shop, "cm/a", s.ownedBy("mall/m"))
			s.restore("mall/m", "cm/a")
			s.update(shop, "cm/a", edit)
		}, nil},
		"a write to a foreign object's that changes nothing, and an Event": {func(s *script) {
			s.create(user, "cm/a")
			s.create(cluster, "event/e")
			s.update(shop, "cm/a")
			s.update(shop, "event/e", edit)
		}, nil},
		"adoption, once": {func(s *script) {
			s.create(user, "shop/a")
			s.create(user, "cm/a")
			s.update(shop, "cm/a", s.ownedBy("shop/a"))
			s.update(shop, "cm/a", edit)
		}, finds("error ownership: shop changed configmap/a (metadata.ownerReferences), which it did not make")},
		"a foreign object's under its child's old name": {func(s *script) {
			s.shopWithChild()
			s.remove(user, "cm/a")
			s.create(user, "cm/a")
			s.remove(shop, "cm/a")
		}, finds("shop deleted configmap/a, which it did not make")},
		"an eviction": {func(s *script) {
			s.create(user, "pod/p")
			request := s.remove(shop, "pod/p")
			request.Verb, request.Subresource = "create", "eviction"
		}, finds("shop evicted pod/p")},
		"what an orphan delete released, even once restored": {func(s *script) {
			s.shopWithChild()
			s.orphan(user, "shop/a", "cm/a")
			s.restore("cm/a")
			s.update(shop, "cm/a", edit)
		}, finds("which an orphan delete had released")},
		"what another owner has taken": {func(s *script) {
			s.shopWithChild()
			s.create(user, "mall/m")
			s.update(user, "cm/a", s.ownedBy("mall/m"))
			s.update(shop, "cm/a", edit)
		}, finds("which mall/m controls")},
		"owners in a ring": {func(s *script) {
			s.create(user, "cm/a")
			s.create(user, "cm/b", s.ownedBy("cm/a"))
			s.update(user, "cm/a", s.ownedBy("cm/b"))
			s.update(shop, "cm/a", edit)
		}, finds("which configmap/b controls")},
		"the child of a namesake, seen through an old view": {func(s *script) {
			s.create(user, "shop/a")
			s.terminate("shop/a", "example.com/f")
			old := s.objects["shop/a"]
			s.remove(cluster, "shop/a")
			s.shopWithChild()
			s.deliver(old)
			s.remove(shop, "cm/a")
		}, finds("it belongs to the new one of that name")},
		"a rival's label": {func(s *script) {
			s.shopWithChild()
			s.update(user, "cm/a", `{metadata: {labels: {`+scenario.RivalLabel+`: x}}}`)
			s.update(shop, "cm/a", edit)
			s.update(shop, "cm/a", `{metadata: {labels: null}}`)
		}, finds("warning ownership: shop erased a label")},
	}.run(t, runChecks)
}

func TestOwnerReferencesMustResolve(t *testing.T) {
	child := func(name, more string, oldAndNew ...string) func(*script) {
		return func(s *script) {
			s.create(user, "shop/a")
			s.create(shop, name, s.ownedBy("shop/a", oldAndNew...), more)
		}
	}
	cases{
		"a wrong UID":            {child("cm/a", "{}", `uid: "0`, `uid: "1`), finds("no object has that UID")},
		"a wrong name":           {child("cm/a", "{}", "name: a", "name: b"), finds("that UID belongs to shop/a")},
		"a wrong kind":           {child("cm/a", "{}", "Shop", "Mall"), finds("that UID belongs to shop/a")},
		"a wrong group":          {child("cm/a", "{}", "example.com/v1", "v1"), finds(`not served as "v1"`)},
		"a version not served":   {child("cm/a", "{}", "/v1", "/v2"), finds(`not served as "example.com/v2"`)},
		"another namespace":      {child("cm/a", "{metadata: {namespace: other}}"), finds("in another namespace")},
		"a cluster-scoped child": {child("clusterrole/a", "{}"), finds("cannot have a namespaced owner")},
		"a cluster-scoped owner": {func(s *script) {
			s.create(user, "clusterrole/a")
			s.create(shop, "cm/a", s.ownedBy("clusterrole/a"))
		}, nil},
		"a bad reference that the user wrote": {func(s *script) {
			s.create(user, "mall/m")
			s.create(user, "shop/a", s.ownedBy("mall/m", "name: m", "name: x"))
			s.update(shop, "shop/a", edit)
		}, nil},
	}.run(t, runChecks)
}

func TestChildrenOfTerminatingOwners(t *testing.T) {
	after := func(learn func(*script)) func(*script) {
		return func(s *script) {
			s.create(user, "shop/a")
			s.terminate("shop/a", "foregroundDeletion")
			learn(s)
			s.create(shop, "cm/a", s.ownedBy("shop/a"))
		}
	}
	told := func(then ...history.MarkKind) func(*script) {
		return after(func(s *script) {
			s.deliver(s.objects["shop/a"])
			for _, kind := range then {
				s.mark(kind)
			}
		})
	}
	asked := func(verb string, fault scenario.Action) func(*script) {
		return after(func(s *script) {
			s.add(history.Entry{Controller: shop, Request: &history.Request{Verb: verb, Fault: fault, Terminating: []types.UID{s.objects["shop/a"].GetUID()}}})
		})
	}
	knew := finds("error ownership: shop created configmap/a for shop/a, which it knew was being deleted")
	cases{
		"not told":                   {after(func(s *script) { s.mark(history.Rest) }), nil},
		"told just now":              {told(), nil},
		"told before it rested":      {told(history.Rest), knew},
		"told in an earlier life":    {told(history.Rest, history.Started), nil},
		"read it":                    {asked("get", ""), knew},
		"lost the reply":             {asked("get", scenario.FaultLostReply), nil},
		"an informer has listed now": {asked("list", ""), nil},
	}.run(t, runChecks)
}
