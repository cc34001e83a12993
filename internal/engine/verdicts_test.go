package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

func outcomeOf(t *testing.T, result verdict.Result, name scenario.Check) verdict.CheckOutcome {
	t.Helper()
	at := slices.IndexFunc(result.Checks, func(o verdict.CheckOutcome) bool { return o.Check == name })
	if at < 0 {
		t.Fatalf("no outcome for %s in %+v", name, result.Checks)
	}
	return result.Checks[at]
}

const failedCreate = "- fault: {when: {verb: create, kind: Secret}, do: error}"

func TestStepsGoOnAfterAWaivedExpectation(t *testing.T) {
	lines := []string{"allow: [{check: recovers, kind: Secret, path: stringData, because: test}, {check: recovers, kind: Secret, path: data, because: test}]",
		failedCreate, applyA, recopiedA}
	result := judge(t, copier(copyOnly), append(lines, "- expect: secret/never-made")...)
	if finding := wantFinding(t, result, verdict.Fail, scenario.CheckRecovers, "never-made"); finding.Step != 3 || len(result.Waived) != 1 {
		t.Fatalf("step = %d, waived = %+v", finding.Step, result.Waived)
	}
	result = judge(t, copier(copyOnly), append(lines, copiedA)...)
	if wantPass(t, result); result.Unplayed != 0 || outcomeOf(t, result, scenario.CheckCleanup).Status != verdict.Held {
		t.Fatalf("the run did not reach its end: %+v", result.Checks)
	}
}

func TestAWaiverOfRecoversExcusesOnlyWhatTheFaultBroke(t *testing.T) {
	const blanket = "allow: [{check: recovers, because: test}]"
	const late = "allow: [{check: recovers, because: test}, {check: idempotent, because: a forced reconcile makes the copy}]"
	givesUp := copier(func(p pass) error { _ = p.copy(); return nil })
	if result := judge(t, givesUp, late, failedCreate, applyA, copiedA); result.Verdict != verdict.Pass || outcomeOf(t, result, scenario.CheckRecovers).Status != verdict.Waived {
		t.Fatalf("want the expectation waived, got %s", describe(result))
	}
	wantFinding(t, judge(t, copier(copyOnly), blanket, failedCreate, applyA, "- expect: secret/never-made"), verdict.Fail, scenario.CheckExpect, "never-made")
}

func TestARunThatStopsAtAWaivedFindingHasNoVerdict(t *testing.T) {
	restless := copier(func(p pass) error {
		return p.copy(func(s *corev1.Secret) { s.Labels = map[string]string{"after": s.ResourceVersion} })
	})
	for says, result := range map[string]verdict.Result{
		"never came to rest": judge(t, restless, "allow: [{check: settles, because: test}]", applyA, copiedA),
		"does not exist":     judge(t, copier(copyOnly), "allow: [{check: recovers, because: test}]", "checks: [effects]", failedCreate, applyA, "- delete: secret/b", copiedA),
	} {
		if result.Verdict == verdict.Pass || result.Unplayed != 1 || !strings.Contains(describe(result), says) {
			t.Errorf("want no pass, one step unplayed and %q, got %d and %s", says, result.Unplayed, describe(result))
		}
		if outcome := outcomeOf(t, result, scenario.CheckCleanup); outcome.Status != verdict.NotJudged || !strings.Contains(outcome.Reason, "stopped at step") {
			t.Errorf("cleanup = %+v", outcome)
		}
	}
}

func TestEveryCheckHasAnOutcome(t *testing.T) {
	result := judge(t, copier(copyOnly), "checks: [recovers]", failedCreate, applyA, copiedA)
	got := map[scenario.Check]verdict.CheckStatus{}
	for _, outcome := range result.Checks {
		if got[outcome.Check] = outcome.Status; (outcome.Status == verdict.NotJudged) != (outcome.Reason != "") {
			t.Errorf("%+v: a reason goes with not judged, and only with that", outcome)
		}
	}
	const want = "map[alive:held cache:held cleanup:held election:not judged expect:held idempotent:held ownership:held rbac:not judged recovers:held settles:held]"
	if fmt.Sprint(got) != want {
		t.Errorf("got %v\nwant %s", got, want)
	}
}

func TestTooManyCallsFailWithoutWaitingOnTheRealClock(t *testing.T) {
	job := verdict.Job{Clock: history.Real, SkipProbes: true, Scenario: story(t, "copier", applyA, applyB, "- expectCalls: {mock: billing, route: open, count: 1, within: 5m}")}
	wantFinding(t, engineOf(t, copier(billOnce)).Judge(t.Context(), job), verdict.Fail, scenario.CheckExpect, "is 2, not 1")
}

// announcing copies, bills and records an Event.
func announcing(p pass) error {
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: p.source.Namespace, Name: p.source.Name},
		InvolvedObject: corev1.ObjectReference{Kind: "ConfigMap", Namespace: p.source.Namespace, Name: p.source.Name},
		Type:           "Normal", Reason: "Copied", Message: "the values were duplicated",
	}
	_ = p.Create(p, event)
	if p.source.Annotations["billed"] == "" {
		return billOnce(p)
	}
	return p.copy(func(s *corev1.Secret) { s.Labels = map[string]string{"role": "mirror"} })
}

var applyShop = "- apply: " + source("shop-front-1", "{k: one}")

func TestAStarStandsForAnyEnding(t *testing.T) {
	wantPass(t, judge(t, copier(announcing), applyShop, "- expectEvent: {object: cm/shop-*, reason: Copied}", "- expect: secret/sh*", "- expectGone: secret/other-*"))
	wantFinding(t, judge(t, copier(announcing), applyShop, "- expectGone: secret/shop-*"), verdict.Fail, scenario.CheckExpect, "secret/shop-front-1 still exists")
	wantFinding(t, judge(t, copier(announcing), applyShop, "- expectEvent: {object: cm/shop-*, count: 0}"), verdict.Fail, scenario.CheckExpect, "is 1, not 0")
}

