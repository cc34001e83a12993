package engine_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

const (
	upgrade   = "- upgrade: {}"
	compared  = "checks: [effects, recovers, preserves]"
	byRelease = "example.com/release"
)

func after(previous, next inprocess.Controller) inprocess.Controller {
	next.Previous = &previous
	return next
}

func labelling(release string) inprocess.Controller {
	return copier(func(p pass) error {
		return p.copy(func(secret *corev1.Secret) { metav1.SetMetaDataLabel(&secret.ObjectMeta, byRelease, release) })
	})
}

// creating also makes an object, once, that its source owns.
func creating(name string, empty client.Object) inprocess.Controller {
	return copier(func(p pass) error {
		object := empty.DeepCopyObject().(client.Object)
		object.SetNamespace(p.source.Namespace)
		object.SetName(name)
		return errors.Join(p.copy(), controllerutil.SetControllerReference(p.source, object, p.Scheme()), client.IgnoreAlreadyExists(p.Create(p, object)))
	})
}

func TestAScenarioThatUpgradesStartsOnThePreviousRelease(t *testing.T) {
	made := func(release string) string {
		return "- expect: {object: secret/a, match: {metadata: {labels: {" + byRelease + ": " + release + "}}}}"
	}
	both := after(labelling("old"), labelling("new"))
	wantPass(t, judge(t, both, applyA, made("new")))
	wantPass(t, judge(t, both, compared, applyA, made("old"), upgrade, made("new"), changeA, recopiedA))
	wantPass(t, judge(t, both, applyA, "- stop: {}", upgrade, made("old"), "- start: {}", made("new")))

	for want, result := range map[string]verdict.Result{
		"no release to upgrade from": judge(t, labelling("new"), applyA, upgrade),
		"an earlier step has":        judge(t, both, applyA, upgrade, upgrade),
	} {
		if !result.BadInput || !strings.Contains(result.Reason, want) {
			t.Errorf("want a mistake that says %q, got %s", want, describe(result))
		}
	}
}

func TestAStoryThatUpgradesIsToldAgainOnThePreviousRelease(t *testing.T) {
	var seen []string
	s := story(t, "copier", applyA)
	result := engineOf(t, after(labelling("old"), labelling("new"))).JudgeLive(t.Context(), verdict.Job{Scenario: s}, func(live *engine.Live) {
		for _, each := range []scenario.Step{s.Steps[0], {Verb: step.Upgrade{}}} {
			if live.Do(each) == nil {
				secret, _ := live.Get(scenario.Ref{Kind: "secret", Name: "a"})
				seen = append(seen, secret.GetLabels()[byRelease])
			}
		}
	})
	if wantPass(t, result); !slices.Equal(seen, []string{"new", "old", "new"}) {
		t.Errorf("the story saw the releases %v", seen)
	}
	result = engineOf(t, after(labelling("old"), labelling("new"))).JudgeLive(t.Context(), verdict.Job{Scenario: s}, func(live *engine.Live) {
		_ = errors.Join(live.StartOnPrevious(), live.Do(s.Steps[0]))
	})
	if !result.BadInput || !strings.Contains(result.Reason, "ends without an upgrade") {
		t.Errorf("a story that only tests the previous release gives %s", describe(result))
	}
}

func TestWhatAnUpgradeMayLeave(t *testing.T) {
	plain, account := copier(copyOnly), &corev1.ServiceAccount{}
	pod := corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "c", Image: "i"}}}
	claim := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
	onCreate := func(change func(*corev1.Secret)) inprocess.Controller {
		return copier(func(p pass) error {
			if secret := p.copyOf(); p.Get(p, client.ObjectKeyFromObject(secret), secret) == nil {
				return nil
			}
			return p.copy(change)
		})
	}
	keepingOldName := copier(func(p pass) error {
		old := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: p.source.Namespace, Name: "old"}}
		if p.Get(p, client.ObjectKeyFromObject(old), old) == nil {
			return p.copy()
		}
		old.Name = "new"
		return errors.Join(p.copy(), controllerutil.SetControllerReference(p.source, old, p.Scheme()), client.IgnoreAlreadyExists(p.Create(p, old)))
	})
	finishedPod := copier(func(p pass) error {
		once := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: p.source.Namespace, Name: "once"}, Spec: pod}
		if err := errors.Join(controllerutil.SetControllerReference(p.source, once, p.Scheme()), p.Create(p, once)); err != nil {
			return p.copy()
		}
		return errors.Join(p.Status().Patch(p, once, client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Succeeded"}}`))), p.copy())
	})
	for name, c := range map[string]struct {
		previous, next inprocess.Controller
		want           verdict.Severity
	}{
		"a label":                  {previous: labelling("old"), next: plain},
		"a claim":                  {previous: creating("data", claim), next: plain},
		"a pod that has finished":  {previous: finishedPod, next: plain},
		"an unused child":          {previous: creating("old", account), next: plain, want: verdict.SeverityWarning},
		"an earlier revision":      {previous: creating("a-1f3", account), next: creating("a-c77", account), want: verdict.SeverityWarning},
		"a child's old name":       {previous: creating("old", account), next: keepingOldName, want: verdict.SeverityWarning},
		"a label of its making":    {previous: labelling("old"), next: onCreate(func(s *corev1.Secret) { s.Labels = map[string]string{byRelease: "new"} }), want: verdict.SeverityWarning},
		"a child that is replaced": {previous: creating("old", account), next: creating("new", account), want: verdict.SeverityError},
		"a pod that still runs":    {previous: creating("old", &corev1.Pod{Spec: pod}), next: plain, want: verdict.SeverityError},
		"content that is outdated": {previous: plain, next: onCreate(func(s *corev1.Secret) { s.Data["more"] = []byte("x") }), want: verdict.SeverityError},
	} {
		t.Run(name, func(t *testing.T) {
			result := judge(t, after(c.previous, c.next), compared, applyA, upgrade)
			var worst verdict.Severity
			for _, finding := range result.Findings {
				if finding.Check == scenario.CheckRecovers && worst != verdict.SeverityError {
					worst = finding.Severity
				}
			}
			held := slices.Contains(result.Checks, verdict.CheckOutcome{Check: scenario.CheckRecovers, Status: verdict.Held})
			if worst != c.want || (result.Verdict == verdict.Pass && held) == (c.want == verdict.SeverityError) {
				t.Errorf("want %q of recovers, got %s", c.want, describe(result))
			}
		})
	}
}

