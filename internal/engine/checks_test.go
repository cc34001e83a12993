package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

func TestACorrectControllerHasNoFindings(t *testing.T) {
	result := judge(t, copier(copyOnly), applyA, copiedA, changeA, recopiedA, "- restart: {}", "- restore: {}", recopiedA,
		"- delete: {object: cm/a, cascade: foreground}", "- expectGone: secret/a")
	if wantPass(t, result); len(result.Findings)+len(result.Notes) > 0 || result.Tainted {
		t.Fatalf("want nothing to report, got %s", describe(result))
	}
}

func TestEachCheckFailsItsController(t *testing.T) {
	stranger := "given: [{apiVersion: v1, kind: Secret, metadata: {name: theirs}}]"
	for name, tc := range map[string]struct {
		reconcile func(pass) error
		check     scenario.Check
		says      string
	}{
		"a counter written on every pass": {func(p pass) error {
			return p.copy(func(s *corev1.Secret) { s.Labels = map[string]string{"after": s.ResourceVersion} })
		}, scenario.CheckSettles, "secret/a"},
		"a child made on every pass": {func(p pass) error {
			secret := p.copyOf()
			secret.Name, secret.GenerateName = "", "a-"
			return errors.Join(controllerutil.SetControllerReference(p.source, secret, p.Scheme()), p.Create(p, secret))
		}, scenario.CheckSettles, "secret"},
		"a timestamp written on every pass": {func(p pass) error {
			return p.copy(func(s *corev1.Secret) { s.Annotations = map[string]string{"at": time.Now().Format(time.RFC3339)} })
		}, scenario.CheckIdempotent, "secret/a"},
		"an effect on every pass": {func(p pass) error { return p.post("/accounts") }, scenario.CheckIdempotent, "billing"},
		"a stranger's object deleted": {func(p pass) error {
			theirs := p.copyOf()
			theirs.Name = "theirs"
			_ = p.Delete(p, theirs)
			return p.copy()
		}, scenario.CheckOwnership, "secret/theirs"},
		"a child with no owner": {func(p pass) error {
			return p.copy(func(s *corev1.Secret) { s.OwnerReferences = nil })
		}, scenario.CheckCleanup, "secret/a"},
		"a finalizer that never clears": {func(p pass) error {
			if controllerutil.AddFinalizer(p.source, "example.com/stuck") {
				return p.Update(p, p.source)
			}
			return nil
		}, scenario.CheckCleanup, "example.com/stuck"},
		"a finalizer left on a fixture": {func(p pass) error {
			theirs := &corev1.Secret{}
			if err := p.Get(p, client.ObjectKey{Namespace: p.source.Namespace, Name: "theirs"}, theirs); err != nil || !controllerutil.AddFinalizer(theirs, "example.com/in-use") {
				return err
			}
			return p.Update(p, theirs)
		}, scenario.CheckCleanup, "example.com/in-use"},
		"a panic that the manager recovers": {func(pass) error { panic("out of cheese") }, scenario.CheckAlive, "out of cheese"},
		"a call that no route matches":      {func(p pass) error { return p.post("/elsewhere") }, scenario.CheckExpect, "/elsewhere"},
	} {
		t.Run(name, func(t *testing.T) {
			wantFinding(t, judge(t, copier(tc.reconcile), stranger, applyA, "- expect: cm/a"), verdict.Fail, tc.check, tc.says)
		})
	}
}

func TestAWaiverIsListedAndSilencesItsFinding(t *testing.T) {
	result := judge(t, copier(func(p pass) error { return p.copy(func(s *corev1.Secret) { s.OwnerReferences = nil }) }),
		"allow: [{check: cleanup, kind: secrets, because: copies are kept}]", applyA, "- expect: secret/a")
	if wantPass(t, result); len(result.Waived) != 1 || result.Waived[0].Waiver.Because != "copies are kept" {
		t.Fatalf("waived = %+v", result.Waived)
	}
}

