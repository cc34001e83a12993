package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

func wantClock(t *testing.T, result verdict.Result, clock history.Clock, culprit string) {
	t.Helper()
	if wantPass(t, result); result.Clock != clock || !strings.Contains(strings.Join(result.Notes, "\n"), culprit) {
		t.Fatalf("want the clock %q and a note that names %q, got %s", clock, culprit, describe(result))
	}
}

func TestReportingAnErrorDoesNotPutAWorkerToSleep(t *testing.T) {
	result := judge(t, copier(func(p pass) error {
		utilruntime.HandleError(errors.New("just so you know"))
		return p.copy()
	}), applyA, copiedA)
	wantClock(t, result, history.Virtual, "")
	if count(result.History, func(e history.Entry) bool { return e.Log != nil && strings.Contains(e.Log.Text, "just so you know") }) == 0 {
		t.Fatal("the error is not in the run's log")
	}
}

// twoAtOnce puts two workers to work at the same instant.
var twoAtOnce = []string{"given: [" + source("a", "{k: one}") + ", " + source("b", "{k: one}") + "]", copiedA}

// beside runs extra at each start of a controller, and hands its result to each reconcile.
func beside[T any](extra func(context.Context) T, each func(T, pass) error) inprocess.Controller {
	return starting(func(ctx context.Context, env inprocess.Env) error {
		state := extra(ctx)
		return copier(func(p pass) error { return each(state, p) }).Start(ctx, env)
	})
}

func lockedCopy(lock *sync.Mutex, p pass) error {
	// A cached read may wait for the clock, so it comes before the lock.
	_ = p.Get(p, client.ObjectKeyFromObject(p.source), &corev1.Secret{})
	lock.Lock()
	defer lock.Unlock()
	return p.copy()
}

func TestALockAcrossARequestFallsBackToServingAtOnce(t *testing.T) {
	locking := beside(func(context.Context) *sync.Mutex { return &sync.Mutex{} }, lockedCopy)
	wantClock(t, judge(t, locking, twoAtOnce...), history.Unscheduled, "lockedCopy [sync.Mutex.Lock]")
}

func TestAPackageLevelLockAsksForAFreshProcess(t *testing.T) {
	var lock sync.Mutex
	result := judge(t, beside(func(context.Context) *sync.Mutex { return &lock }, lockedCopy), append(twoAtOnce[:1:1], "- expect: {object: secret/a, within: 1s}")...)
	if result.Verdict != verdict.Error || result.RetryOn != history.Unscheduled || !result.Tainted {
		t.Fatalf("want no verdict and a retry, got retry on %q and %s", result.RetryOn, describe(result))
	}
}

func waitForEver() { <-wait.NeverStop }

func TestAChannelFromOutsideFallsBackToTheRealClock(t *testing.T) {
	waiting := beside(func(context.Context) bool { go waitForEver(); return true }, func(_ bool, p pass) error { return p.copy() })
	wantClock(t, judge(t, waiting, applyA, copiedA), history.Real, "waitForEver [chan receive]")
}

func accept(listener net.Listener) { _, _ = listener.Accept() }

func TestARealListenerFallsBackToTheRealClock(t *testing.T) {
	listening := beside(func(ctx context.Context) error {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			context.AfterFunc(ctx, func() { _ = listener.Close() })
			go accept(listener)
		}
		return err
	}, func(err error, p pass) error { return errors.Join(err, p.copy()) })
	wantClock(t, judge(t, listening, applyA, copiedA), history.Real, "accept [IO wait]")
}

func TestDiscoveryAndLockedCallsAreNeverHeld(t *testing.T) {
	wantClock(t, judge(t, starting(func(ctx context.Context, env inprocess.Env) error {
		clients := kubernetes.NewForConfigOrDie(env.Config)
		var lock sync.Mutex
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() {
				lock.Lock()
				defer lock.Unlock()
				_, _ = clients.Discovery().ServerGroups()
				_, _ = clients.CoreV1().Secrets("").List(kube.WithLockHeld(ctx), metav1.ListOptions{})
			})
		}
		group.Wait()
		<-ctx.Done()
		return nil
	}), applyA, "- expect: cm/a"), history.Virtual, "")
}