func TestOnlyTheNewReleaseIsJudged(t *testing.T) {
	leaking := copier(func(p pass) error {
		unowned := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: p.source.Namespace, Name: "unowned"}}
		return errors.Join(p.copy(), client.IgnoreAlreadyExists(p.Create(p, unowned)))
	})
	trespassing := copier(func(p pass) error {
		foreign := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: p.source.Namespace, Name: "foreign"}}
		return errors.Join(p.copy(), client.IgnoreNotFound(p.Delete(p, foreign)))
	})
	const foreign = "given: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: foreign}}]"
	for check, wrong := range map[scenario.Check]inprocess.Controller{scenario.CheckCleanup: leaking, scenario.CheckOwnership: trespassing} {
		result := judge(t, after(wrong, copier(copyOnly)), foreign, applyA, upgrade)
		if wantPass(t, result); !strings.Contains(describe(result), "the previous release fails "+string(check)) {
			t.Errorf("no note tells of it: %s", describe(result))
		}
		wantFinding(t, judge(t, after(copier(copyOnly), wrong), foreign, applyA, upgrade), verdict.Fail, check, "serviceaccount/")
	}
}

func TestWhatANewReleaseInstallsIsNoLeak(t *testing.T) {
	installing := copier(copyOnly)
	start := installing.Start
	installing.Start = func(ctx context.Context, env inprocess.Env) error {
		own := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "own"}}
		_, err := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ServiceAccounts(env.Namespace).Create(ctx, own, metav1.CreateOptions{})
		return errors.Join(client.IgnoreAlreadyExists(err), start(ctx, env))
	}
	wantPass(t, judge(t, after(copier(copyOnly), installing), compared, applyA, upgrade))
}

func TestANewReleaseThatCannotStartFails(t *testing.T) {
	dying := starting(func(context.Context, inprocess.Env) error { return errors.New("unknown layout") })
	wantFinding(t, judge(t, after(copier(copyOnly), dying), applyA, upgrade), verdict.Fail, scenario.CheckAlive, "unknown layout")
	if result := judge(t, after(dying, copier(copyOnly)), applyA, upgrade); result.Verdict != verdict.Error || !strings.Contains(result.Reason, "the previous release of") {
		t.Errorf("a previous release that cannot start gives %s", describe(result))
	}
}

func TestExploringSaysWhenThePreviousReleaseDoesNotReachTheUpgrade(t *testing.T) {
	idle := copier(func(pass) error { return nil })
	s := story(t, "copier", applyA, "- delete: secret/a", changeA)
	result := explore.Scenario(t.Context(), engineOf(t, after(idle, copier(copyOnly))), s, explore.Options{Only: []string{"upgrade"}})
	if wantPass(t, result); *result.Exploration != (verdict.Exploration{Plans: 4, Ran: 2}) || !strings.Contains(describe(result), "the upgrade was not tried: secret/a does not exist") {
		t.Errorf("%+v: %s", result.Exploration, describe(result))
	}
}

func TestFaultsAreExploredOnlyFromAScenariosOwnUpgradeOn(t *testing.T) {
	s := story(t, "copier", applyA, upgrade, changeA, recopiedA)
	result := explore.Scenario(t.Context(), engineOf(t, after(labelling("old"), labelling("new"))), s, explore.Options{Only: []string{"calls"}})
	// The new release updates the Secret as it takes over, and again for the change. Five faults fit an update.
	if wantPass(t, result); *result.Exploration != (verdict.Exploration{Plans: 11, Ran: 11}) {
		t.Errorf("%+v: %s", result.Exploration, describe(result))
	}
}
