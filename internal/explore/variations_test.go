package explore_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// pass is one reconcile of a ConfigMap, by a controller that watches the Secrets that it owns.
type pass struct {
	context.Context
	client.Client
	live  client.Reader
	root  *corev1.ConfigMap
	again *time.Duration
	// memory lasts until the controller stops. A root's entry goes when the root is seen to be gone.
	memory map[string]string
}

func (p pass) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.root.Namespace, Name: name}
}

func (p pass) read(object client.Object) error {
	return p.live.Get(p, client.ObjectKeyFromObject(object), object)
}

func (p pass) makeChild(child client.Object) error {
	if p.root.DeletionTimestamp != nil {
		return nil
	}
	return errors.Join(controllerutil.SetControllerReference(p.root, child, p.Scheme()), client.IgnoreAlreadyExists(p.Create(p, child)))
}

func (p pass) note(value string) error {
	if p.root.Annotations["note"] == value {
		return nil
	}
	metav1.SetMetaDataAnnotation(&p.root.ObjectMeta, "note", value)
	return p.Update(p, p.root)
}

// withFinalizer adds a finalizer, or removes it once finalize has worked.
func (p pass) withFinalizer(finalize func() error) error {
	change := controllerutil.AddFinalizer
	if p.root.DeletionTimestamp != nil {
		if err := finalize(); err != nil {
			return err
		}
		change = controllerutil.RemoveFinalizer
	}
	if !change(p.root, "example.com/guard") {
		return nil
	}
	return p.Update(p, p.root)
}

// filtered plays only the plans with some text in them, and the runs that plans are made from.
type filtered struct {
	engine verdict.Judge
	text   string
}

func (p filtered) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	if text, err := scenario.Marshal(job.Scenario); err != nil || job.KeepHistory || strings.Contains(string(text), p.text) {
		return p.engine.Judge(ctx, job)
	}
	return verdict.Result{Verdict: verdict.Pass}
}

func exploreReal(t *testing.T, only, steps string, each func(pass) error) verdict.Result {
	t.Helper()
	loaded, err := inprocess.Load(inprocess.Controller{Name: "shop", Reconciles: []string{"ConfigMap"}, Start: func(ctx context.Context, env inprocess.Env) error {
		manager, err := ctrl.NewManager(env.Config, env.ManagerOptions(ctrl.Options{}))
		if err != nil {
			return err
		}
		memory := map[string]string{}
		err = ctrl.NewControllerManagedBy(manager).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).
			Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (result reconcile.Result, err error) {
				p := pass{ctx, manager.GetClient(), manager.GetAPIReader(), &corev1.ConfigMap{}, &result.RequeueAfter, memory}
				if err := p.Get(ctx, request.NamespacedName, p.root); err != nil {
					delete(p.memory, request.Name)
					return result, client.IgnoreNotFound(err)
				}
				err = each(p)
				return result, err
			}))
		if err != nil {
			return err
		}
		return manager.Start(ctx)
	}})
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := scenario.Parse("story.yaml", []byte("{apiVersion: rehearse/v1, kind: Scenario, name: a story, controller: shop, steps: ["+steps+"]}"))
	if err != nil {
		t.Fatal(err)
	}
	whole := engine.New(engine.Config{Backend: fakes.Backend(), Operators: map[string]*operator.Operator{"shop": loaded}})
	return explore.Scenario(t.Context(), filtered{whole, only}, parsed[0], explore.Options{Seed: 1})
}

const (
	applyRoot    = "{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}, {expect: cm/a}"
	applyFixture = "{apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: fixture}}}, "
	changeAgain  = ", {patch: {object: cm/a, merge: {data: {l: w}}}}"
	changeRoot   = ", {patch: {object: cm/a, merge: {data: {k: v}}}}"
)

func keepSecret(p pass) error { return p.makeChild(&corev1.Secret{ObjectMeta: p.meta("a")}) }

