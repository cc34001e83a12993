package check_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// The actors of a script. The controller named shop reconciles Shops.
const (
	shop    = "shop"
	user    = "user"
	cluster = "cluster"
)

var catalog = kube.NewCatalog([]kube.Resource{
	{Version: "v1", Kind: "ConfigMap", Plural: "configmaps", ShortNames: []string{"cm"}, Namespaced: true},
	{Version: "v1", Kind: "Secret", Plural: "secrets", Namespaced: true},
	{Version: "v1", Kind: "Service", Plural: "services", Namespaced: true},
	{Version: "v1", Kind: "Pod", Plural: "pods", Namespaced: true},
	{Version: "v1", Kind: "PersistentVolumeClaim", Plural: "persistentvolumeclaims", ShortNames: []string{"pvc"}, Namespaced: true},
	{Version: "v1", Kind: "Event", Plural: "events", Namespaced: true},
	{Group: "apps", Version: "v1", Kind: "StatefulSet", Plural: "statefulsets", Namespaced: true},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole", Plural: "clusterroles"},
	{Group: "example.com", Version: "v1", Kind: "Shop", Plural: "shops", Namespaced: true},
	{Group: "example.com", Version: "v1", Kind: "Mall", Plural: "malls", Namespaced: true},
})

// epoch is when every scripted run begins.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// script writes a history by hand. Objects are named as in shop/a.
type script struct {
	*history.History
	t testing.TB
	// run tells this run's UIDs and namespace from another's.
	run     int
	objects map[string]*kube.Object
	version int
	step    int
	now     time.Duration
}

func newScript(t testing.TB, run int) *script {
	s := &script{t: t, run: run, objects: map[string]*kube.Object{}, step: history.BeforeSteps, History: &history.History{
		Namespace: fmt.Sprintf("run-%d", run), Catalog: catalog,
		Reconciles: map[string][]schema.GroupKind{shop: {{Group: "example.com", Kind: "Shop"}}},
	}}
	s.mark(history.Started)
	s.mark(history.Checkpoint)
	s.step++
	return s
}

func (s *script) add(entry history.Entry) {
	entry.At, entry.Step = s.now, s.step
	s.Entries = append(s.Entries, entry)
}

func (s *script) mark(kind history.MarkKind, text ...string) {
	s.add(history.Entry{Controller: shop, Mark: &history.Mark{Kind: kind, Text: strings.Join(text, "\n")}})
}

// checkpoint ends a step.
func (s *script) checkpoint() {
	s.mark(history.Rest)
	s.mark(history.Checkpoint)
	s.step++
}

func (s *script) edited(object *kube.Object, patches []string) *kube.Object {
	s.t.Helper()
	text, err := object.MarshalJSON()
	for _, patch := range patches {
		var body []byte
		if body, err = yaml.ToJSON([]byte("---\n" + patch)); err == nil {
			text, err = jsonpatch.MergePatch(text, body)
		}
	}
	edited := &kube.Object{}
	if err != nil || edited.UnmarshalJSON(text) != nil {
		s.t.Fatalf("bad patches %q: %v", patches, err)
	}
	s.version++
	edited.SetResourceVersion(strconv.Itoa(s.version))
	return edited
}

// write records a change and then, unless the cluster made it, its request, which it returns.
func (s *script) write(actor, verb, name string, write history.Write) *history.Request {
	change := &history.Change{Type: watch.Modified, Object: write.Object()}
	if write.Before == nil {
		change.Type = watch.Added
	} else if write.After == nil {
		change.Type = watch.Deleted
	}
	if write.Changed() {
		s.add(history.Entry{Change: change})
	}
	s.objects[name] = write.Object()
	request := &history.Request{Verb: verb, Key: kube.KeyOf(write.Object()), Code: 200, Writes: []history.Write{write}}
	if actor == user {
		s.add(history.Entry{Input: request})
	} else if actor != cluster {
		s.add(history.Entry{Controller: actor, Request: request})
	}
	return request
}