func TestLeakedGoroutinesAreAWarning(t *testing.T) {
	leaking := beside(func(context.Context) record.EventBroadcaster { return record.NewBroadcaster() },
		func(_ record.EventBroadcaster, p pass) error { return p.copy() })
	result := judge(t, leaking, applyA, copiedA)
	if wantFinding(t, result, verdict.Pass, scenario.CheckAlive, "Broadcaster"); !result.Tainted {
		t.Fatal("the process is not marked as tainted")
	}
}

func TestAPanicThatKillsTheProcessNamesItsScenario(t *testing.T) {
	const inChild = "REHEARSE_TEST_DIE"
	if os.Getenv(inChild) != "" {
		judge(t, copier(func(pass) error { go panic("in a goroutine of its own"); return nil }), applyA, copiedA)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inChild+"=1")
	if output, err := child.CombinedOutput(); err == nil || !strings.Contains(string(output), `"scenario": "a story"`) {
		t.Fatalf("error %v, output:\n%s", err, output)
	}
}

func TestWhatIsDueAsAWaitEndsRunsFirst(t *testing.T) {
	judge := engineOf(t, starting(func(ctx context.Context, env inprocess.Env) error {
		factory := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(env.Config), 0)
		factory.Core().V1().Secrets().Informer()
		factory.Start(ctx.Done())
		defer factory.Shutdown()
		// The start settles at one second, so the tenth call falls on the last instant of the wait.
		time.Sleep(time.Second)
		for ticker := time.NewTicker(time.Minute); ; {
			select {
			case <-ticker.C:
				_ = pass{Context: ctx, env: env, source: &corev1.ConfigMap{}}.post("/poll")
			case <-ctx.Done():
				return nil
			}
		}
	}))
	told := story(t, "copier", "- {wait: 10m, settle: false}", "- expectCalls: {mock: billing, count: 10, within: 0s}")
	for seed := range int64(30) {
		wantPass(t, judge.Judge(t.Context(), verdict.Job{Scenario: told, Seed: seed, SkipProbes: true}))
	}
}

func TestFaultsReplayWhateverOrderObjectsAreFoundIn(t *testing.T) {
	var given []string
	for i := range 10 {
		given = append(given, source(fmt.Sprint("m", i), "{k: one}"))
	}
	judge := engineOf(t, copier(func(p pass) error { _ = p.copy(); return nil }))
	told := story(t, "copier", "given: ["+strings.Join(given, ", ")+"]",
		"- fault: {when: {verb: create, kind: Secret, name: m7}, do: error}", "- expect: {kind: Secret, count: 9}", "- expectGone: secret/m7")
	for range 20 {
		wantPass(t, judge.Judge(t.Context(), verdict.Job{Scenario: told, SkipProbes: true}))
	}
}

// trace is a history without its log lines, which goroutines write in any order.
func trace(t *testing.T, h *history.History) string {
	t.Helper()
	var lines strings.Builder
	for _, entry := range h.Entries {
		if entry.Log == nil {
			if err := json.NewEncoder(&lines).Encode(entry); err != nil {
				t.Fatal(err)
			}
		}
	}
	return lines.String()
}

func TestTimersDoNotCostRealTime(t *testing.T) {
	result := judge(t, requeueing(func(p pass) (reconcile.Result, error) {
		return reconcile.Result{RequeueAfter: time.Hour}, p.post("/poll")
	}), applyA, "- wait: 24h", "- expectCalls: {mock: billing, route: poll}")
	wantPass(t, result)
	if polls := count(result.History, func(e history.Entry) bool { return e.Call != nil }); polls < 24 {
		t.Fatalf("%d polls in a day, want one an hour", polls)
	}
}