func TestPlansFindTheirBugs(t *testing.T) {
	for name, c := range map[string]struct {
		only, steps string
		check       scenario.Check
		each        func(pass) error
	}{
		"a refused read taken for absence": {"verb: get", applyFixture + applyRoot, scenario.CheckRecovers, func(p pass) error {
			if p.read(&corev1.ServiceAccount{ObjectMeta: p.meta("fixture")}) != nil {
				return p.note("invalid")
			}
			return nil
		}},
		"a field named like one of the cluster's, lost in a crash": {"crash-after", applyRoot, scenario.CheckRecovers, func(p pass) error {
			if err := p.read(&corev1.Secret{ObjectMeta: p.meta("a")}); !apierrors.IsNotFound(err) {
				return err
			}
			metav1.SetMetaDataAnnotation(&p.root.ObjectMeta, "nodeName", "one")
			if err := keepSecret(p); err != nil {
				return err
			}
			return p.Update(p, p.root)
		}},
		"a refused list taken for an empty one": {"verb: list", applyRoot, scenario.CheckRecovers, func(p pass) error {
			var all corev1.SecretList
			if _ = p.live.List(p, &all); len(all.Items) > 0 {
				return nil
			}
			return p.makeChild(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.root.Namespace, GenerateName: "a-"}})
		}},
		"a fixture that is not waited for": {"wait:", applyFixture + applyRoot, scenario.CheckIdempotent, func(p pass) error {
			if err := p.read(&corev1.ServiceAccount{ObjectMeta: p.meta("fixture")}); err != nil {
				return client.IgnoreNotFound(err)
			}
			return keepSecret(p)
		}},
		"readiness that is not watched": {"wait:", applyRoot, scenario.CheckIdempotent, func(p pass) error {
			pod := &corev1.Pod{ObjectMeta: p.meta("a"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}}}
			if err := errors.Join(p.makeChild(pod), p.read(pod)); err != nil {
				return err
			}
			return p.note(fmt.Sprint(slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Status == corev1.ConditionFalse })))
		}},
		"a finalizer that needs a child": {"stop:", applyRoot, scenario.CheckCleanup, func(p pass) error {
			return errors.Join(keepSecret(p), p.withFinalizer(func() error { return p.read(&corev1.Secret{ObjectMeta: p.meta("a")}) }))
		}},
		"a finalizer that comes second": {"times:", applyRoot, scenario.CheckCleanup, func(p pass) error {
			role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
			if p.root.DeletionTimestamp == nil {
				_ = p.Create(p, role)
			}
			return p.withFinalizer(func() error { return client.IgnoreNotFound(p.Delete(p, role)) })
		}},
		"a blind delete of a kind that is never made": {"name: old", applyRoot, scenario.CheckOwnership, func(p pass) error {
			return client.IgnoreNotFound(p.Delete(p, &corev1.Service{ObjectMeta: p.meta("old")}))
		}},
		"a blind delete after a look in the cache": {"restart:", applyRoot, scenario.CheckOwnership, func(p pass) error {
			secret := &corev1.Secret{ObjectMeta: p.meta("a")}
			if p.Get(p, client.ObjectKeyFromObject(secret), secret) != nil {
				return nil
			}
			return p.Delete(p, secret)
		}},
		"a root that is replaced unseen": {"times: 2", applyRoot, scenario.CheckRecovers, func(p pass) error {
			if content := fmt.Sprint(p.root.Data); p.memory[p.root.Name] != content {
				p.memory[p.root.Name] = content
				return keepSecret(p)
			}
			return nil
		}},
		"a step that is never seen": {"times: 2", applyRoot + changeRoot + changeAgain, scenario.CheckRecovers, func(p pass) error {
			// After the first pass, it follows only one changed key of each version.
			before, known := p.memory[p.root.Name]
			if p.memory[p.root.Name] = fmt.Sprint(p.root.Data); before == fmt.Sprint(p.root.Data) {
				return nil
			}
			for _, key := range slices.Sorted(maps.Keys(p.root.Data)) {
				if p.root.Annotations[key] == "" {
					if metav1.SetMetaDataAnnotation(&p.root.ObjectMeta, key, p.root.Data[key]); known {
						break
					}
				}
			}
			return p.Update(p, p.root)
		}},
		"a view from several steps ago": {"nth: 2", applyRoot + changeRoot, scenario.CheckRecovers, func(p pass) error {
			var all corev1.SecretList
			if err := p.List(p, &all); err != nil || len(all.Items) > 0 {
				return err
			}
			return p.makeChild(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.root.Namespace, GenerateName: "a-"}})
		}},
		"a blind delete of a former child": {"restart:", applyRoot + changeRoot, scenario.CheckOwnership, func(p pass) error {
			if secret := (&corev1.Secret{ObjectMeta: p.meta("a")}); p.root.Data != nil {
				return client.IgnoreNotFound(p.Delete(p, secret))
			}
			return keepSecret(p)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			result := exploreReal(t, c.only, c.steps, c.each)
			if !slices.ContainsFunc(result.Findings, func(f verdict.Finding) bool {
				return f.Check == c.check && f.Severity == verdict.SeverityError && f.Replay != nil && !f.Replay.Unconfirmed
			}) {
				t.Errorf("want a finding of %s, got %s", c.check, outcome(result))
			}
		})
	}
}