func TestAnAbsenceWithANearMissIsAWarning(t *testing.T) {
	for step, warns := range map[string]bool{
		"expectGone: secret/shop-fornt-1":                                                  true,
		"expectGone: secret/shopfront-1":                                                   true,
		"expectGone: secret/shpo-*":                                                        true,
		"expectGone: {object: secret/shop-front-1, namespace: default}":                    true,
		"expect: {kind: secrets, labels: {role: miror}, count: 0}":                         true,
		"expect: {kind: secrets, labels: {rloe: mirror}, count: 0}":                        true,
		"expect: {object: secret/shop-front-1, match: {metadata: {labels: {rol: null}}}}":  true,
		"expectEvent: {reason: Copeid, count: 0}":                                          true,
		"expectEvent: {message: duplicted, count: 0}":                                      true,
		"expectEvent: {object: cm/shop-frnt-1, count: 0}":                                  true,
		"expectEvent: {object: cm/shop-front-1, namespace: nowhere, count: 0}":             true,
		"expectCalls: {mock: billing, match: {name: shop-frony-1}, count: 0}":              true,
		"expectEvent: {object: cm/shop-frnt-1, type: Warning, count: 0}":                   true,
		"expectGone: secret/shop-front-2":                                                  false,
		"expectGone: secret/warehouse":                                                     false,
		"expectGone: service/shop-front-1":                                                 false,
		"expect: {kind: secrets, labels: {role: origin}, count: 0}":                        false,
		"expect: {object: secret/shop-front-1, match: {metadata: {labels: {tier: null}}}}": false,
		"expectEvent: {reason: Failed, count: 0}":                                          false,
		"expectEvent: {type: Warning, count: 0}":                                           false,
		"{name: no fronts, expectGone: secret/shop-fronts-1}":                              false,
	} {
		result := judge(t, copier(announcing), applyShop, "- "+step)
		if wantPass(t, result); warns != strings.Contains(describe(result), "could not have failed") {
			t.Errorf("%s: want a warning %v, got %s", step, warns, describe(result))
		}
	}
}

func TestAnAbsenceThatWasOnceFalseIsNoWarning(t *testing.T) {
	result := judge(t, copier(copyOnly), "- expectGone: secret/webs", "- apply: "+source("web", "{k: v}"), "- apply: "+source("webs", "{k: v}"), "- delete: cm/webs", "- expectGone: secret/webs")
	if wantPass(t, result); len(result.Findings) > 0 {
		t.Fatal(describe(result))
	}
}

func TestAWaiverThatMatchedNothingIsAWarning(t *testing.T) {
	leaks := copier(func(p pass) error { return p.copy(func(s *corev1.Secret) { s.OwnerReferences = nil }) })
	result := judge(t, leaks, "allow: [{check: cleanup, because: used}, {check: ownership, kind: Pod, because: unused}, {check: effects, because: for explore}]", applyA, "- expect: secret/a")
	if wantFinding(t, result, verdict.Pass, scenario.CheckOwnership, "{check: ownership, kind: Pod} matched nothing"); len(result.Findings) != 1 {
		t.Fatal(describe(result))
	}
}

func TestPollingEverNewNamesComesToRest(t *testing.T) {
	for _, pause := range []time.Duration{0, 100 * time.Millisecond} {
		wantPass(t, judge(t, starting(func(ctx context.Context, env inprocess.Env) error {
			maps := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ConfigMaps(env.Namespace)
			_, _ = maps.List(ctx, metav1.ListOptions{})
			for n := 0; ctx.Err() == nil; n++ {
				_, _ = maps.Get(ctx, fmt.Sprint("name-", n), metav1.GetOptions{})
				time.Sleep(pause)
			}
			return nil
		}), applyA, "- expect: cm/a"))
	}
}

func TestWatchingAgainAndAgainIsGivenUp(t *testing.T) {
	result := judge(t, starting(func(ctx context.Context, env inprocess.Env) error {
		maps := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ConfigMaps(env.Namespace)
		for ctx.Err() == nil {
			if watcher, err := maps.Watch(ctx, metav1.ListOptions{}); err == nil {
				time.Sleep(500 * time.Millisecond)
				watcher.Stop()
			}
		}
		return nil
	}), applyA, "- expect: cm/a")
	wantFinding(t, result, verdict.Fail, scenario.CheckSettles, "never came to rest")
}

func TestARefusedSecretIsKeptForMasking(t *testing.T) {
	result := judge(t, copier(func(p pass) error {
		bad := p.copyOf()
		bad.Name, bad.StringData = "BAD_NAME", map[string]string{"k": "hidden"}
		_ = p.Create(p, bad)
		return nil
	}), applyA, "- expect: cm/a")
	if count(result.History, func(e history.Entry) bool {
		return e.Request != nil && strings.Contains(fmt.Sprint(e.Request.Sent), "hidden")
	}) == 0 {
		t.Fatal("no request holds what was sent")
	}
}

func TestAWaiverThatOnlyAnotherCaseMayNeedIsANote(t *testing.T) {
	result := judge(t, copier(copyOnly), "cases: [{N: 1}, {N: 2}]", "allow: [{check: cleanup, because: test}]", applyA)
	if len(result.Findings) > 0 || !strings.Contains(fmt.Sprint(result.Notes), "matched nothing in this case") {
		t.Error(describe(result))
	}
}
