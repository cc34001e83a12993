package engine_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// codes lists the statuses of the controller's requests of one verb on Secrets.
func codes(h *history.History, verb string) []int {
	var all []int
	for _, entry := range h.Entries {
		if request := entry.Request; request != nil && request.Verb == verb && request.Key.Kind == "Secret" {
			all = append(all, request.Code)
		}
	}
	return all
}

func onBothClocks(t *testing.T, test func(t *testing.T, play func(func(pass) error, ...string) verdict.Result)) {
	for _, clock := range []history.Clock{history.Virtual, history.Real} {
		t.Run(string(clock), func(t *testing.T) {
			test(t, func(reconcile func(pass) error, lines ...string) verdict.Result {
				job := verdict.Job{Scenario: story(t, "copier", lines...), Clock: clock, KeepHistory: true, SkipProbes: true}
				return engineOf(t, copier(reconcile)).Judge(t.Context(), job)
			})
		})
	}
}

func TestFaultsOnCalls(t *testing.T) {
	for fault, tc := range map[string]struct {
		verb    string
		first   []int
		crashes int
	}{
		"{when: {verb: create, kind: Secret}, do: error, code: 503, times: 2}": {"create", []int{503, 503, http.StatusCreated}, 0},
		"{when: {kind: Secret, name: a, nth: 2}, do: error}":                   {"update", []int{500, http.StatusOK}, 0},
		"{when: {kind: Secret}, do: conflict}":                                 {"update", []int{http.StatusConflict}, 0},
		"{when: {verb: create, kind: Secret}, do: lost-reply}":                 {"create", []int{http.StatusCreated}, 0},
		"{when: {verb: create, kind: Secret}, do: crash-before}":               {"create", []int{0, http.StatusCreated}, 1},
		"{when: {verb: create, kind: Secret}, do: crash-after}":                {"create", []int{http.StatusCreated}, 1},
	} {
		t.Run(fault, func(t *testing.T) {
			onBothClocks(t, func(t *testing.T, play func(func(pass) error, ...string) verdict.Result) {
				result := play(copyOnly, "- fault: "+fault, applyA, copiedA, changeA, recopiedA)
				wantPass(t, result)
				if got := codes(result.History, tc.verb); len(got) < len(tc.first) || !slices.Equal(got[:len(tc.first)], tc.first) {
					t.Errorf("the answers to %s were %v, want %v first", tc.verb, got, tc.first)
				}
				if got := marks(result.History, history.Crashed); got != tc.crashes {
					t.Errorf("%d crashes, want %d", got, tc.crashes)
				}
			})
		})
	}
}

func TestADelayedCallIsWaitedFor(t *testing.T) {
	result := judge(t, copier(copyOnly), "- fault: {when: {verb: create}, do: delay, for: 7m}", applyA, "- expect: {object: secret/a, within: 0s}")
	wantPass(t, result)
	if late := count(result.History, func(e history.Entry) bool {
		return e.Request != nil && e.Request.Verb == "create" && e.At > 7*time.Minute && e.Step == 1
	}); late != 1 {
		t.Fatalf("%d creates came after the delay, want 1", late)
	}
}

func TestNothingComesFromADeadController(t *testing.T) {
	careless := func(p pass) error {
		secret := p.copyOf()
		if p.Get(p, client.ObjectKeyFromObject(secret), secret) == nil {
			return nil
		}
		_ = p.copy()
		return p.post("/accounts")
	}
	onBothClocks(t, func(t *testing.T, play func(func(pass) error, ...string) verdict.Result) {
		wantPass(t, play(careless, "- fault: {when: {verb: create}, do: crash-after}", applyA, copiedA, "- expectCalls: {mock: billing, count: 0}"))
	})
}

func TestFaultsThatDoubleAnEffect(t *testing.T) {
	for name, steps := range map[string][]string{
		"crash-after": {"- fault: {when: {mock: billing, route: open}, do: crash-after}", applyA},
		"lost-reply":  {"- fault: {when: {mock: billing}, do: lost-reply}", applyA},
		"error":       {"- fault: {when: {verb: update, kind: cm}, do: error}", applyA},
		"stale":       {"- fault: {when: {kind: cm}, do: stale}", applyA},
		"rewind":      {"- stop: {}", applyA, "- start: {}", "- fault: {when: {kind: cm}, do: rewind}"},
	} {
		t.Run(name, func(t *testing.T) {
			wantFinding(t, judge(t, copier(billOnce), append(steps, "checks: [effects]")...), verdict.Fail, scenario.CheckEffects, "billing")
		})
	}
}

func TestAControllerRecoversFromFaultsOnWatches(t *testing.T) {
	for _, action := range []string{"stale", "drop-watch", "rewind"} {
		t.Run(action, func(t *testing.T) {
			onBothClocks(t, func(t *testing.T, play func(func(pass) error, ...string) verdict.Result) {
				result := play(copyOnly, applyA, applyB, "- delete: cm/b", "- fault: {when: {kind: cm}, do: "+action+"}",
					changeA, "- expect: {object: secret/a, match: {stringData: {k: two}}}", "- expectGone: secret/b")
				wantPass(t, result)
				lists := count(result.History, func(e history.Entry) bool {
					return e.Request != nil && e.Request.Key.Kind == "ConfigMap" && !e.Request.IsWrite()
				})
				if (lists > 1) != (action != "stale") {
					t.Errorf("ConfigMaps were listed or watched %d times", lists)
				}
			})
		})
	}
}

func TestAFailedExpectationAfterAFaultIsRecovers(t *testing.T) {
	wantPass(t, judge(t, copier(copyOnly), "checks: [effects, recovers]", "- fault: {when: {verb: create}, do: crash-after}", applyA, copiedA))
	swallows := copier(func(p pass) error { _ = p.copy(); return nil })
	wantFinding(t, judge(t, swallows, "- fault: {when: {verb: create}, do: error}", applyA, copiedA), verdict.Fail, scenario.CheckRecovers, "does not exist")
	wantFinding(t, judge(t, swallows, "checks: [recovers]", "- fault: {when: {verb: create}, do: error}", applyA), verdict.Fail, scenario.CheckRecovers, "secret/a")
}

func TestAFaultThatNeverFiresFails(t *testing.T) {
	result := judge(t, copier(copyOnly), "- fault: {when: {verb: delete, kind: Secret}, do: error}", applyA, copiedA)
	if wantFinding(t, result, verdict.Fail, scenario.CheckExpect, "never fired"); !result.Unfired {
		t.Fatal("the result is not marked Unfired")
	}
}

func TestAFaultThatFiresDuringAnExpectationLengthensIt(t *testing.T) {
	slow := requeueing(func(p pass) (reconcile.Result, error) {
		if age := time.Since(p.source.CreationTimestamp.Time); age < 5*time.Second {
			return reconcile.Result{RequeueAfter: 5*time.Second - age}, nil
		}
		_ = p.copy()
		return reconcile.Result{RequeueAfter: time.Minute}, nil
	})
	wantPass(t, judge(t, slow, "- fault: {when: {verb: create}, do: error}", applyA, copiedA))
}

func TestAFaultOnWatchesDoesNotOutlastAWaitAfterAnUnsettledStep(t *testing.T) {
	for _, action := range []string{"stale", "drop-watch"} {
		wantPass(t, judge(t, copier(copyOnly), "- fault: {when: {kind: cm}, do: "+action+"}", "- {settle: false, apply: "+source("a", "{k: one}")+"}", copiedA))
	}
}