func TestWaitingOnATimerIsIdempotent(t *testing.T) {
	result := judge(t, requeueing(func(p pass) (reconcile.Result, error) {
		if time.Since(p.source.CreationTimestamp.Time) < 20*time.Second {
			return reconcile.Result{RequeueAfter: 3 * time.Minute}, nil
		}
		return reconcile.Result{}, p.copy()
	}), applyA, "- expect: cm/a")
	wantPass(t, result)
}

func TestRetriesThatChangeNothingAreAtRest(t *testing.T) {
	result := judge(t, copier(func(p pass) error { return errors.Join(p.post("/poll"), errors.New("not yet")) }), applyA, "- wait: 1h", "- expect: cm/a")
	if finding := wantFinding(t, result, verdict.Pass, scenario.CheckSettles, "not yet"); finding.Severity != verdict.SeverityWarning {
		t.Fatalf("severity = %s", finding.Severity)
	}
}

func TestPollingWithNoPauseLetsTimePass(t *testing.T) {
	wantPass(t, judge(t, starting(func(ctx context.Context, env inprocess.Env) error {
		maps := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ConfigMaps(env.Namespace)
		for ctx.Err() == nil {
			_, _ = maps.List(ctx, metav1.ListOptions{})
		}
		return nil
	}), applyA, "- wait: 24h", "- expect: cm/a"))
}

// informing runs a handler for each ConfigMap on a client-go informer, until it asks to exit.
func informing(handle func(*corev1.ConfigMap) (exit error)) inprocess.Controller {
	return starting(func(ctx context.Context, env inprocess.Env) error {
		ctx, exit := context.WithCancelCause(ctx)
		factory := informers.NewSharedInformerFactoryWithOptions(kubernetes.NewForConfigOrDie(env.Config), 0,
			informers.WithNamespace(env.Namespace), informers.WithTransform(env.GuardCache))
		defer factory.Shutdown()
		defer exit(nil)
		_, err := factory.Core().V1().ConfigMaps().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
			if err := handle(object.(*corev1.ConfigMap)); err != nil {
				exit(err)
			}
		}})
		if err != nil {
			return err
		}
		factory.Start(ctx.Done())
		<-ctx.Done()
		return context.Cause(ctx)
	})
}

func TestAPanicInAnInformerFailsOnlyItsScenario(t *testing.T) {
	result := judge(t, informing(func(*corev1.ConfigMap) error { panic("bad handler") }), applyA, "- expect: cm/a")
	wantFinding(t, result, verdict.Fail, scenario.CheckAlive, "bad handler")
}

func TestAnExitFailsTheScenario(t *testing.T) {
	result := judge(t, informing(func(*corev1.ConfigMap) error { return errors.New("giving up") }), applyA, "- expect: cm/a")
	wantFinding(t, result, verdict.Fail, scenario.CheckAlive, "giving up")
}

func TestChangingACachedObjectFails(t *testing.T) {
	result := judge(t, informing(func(cached *corev1.ConfigMap) error { cached.Data["k"] = "mine"; return nil }), applyA, "- expect: cm/a")
	if finding := wantFinding(t, result, verdict.Fail, scenario.CheckCache, "configmap/a"); !strings.Contains(fmt.Sprint(finding), "data.k") {
		t.Fatalf("the finding does not name the field: %+v", finding)
	}
}

func TestAControllerThatDoesNotStartGivesNoVerdict(t *testing.T) {
	for says, start := range map[string]func(context.Context, inprocess.Env) error{
		"no API key":      func(context.Context, inprocess.Env) error { return errors.New("no API key") },
		"did not connect": func(ctx context.Context, _ inprocess.Env) error { <-ctx.Done(); return nil },
	} {
		if result := judge(t, starting(start), applyA, "- expect: cm/a"); result.Verdict != verdict.Error || !strings.Contains(result.Reason, says) {
			t.Errorf("want an error that says %q, got %s", says, describe(result))
		}
	}
}