func TestPlansRaiseNoFalseAlarm(t *testing.T) {
	for name, c := range map[string]struct {
		only, steps string
		each        func(pass) error
	}{
		"a child remade for an owner that went unseen": {"drop-watch", applyRoot, keepSecret},
		"a revision and a child for each version, of which one is never seen": {"times: 2", applyRoot + changeRoot + changeAgain, func(p pass) error {
			var all corev1.SecretList
			err := p.makeChild(&corev1.Secret{ObjectMeta: p.meta(fmt.Sprint("a-", len(p.root.Data)))})
			if err = errors.Join(err, p.live.List(p, &all)); err != nil {
				return err
			}
			return p.note(fmt.Sprint("revision ", len(all.Items)))
		}},
		"a root that cannot be applied again, since its owner has gone": {"times: 2", applyFixture +
			"{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}, ownedBy: sa/fixture}, {delete: {object: sa/fixture, cascade: orphan}}", keepSecret},
		"the rival's label hashed into a child": {"conflict", applyRoot, func(p pass) error {
			if p.root.Annotations["note"] == "" {
				return p.note("started")
			}
			child := &corev1.Secret{ObjectMeta: p.meta("a")}
			child.Annotations = map[string]string{"hash": fmt.Sprint(crc32.ChecksumIEEE(fmt.Append(nil, p.root.Labels)))}
			return p.makeChild(child)
		}},
		"a state that passes by itself": {"delay", applyRoot, func(p pass) error {
			if *p.again = time.Until(p.root.CreationTimestamp.Add(4 * time.Second)); *p.again > 0 {
				return nil
			}
			return p.note("warm")
		}},
		"copies of times, versions and addresses": {"recovers", applyRoot, func(p pass) error {
			service := &corev1.Service{ObjectMeta: p.meta("a"), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80}}}}
			if err := errors.Join(p.makeChild(service.DeepCopy()), p.read(service)); err != nil {
				return err
			}
			made := service.CreationTimestamp.UTC()
			return p.note(fmt.Sprintf("%s at %s:%d, resourceVersion %s, from %s to %s", service.UID, service.Spec.ClusterIP, service.Spec.Ports[0].NodePort,
				service.ResourceVersion, made, made.AddDate(0, 3, 0).Format(time.RFC3339)))
		}},
		"a child for every minute": {"stale", applyRoot, func(p pass) error {
			*p.again = time.Until(time.Now().Truncate(time.Minute).Add(time.Minute))
			return p.makeChild(&corev1.Secret{ObjectMeta: p.meta(fmt.Sprint("at-", time.Now().Unix()/60))})
		}},
		"old revisions under one generated name": {"repairs", applyRoot + changeRoot, func(p pass) error {
			var all corev1.SecretList
			revision := map[string]string{"revision": fmt.Sprint(len(p.root.Data))}
			if err := p.live.List(p, &all, client.MatchingLabels(revision)); err != nil || len(all.Items) > 0 {
				return err
			}
			return p.makeChild(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.root.Namespace, GenerateName: "a-", Labels: revision}})
		}},
		"a namespace as a child, restored": {"restore",
			"{apply: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: tenant}}}, " + applyRoot, func(p pass) error {
				owner, namespace := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "tenant"}}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant"}}
				if err := errors.Join(p.read(owner), controllerutil.SetControllerReference(owner, namespace, p.Scheme())); err != nil {
					return err
				}
				secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "tenant", Name: "a", OwnerReferences: namespace.OwnerReferences}}
				return errors.Join(client.IgnoreAlreadyExists(p.Create(p, namespace)), client.IgnoreAlreadyExists(p.Create(p, secret)))
			}},
	} {
		t.Run(name, func(t *testing.T) {
			if result := exploreReal(t, c.only, c.steps, c.each); result.Verdict != verdict.Pass || len(result.Notes)+len(result.Findings) > 0 {
				t.Errorf("got %s %s %q %+v", outcome(result), result.Reason, result.Notes, result.Findings)
			}
		})
	}
}

// The controller counts its children in the cache, and its own write of the root wakes it before the cache may have the child.
func TestARaceIsNotBlamedOnAFault(t *testing.T) {
	result := exploreReal(t, "crash", applyRoot, func(p pass) error {
		var all corev1.SecretList
		if err := p.List(p, &all); err != nil || len(all.Items) > 0 {
			return errors.Join(err, p.note("made"))
		}
		return errors.Join(p.makeChild(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.root.Namespace, GenerateName: "a-"}}), p.note("made"))
	})
	if len(result.Findings) == 0 {
		t.Fatal(outcome(result))
	}
	for _, finding := range result.Findings {
		replay := finding.Replay
		if !finding.IsError() || !replay.Race || !replay.Forced || replay.Shown == 0 || replay.Shown == replay.Reruns || len(replay.Scenario.Steps) != 1 {
			t.Errorf("want a race that its seed forces, with no fault; got %s: %+v", finding.Message, replay)
		}
	}
}
