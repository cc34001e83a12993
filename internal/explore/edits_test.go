package explore_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

const storeCRD = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Store, plural: stores}, versions: [{
    name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {
      status: {type: object, x-kubernetes-preserve-unknown-fields: true}, spec: {type: object, properties: {%s}}}}}}]}}`

// store is one reconcile of a Store.
type store struct {
	context.Context
	client.Client
	root  *unstructured.Unstructured
	again *time.Duration
}

// spec returns a field as text, or "".
func (s store) spec(name string) string {
	if value, found, _ := unstructured.NestedFieldNoCopy(s.root.Object, "spec", name); found {
		return fmt.Sprint(value)
	}
	return ""
}

func (s store) keep(child client.Object, suffix string, shape func()) error {
	child.SetNamespace(s.root.GetNamespace())
	child.SetName(s.root.GetName() + suffix)
	if s.root.GetDeletionTimestamp() != nil {
		return nil
	}
	_, err := controllerutil.CreateOrUpdate(s, s, child, func() error {
		shape()
		return controllerutil.SetControllerReference(s.root, child, s.Scheme())
	})
	return err
}

func (s store) settings(value string) error {
	settings := &corev1.ConfigMap{}
	return s.keep(settings, "", func() { settings.Data = map[string]string{"value": value} })
}

func (s store) server(image string) (*appsv1.Deployment, error) {
	server := &appsv1.Deployment{}
	return server, s.keep(server, "", func() {
		if labels := map[string]string{"store": string(s.root.GetUID())}; server.UID == "" {
			server.Spec.Selector, server.Spec.Template.Labels = metav1.SetAsLabelSelector(labels), labels
			server.Spec.Template.Spec.Containers = []corev1.Container{{Name: "a"}}
		}
		server.Spec.Template.Spec.Containers[0].Image = image
	})
}

func (s store) report(field string, value any) error {
	before := s.root.DeepCopy()
	return errors.Join(unstructured.SetNestedField(s.root.Object, value, "status", field), s.Status().Patch(s, s.root, client.MergeFrom(before)))
}

func (s store) condition(name string, holds bool, generation int64) error {
	condition := map[string]any{"type": name, "status": map[bool]string{true: "True", false: "False"}[holds]}
	if generation > 0 {
		condition["observedGeneration"] = generation
	}
	return s.report("conditions", []any{condition})
}

type storeCase struct {
	properties, spec string
	each             func(store) error
	// want lists the findings as "SEVERITY CHECK", and outcome is that of the first field.
	want    string
	outcome verdict.EditOutcome
	ready   []string
}

func (c storeCase) explore(t *testing.T, options explore.Options) verdict.Result {
	t.Helper()
	blank := func() *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Store"}}
	}
	loaded, err := inprocess.Load(inprocess.Controller{
		Name: "shop", FS: fstest.MapFS{"crd.yaml": {Data: fmt.Appendf(nil, storeCRD, c.properties)}}, CRDs: []string{"crd.yaml"}, ReadyConditions: c.ready,
		Start: func(ctx context.Context, env inprocess.Env) error {
			manager, err := ctrl.NewManager(env.Config, env.ManagerOptions(ctrl.Options{}))
			if err != nil {
				return err
			}
			err = ctrl.NewControllerManagedBy(manager).For(blank()).Owns(&appsv1.Deployment{}).
				Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (result reconcile.Result, err error) {
					s := store{ctx, manager.GetClient(), blank(), &result.RequeueAfter}
					if err := s.Get(ctx, request.NamespacedName, s.root); err != nil {
						return result, client.IgnoreNotFound(err)
					}
					err = c.each(s)
					return result, err
				}))
			if err != nil {
				return err
			}
			return manager.Start(ctx)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := scenario.Parse("story.yaml", []byte("{apiVersion: rehearse/v1, kind: Scenario, name: a story, controller: shop, steps: "+
		"[{apply: {apiVersion: example.com/v1, kind: Store, metadata: {name: a}, spec: "+c.spec+"}}, {expect: store/a}]}"))
	if err != nil {
		t.Fatal(err)
	}
	options.Seed, options.Specs.CRDs = 1, loaded.CRDs
	return explore.Scenario(t.Context(), engine.New(engine.Config{Backend: fakes.Backend(), Operators: map[string]*operator.Operator{"shop": loaded}}), parsed[0], options)
}

func tryStores(t *testing.T, only []string, cases map[string]storeCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			result := c.explore(t, explore.Options{Only: only})
			var got []string
			for _, finding := range result.Findings {
				if finding.Replay != nil {
					got = append(got, fmt.Sprint(finding.Severity, " ", finding.Check))
					t.Log(finding.Replay.Story, finding.Diff)
				}
			}
			if text := strings.Join(slices.Compact(got), ", "); text != c.want || result.Verdict == verdict.Error || result.Exploration.Ran == 0 {
				t.Errorf("got %q, want %q: %s %s %+v", text, c.want, result.Verdict, result.Reason, result.Exploration)
			}
			if c.outcome != "" && result.Specs[0].Tried[0].Outcome != c.outcome {
				t.Errorf("got %+v, want %s", result.Specs, c.outcome)
			}
		})
	}
}

const (
	onOrOff = "enabled: {type: boolean}"
	aSize   = "size: {type: integer, minimum: 1}"
	anImage = "image: {type: string}"
)

func TestConvergesAllowsForMemory(t *testing.T) {
	tryStores(t, []string{"edit-spec"}, map[string]storeCase{
		"a field with no effect": {properties: onOrOff, spec: "{}", outcome: verdict.EditHadNoEffect, each: func(s store) error { return s.settings("a") }},
		"a claim that stays": {properties: onOrOff, spec: "{}", outcome: verdict.EditConverged, each: func(s store) error {
			claim := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
			}}
			if s.spec("enabled") != "true" {
				return s.settings("a")
			}
			return errors.Join(s.settings("a"), s.keep(claim, "", func() {}))
		}},
		"a generated password that stays": {properties: onOrOff, spec: "{}", outcome: verdict.EditConverged, each: func(s store) error {
			secret := &corev1.Secret{StringData: map[string]string{"password": rand.Text()}}
			if s.spec("enabled") != "true" {
				return s.settings("a")
			}
			return errors.Join(s.settings("a"), s.keep(secret, "", func() {}))
		}},
		"a Job for each size": {properties: aSize, spec: "{size: 1}", outcome: verdict.EditConverged, each: func(s store) error {
			job := &batchv1.Job{}
			job.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "a", Image: "a"}}}
			_, err := s.server("a")
			return errors.Join(err, s.settings(s.spec("size")), s.keep(job, "-to"+s.spec("size")+"x", func() {}))
		}},
		"a pause": {properties: onOrOff, spec: "{}", outcome: verdict.EditNotCompared, each: func(s store) error {
			if s.spec("enabled") == "true" {
				return nil
			}
			return s.settings("a")
		}},
		"a name of something that is missing": {properties: "source: {type: string}", spec: "{}", outcome: verdict.EditNotCompared, each: func(s store) error {
			if _, err := s.server("a"); err != nil || s.spec("source") != "" {
				return err
			}
			return s.settings("a")
		}},
		"a refusal in an Event": {properties: aSize, spec: "{size: 1}", outcome: verdict.EditDeclined, each: func(s store) error {
			settings := &corev1.ConfigMap{Data: map[string]string{"size": s.spec("size")}}
			if err := s.keep(settings, "", func() {}); err != nil || settings.Data["size"] == s.spec("size") {
				return err
			}
			return s.Create(s, &corev1.Event{
				ObjectMeta: metav1.ObjectMeta{Namespace: s.root.GetNamespace(), GenerateName: "a-"}, Type: "Warning", Reason: "Fixed",
				InvolvedObject: corev1.ObjectReference{Kind: "Store", Namespace: s.root.GetNamespace(), Name: "a"},
			})
		}},
		"an edit that takes effect on a timer": {properties: aSize, spec: "{size: 1}", outcome: verdict.EditConverged, each: func(s store) error {
			settings := &corev1.ConfigMap{}
			return s.keep(settings, "", func() {
				if next := time.Now().Truncate(time.Hour / 2); settings.UID == "" || time.Since(next) == 0 {
					settings.Data = map[string]string{"size": s.spec("size")}
				} else if settings.Data["size"] != s.spec("size") {
					*s.again = time.Until(next.Add(time.Hour / 2))
				}
			})
		}},
		"a change that the server allows only one way": {
			properties: `size: {type: integer, x-kubernetes-validations: [{rule: "self >= oldSelf"}]}`, spec: "{size: 1}", outcome: verdict.EditConverged,
			each: func(s store) error { return s.settings(s.spec("size")) },
		},
	})
}

func TestConvergesFindsWhatIsLeftOver(t *testing.T) {
	tryStores(t, []string{"edit-spec"}, map[string]storeCase{
		"a child under its old name": {properties: "suffix: {type: string}", spec: "{suffix: x}", want: "error converges", outcome: verdict.EditDiverged,
			each: func(s store) error { return s.keep(&corev1.ConfigMap{}, s.spec("suffix"), func() {}) }},
		"a label that stays": {properties: onOrOff, spec: "{}", want: "error converges", each: func(s store) error {
			settings := &corev1.ConfigMap{}
			return s.keep(settings, "", func() {
				if s.spec("enabled") == "true" {
					metav1.SetMetaDataLabel(&settings.ObjectMeta, "enabled", "yes")
				}
			})
		}},
		"an ignored edit beside a password": {properties: aSize, spec: "{size: 1}", want: "error converges", each: func(s store) error {
			return s.keep(&corev1.Secret{StringData: map[string]string{"password": rand.Text(), "size": s.spec("size")}}, "", func() {})
		}},
		// Direct runs have later dates, and there the Event stands for one that a race gives only to some runs.
		"an ignored edit beside a Warning of some runs": {properties: aSize, spec: "{size: 1}", want: "error converges", each: func(s store) error {
			if time.Now().Year() > 2000 {
				_ = s.Create(s, &corev1.Event{
					ObjectMeta: metav1.ObjectMeta{Name: "late", Namespace: s.root.GetNamespace()}, Type: corev1.EventTypeWarning, Reason: "Late",
					InvolvedObject: corev1.ObjectReference{Kind: "Store", Namespace: s.root.GetNamespace(), Name: "a"},
				})
			}
			return s.keep(&corev1.ConfigMap{Data: map[string]string{"size": s.spec("size")}}, "", func() {})
		}},
		"a condition that does not come back": {properties: onOrOff, spec: "{}", want: "error converges", each: func(s store) error {
			if _, found, _ := unstructured.NestedSlice(s.root.Object, "status", "conditions"); found && s.spec("enabled") != "true" {
				return nil
			}
			return s.condition("Ready", s.spec("enabled") != "true", 0)
		}},
		"an old value in a status": {properties: aSize, spec: "{size: 1}", want: "warning converges", each: func(s store) error {
			if s.root.Object["status"] != nil {
				return nil
			}
			return s.report("size", s.spec("size"))
		}},
	})
}

func TestTruthful(t *testing.T) {
	serving := func(name string, withGeneration bool) func(store) error {
		return func(s store) error {
			server, err := s.server(s.spec("image"))
			generation := map[bool]int64{true: s.root.GetGeneration()}[withGeneration]
			return errors.Join(err, s.condition(name, server.Status.ReadyReplicas > 0, generation))
		}
	}
	always := func(s store) error {
		_, err := s.server(s.spec("image"))
		return errors.Join(err, s.condition("Healthy", true, 0))
	}
	cases := map[string]storeCase{
		"Ready for old pods":             {each: serving("Ready", true), want: "error truthful"},
		"Ready with no generation":       {each: serving("Ready", false), want: "warning truthful"},
		"Available for old pods":         {each: serving("Available", true)},
		"a condition of another name":    {each: always},
		"one that the project calls for": {each: always, ready: []string{"Healthy"}, want: "error truthful, warning truthful"},
	}
	for name, c := range cases {
		c.properties, c.spec = anImage, `{image: "a:1"}`
		cases[name] = c
	}
	tryStores(t, []string{"bad-image", "pods-fail"}, cases)
}

func TestIsolated(t *testing.T) {
	count := func(s store, options ...client.ListOption) (string, error) {
		var all corev1.ConfigMapList
		err := s.List(s, &all, options...)
		*s.again = time.Hour
		return strconv.Itoa(max(len(all.Items), 1)), errors.Join(err, s.settings("a"))
	}
	tryStores(t, []string{"neighbour", "delete-namespace"}, map[string]storeCase{
		"a status that counts the neighbour's children": {spec: "{}", want: "error isolated", each: func(s store) error {
			children, err := count(s, client.InNamespace(s.root.GetNamespace()))
			return errors.Join(err, s.report("children", children))
		}},
		"a child that the spec names": {properties: "child: {type: string}", spec: "{child: a-x}", each: func(s store) error {
			settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.root.GetNamespace(), Name: s.spec("child")}}
			return errors.Join(controllerutil.SetControllerReference(s.root, settings, s.Scheme()), client.IgnoreAlreadyExists(s.Create(s, settings)))
		}},
		"a child that all of them own": {spec: "{}", each: func(s store) error {
			account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.root.GetNamespace(), Name: "shared"}}
			_, err := controllerutil.CreateOrUpdate(s, s, account, func() error { return controllerutil.SetOwnerReference(s.root, account, s.Scheme()) })
			return err
		}},
	})
}

func TestEditsAreBoundedUnlessTheLastTierIsAskedFor(t *testing.T) {
	var properties []string
	for i := range 60 {
		properties = append(properties, fmt.Sprintf("f%d: {type: string, enum: [a, b], x-kubernetes-validations: [{rule: \"self == 'a'\"}]}", i))
	}
	c := storeCase{properties: strings.Join(properties, ", "), spec: "{}", each: func(store) error { return nil }}
	edits := func(only string) int {
		listed := c.explore(t, explore.Options{Only: []string{only}, List: true}).Listed
		return len(slices.DeleteFunc(listed, func(p verdict.Plan) bool { return !strings.HasPrefix(p.Name, "edit-spec") }))
	}
	if first, further := edits("variations"), edits("random"); first != 40 || further != 20 {
		t.Errorf("of 60 edits that the CRD allows, %d come first and %d later", first, further)
	}
}
