package engine_test

import (
	"context"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

func TestEachExpectationFails(t *testing.T) {
	judge := engineOf(t, copier(billOnce))
	for step, says := range map[string]string{
		"- expect: secret/aa":                                               `secret/aa does not exist; did you mean "a"?`,
		"- expect: {object: cm/a, match: {data: {k: one}}}":                 "configmap/a does not match",
		"- expect: {object: cm/a, match: {data: null}}":                     "configmap/a does not match",
		"- expect: {object: secret/a, ownedBy: none}":                       "should have no owner",
		"- expect: {object: secret/a, ownedBy: cm/b}":                       "controlled by configmap/a, not by configmap/b",
		"- expect: {object: cm/a, ownedBy: cm/b}":                           "has no controlling owner",
		"- expect: {object: cm/a, cel: \"self.data.k == 'one'\"}":           "does not satisfy",
		"- expect: {object: cm/a, cel: \"self.data.later == 'one'\"}":       "does not satisfy",
		"- expect: {object: secret/a, unchanged: true}":                     "secret/a has changed",
		"- expect: {kind: Secret, count: 3}":                                "the number of secrets is 2, not 3",
		"- expect: {kind: Secret, labels: {app: none}, ownedBy: none}":      "found no secrets with app=none",
		"- expect: {kind: Secret, count: 2, match: {stringData: {k: two}}}": "secret/b does not match",
		"- expectGone: secret/a":                                            "secret/a still exists",
		"- expectEvent: {object: cm/a, reason: Copied}":                     "found no Copied events about configmap/a",
		"- expectCalls: {mock: billing, route: open, count: 1}":             "is 2, not 1",
		"- expectCalls: {mock: billing, route: open, match: {name: c}}":     "the nearest miss differs",
		"- capture: {as: X, object: cm/a, path: data.later}":                "has no data.later",
		"- delete: cm/c": "configmap/c does not exist",
		"- patch: {object: cm/a, merge: {data: {'a b': x}}}":                                "the server rejected",
		"- {patch: {object: cm/a, merge: {data: {k: x}}}, rejected: Invalid}":               "should have rejected",
		"- {patch: {object: cm/a, merge: {data: {'a b': x}}}, rejected: Forbidden}":         "as Invalid, not as Forbidden",
		"- {patch: {object: cm/a, merge: {data: {'a b': x}}}, rejected: {message: teapot}}": `lacks "teapot"`,
	} {
		t.Run(step, func(t *testing.T) {
			told := story(t, "copier", applyA, applyB, changeA, step)
			finding := wantFinding(t, judge.Judge(t.Context(), verdict.Job{Scenario: told}), verdict.Fail, scenario.CheckExpect, says)
			if finding.At != told.Steps[3].At {
				t.Errorf("the finding is at %v, want %v", finding.At, told.Steps[3].At)
			}
		})
	}
}

func TestMistakesThatShowOnlyWhenRunAreBadInput(t *testing.T) {
	for step, says := range map[string]string{
		"- expectGone: secrit/a":                          `did you mean "secret"?`,
		"- expect: {object: cm/a, match: {date: {k: v}}}": `"data"`,
		"- expectCalls: {mock: biling}":                   `did you mean "billing"?`,
		"- expectCalls: {mock: billing, route: opn}":      `did you mean "open"?`,
		"- expectMail: {count: 0}":                        "needs a mock of type mailgun",
	} {
		result := judge(t, copier(copyOnly), applyA, step)
		if !result.BadInput || !strings.Contains(result.Reason, says) || !strings.HasPrefix(result.Reason, "story.yaml:7:") {
			t.Errorf("%s: want bad input on line 7 that says %s, got %s", step, says, describe(result))
		}
	}
}

func TestAnAbsenceInAnUnknownNamespaceIsNoted(t *testing.T) {
	const (
		makeProd = "- apply: {apiVersion: v1, kind: Namespace, metadata: {name: prod}}"
		noted    = `story.yaml:8:3: there has been no namespace "prodd", so nothing could be in it; did you mean "prod"?`
	)
	for step, want := range map[string]string{
		"- expectGone: {object: secret/a, namespace: prodd}":       noted,
		"- expect: {kind: Secret, namespace: prodd, count: 0}":     noted,
		"- expectGone: {object: secret/a, namespace: prod}":        "",
		"- expectGone: {object: secret/a, namespace: kube-system}": "",
		"- expectGone: namespace/prodd":                            "",
	} {
		result := judge(t, copier(copyOnly), makeProd, "- delete: namespace/prod", step)
		if wantPass(t, result); strings.Join(result.Notes, "\n") != want {
			t.Errorf("%s: got the notes %q, want %q", step, result.Notes, want)
		}
	}
}

// late copies a ConfigMap from when it is a minute old until it is two.
var late = requeueing(func(p pass) (reconcile.Result, error) {
	age := time.Since(p.source.CreationTimestamp.Time)
	if age < time.Minute {
		return reconcile.Result{RequeueAfter: time.Minute - age}, nil
	}
	if age < 2*time.Minute {
		return reconcile.Result{RequeueAfter: 2*time.Minute - age}, p.copy()
	}
	return reconcile.Result{}, p.copy(func(s *corev1.Secret) { s.Data = nil })
})

func TestWithinAndHolds(t *testing.T) {
	const copied = "- expect: {object: secret/a, match: {stringData: {k: one}}, "
	wantFinding(t, judge(t, late, applyA, copiedA), verdict.Fail, scenario.CheckExpect, "waited 10s")
	wantPass(t, judge(t, late, applyA, copied+"within: 61s, holds: 50s}"))
	wantFinding(t, judge(t, late, applyA, copied+"within: 61s, holds: 70s}"), verdict.Fail, scenario.CheckExpect, "it held for 59s of 1m10s")
}

func TestAPassingMomentDoesNotMeetAnExpectation(t *testing.T) {
	twice := requeueing(func(p pass) (reconcile.Result, error) {
		if age := time.Since(p.source.CreationTimestamp.Time); age < 5*time.Second {
			return reconcile.Result{RequeueAfter: 5*time.Second - age}, nil
		}
		_ = p.post("/accounts")
		return reconcile.Result{}, p.post("/accounts")
	})
	wantFinding(t, judge(t, twice, applyA, billedOnce), verdict.Fail, scenario.CheckExpect, "is 2, not 1")
}

func TestApplyRemovesOnlyWhatItLeftOut(t *testing.T) {
	wantPass(t, judge(t, copier(copyOnly),
		"- apply: "+source("a", "{k: one, old: x}"),
		"- patch: {object: cm/a, merge: {data: {theirs: z}}}",
		applyA,
		"- expect: {object: cm/a, match: {data: {k: one, old: null, theirs: z}}}"))
}

func TestApplyWritesStatusAndOwner(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: LoadBalancer, ports: [{port: 80}]}"
	wantPass(t, judge(t, copier(copyOnly), applyA,
		"- {apply: "+service+", status: {loadBalancer: {ingress: [{hostname: a.example}]}}}, ownedBy: cm/a}",
		"- expect: {object: svc/s, ownedBy: cm/a, match: {metadata: {ownerReferences: [{uid: '${uid:cm/a}'}]}, status: {loadBalancer: {ingress: [{hostname: a.example}]}}}}",
		"- {apply: "+service+"}, ownedBy: cm/a}",
		"- expect: {object: svc/s, match: {status: {loadBalancer: {ingress: null}}}}"))
}