func (s *script) create(actor, name string, patches ...string) {
	kind, objectName, _ := strings.Cut(name, "/")
	resource, err := catalog.Resolve(kind)
	if err != nil {
		s.t.Fatal(err)
	}
	object := &kube.Object{}
	object.SetGroupVersionKind(resource.GroupKind().WithVersion("v1"))
	object.SetName(objectName)
	object.SetGeneration(1)
	object.SetCreationTimestamp(metav1.NewTime(epoch.Add(s.now)))
	object.SetNamespace(resource.Key(s.Namespace, "").Namespace)
	object.SetUID(types.UID(fmt.Sprintf("%08x-0000-0000-0000-%012x", s.run, s.version)))
	s.write(actor, "create", name, history.Write{After: s.edited(object, patches)})
}

func (s *script) update(actor, name string, patches ...string) *history.Request {
	after := s.objects[name]
	if len(patches) > 0 {
		after = s.edited(after, patches)
	}
	return s.write(actor, "update", name, history.Write{Before: s.objects[name], After: after})
}

func (s *script) remove(actor, name string) *history.Request {
	return s.write(actor, "delete", name, history.Write{Before: s.objects[name]})
}

func (s *script) terminate(name, finalizer string) {
	after := s.edited(s.objects[name], []string{`{metadata: {deletionTimestamp: "2000-01-01T00:00:00Z", finalizers: [` + finalizer + `]}}`})
	s.write(user, "delete", name, history.Write{Before: s.objects[name], After: after})
}

// orphan deletes an owner and lets its child go.
func (s *script) orphan(actor, owner, child string) {
	s.remove(actor, owner).Cascade = string(metav1.DeletePropagationOrphan)
	s.update(cluster, child, `{metadata: {ownerReferences: null}}`)
}

// ownedBy returns a patch that sets the controlling owner, with some of the reference's text replaced.
func (s *script) ownedBy(name string, oldAndNew ...string) string {
	owner := s.objects[name]
	return strings.NewReplacer(oldAndNew...).Replace(fmt.Sprintf(`{metadata: {ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: "%s", controller: true}]}}`,
		owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID()))
}

// shopWithChild makes shop/a and its child cm/a.
func (s *script) shopWithChild() {
	s.create(user, "shop/a")
	s.create(shop, "cm/a", s.ownedBy("shop/a"))
}

func (s *script) deliver(object *kube.Object) {
	s.add(history.Entry{Controller: shop, Delivery: &history.Delivery{
		Type: watch.Modified, Key: kube.KeyOf(object), UID: object.GetUID(), Terminating: object.GetDeletionTimestamp() != nil,
	}})
}

func (s *script) call(route, reply string, receipt mock.Receipt) {
	s.add(history.Entry{Controller: shop, Call: &history.Call{Mock: "billing", Route: route, Method: "POST", URL: "/" + route, Code: 200, ReplyDigest: reply, Receipt: &receipt}})
}

func (s *script) effect() { s.call("open", strconv.Itoa(len(s.Entries)), mock.Receipt{Effect: true}) }

// restore replaces objects, owners first, by copies with no status.
func (s *script) restore(names ...string) {
	s.mark(history.Stopped)
	copies := map[types.UID]types.UID{}
	for _, name := range names {
		s.remove(user, name)
		restored := s.edited(s.objects[name], []string{`{status: null, metadata: {generation: 1}}`})
		restored.SetUID("f" + restored.GetUID()[1:])
		copies[s.objects[name].GetUID()] = restored.GetUID()
		owners := restored.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = copies[owners[i].UID]
		}
		restored.SetOwnerReferences(owners)
		s.write(user, "create", name, history.Write{After: restored})
	}
	s.add(history.Entry{Mark: &history.Mark{Kind: history.Restored, Copies: copies}})
	s.mark(history.Started)
}

// cases maps a name to a script and the findings that it must give. A finding is given as a part of
// "SEVERITY CHECK: MESSAGE".
type cases map[string]scriptCase

type scriptCase struct {
	play func(*script)
	want []string
}

func (all cases) run(t *testing.T, judge func(*script) []verdict.Finding) {
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			s := newScript(t, 9)
			c.play(s)
			expectFindings(t, judge(s), c.want...)
		})
	}
}

func expectFindings(t *testing.T, findings []verdict.Finding, want ...string) {
	t.Helper()
	var got []string
	alike := len(findings) == len(want)
	for i, finding := range findings {
		got = append(got, fmt.Sprintf("%s %s: %s", finding.Severity, finding.Check, finding.Message))
		alike = alike && strings.Contains(got[i], want[i])
	}
	if !alike {
		t.Errorf("got findings %q,\nwant %q", got, want)
	}
}

func finds(parts ...string) []string { return parts }