func TestRestoreGivesNewUIDsAndRunsNoFinalizer(t *testing.T) {
	wantPass(t, judge(t, copier(copyOnly),
		"- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [example.com/hold]}, data: {k: one}}",
		"- capture: {as: OLD, object: secret/a, path: metadata.uid}",
		"- restore: {}",
		"- expect: {object: secret/a, ownedBy: cm/a, unchanged: true, cel: \"self.metadata.uid != '${OLD}'\"}",
		"- expect: {object: cm/a, match: {metadata: {finalizers: [example.com/hold], deletionTimestamp: null}}}"))
}

func TestAStoppedControllerDoesNothing(t *testing.T) {
	wantPass(t, judge(t, copier(copyOnly), "- stop: {}", applyA, "- expectGone: {object: secret/a, holds: 1m}", "- start: {}", copiedA))
}

func TestStepsThatDoNotSettleRace(t *testing.T) {
	result := judge(t, copier(copyOnly), "- {apply: "+source("a", "{k: one}")+", settle: false}", changeA, recopiedA)
	wantPass(t, result)
	if writes := count(result.History, func(e history.Entry) bool { return e.Request != nil && e.Request.IsWrite() && e.Step == 0 }); writes != 0 {
		t.Fatalf("the controller wrote %d times before the second step", writes)
	}
}

func TestEventsOfOneInstantAreAllKept(t *testing.T) {
	wantPass(t, judge(t, starting(func(ctx context.Context, env inprocess.Env) error {
		core := kubernetes.NewForConfigOrDie(env.Config).CoreV1()
		maps, err := core.ConfigMaps(env.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil || len(maps.Items) == 0 {
			return err
		}
		broadcaster := record.NewBroadcaster(record.WithContext(ctx))
		broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})
		for _, reason := range []string{"First", "Second", "Second"} {
			broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{}).Event(&maps.Items[0], corev1.EventTypeNormal, reason, "seen")
		}
		<-ctx.Done()
		return nil
	}), "given: ["+source("a", "{k: one}")+"]",
		"- expectEvent: {object: cm/a, reason: First, count: 1}", "- expectEvent: {object: cm/a, reason: Second, count: 2}"))
}

func TestSkipsGiveTheirReason(t *testing.T) {
	judge := engineOf(t, copier(copyOnly))
	result := judge.Judge(t.Context(), verdict.Job{Scenario: story(t, "copier", "backends: [kind]", applyA, copiedA)})
	if result.Verdict != verdict.Skip || result.Reason != "it runs only on kind" {
		t.Errorf("got %s", describe(result))
	}
	result = judge.Judge(t.Context(), verdict.Job{Scenario: story(t, "copier", applyA, "- wait: 2h", copiedA), Clock: history.Real, Retry: true})
	if result.Verdict != verdict.Error || !strings.Contains(result.Reason, "2h0m0s, which needs the virtual clock") {
		t.Errorf("a scenario that lost its virtual clock must have no verdict, got %s", describe(result))
	}
}

func TestACancelledRunHasNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	judge := engineOf(t, copier(func(pass) error { cancel(); return nil }))
	if result := judge.Judge(ctx, verdict.Job{Scenario: story(t, "copier", applyA, copiedA)}); result.Verdict != verdict.Error {
		t.Fatalf("got %s", describe(result))
	}
}
