package engine_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

// wantSettlesWarning requires a pass with one warning of settles that holds text, or for "" with none.
func wantSettlesWarning(t *testing.T, result verdict.Result, text string) {
	t.Helper()
	wantPass(t, result)
	found := slices.DeleteFunc(slices.Clone(result.Findings), func(f verdict.Finding) bool { return f.Check != scenario.CheckSettles })
	if len(found) != min(len(text), 1) || text != "" && !strings.Contains(found[0].Message, text) {
		t.Errorf("want the warning %q, got %s", text, describe(result))
	}
}

// polling asks for one ConfigMap with a pause, for some time after its start.
func polling(pause, length time.Duration) inprocess.Controller {
	return starting(func(ctx context.Context, env inprocess.Env) error {
		configs := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ConfigMaps(env.Namespace)
		_, _ = configs.List(ctx, metav1.ListOptions{})
		for began := time.Now(); ctx.Err() == nil && time.Since(began) < length; time.Sleep(pause) {
			_, _ = configs.Get(ctx, "a", metav1.GetOptions{})
		}
		<-ctx.Done()
		return nil
	})
}

func TestHotLoops(t *testing.T) {
	every := func(pause time.Duration, each func(pass) error) inprocess.Controller {
		return requeueing(func(p pass) (reconcile.Result, error) { return reconcile.Result{RequeueAfter: pause}, each(p) })
	}
	untilChanged := requeueing(func(p pass) (reconcile.Result, error) {
		if p.source.Data["k"] == "one" {
			return reconcile.Result{RequeueAfter: 50 * time.Millisecond}, nil
		}
		return reconcile.Result{}, nil
	})
	poll := func(p pass) error { return p.post("/poll") }
	for name, c := range map[string]struct {
		controller inprocess.Controller
		lines      []string
		want       string
	}{
		"with no request":        {every(100*time.Millisecond, copyOnly), []string{applyA}, "wakes 10 times a second"},
		"in one step only":       {untilChanged, []string{applyA, changeA}, "wakes 20 times a second"},
		"with calls":             {every(200*time.Millisecond, poll), []string{applyA}, "calls route poll of mock billing 5 times a second"},
		"with requests":          {polling(200*time.Millisecond, time.Hour), []string{applyA}, "asks to get configmap/a 5 times a second"},
		"with no pause":          {polling(0, time.Hour), []string{applyA}, "asks to get configmap/a again and again, with no pause"},
		"with nothing to do":     {polling(100*time.Millisecond, time.Hour), []string{"- wait: 1s"}, "10 times a second"},
		"a poll at start-up":     {polling(100*time.Millisecond, 30*time.Second), []string{applyA}, ""},
		"a requeue every second": {every(time.Second, poll), []string{applyA, applyB}, ""},
		"waived":                 {every(100*time.Millisecond, copyOnly), []string{"allow: [{check: settles, because: it must}]", applyA}, ""},
	} {
		t.Run(name, func(t *testing.T) { wantSettlesWarning(t, judge(t, c.controller, c.lines...), c.want) })
	}
	t.Run("on the real clock", func(t *testing.T) {
		job := verdict.Job{Scenario: story(t, "copier", applyA), Clock: history.Real}
		wantSettlesWarning(t, engineOf(t, polling(2*time.Millisecond, time.Hour)).Judge(t.Context(), job), "asks to get configmap/a")
	})
}

func TestWritesThatAreRefusedForGood(t *testing.T) {
	// The server refuses the copy for as long as the source says "one".
	write := func(p pass) error {
		return p.copy(func(secret *corev1.Secret) {
			secret.Labels = map[string]string{"k": strings.ReplaceAll(p.source.Data["k"], "one", "not valid")}
		})
	}
	retrying := func(pause time.Duration) inprocess.Controller {
		return requeueing(func(p pass) (reconcile.Result, error) {
			if write(p) != nil {
				return reconcile.Result{RequeueAfter: pause}, nil
			}
			return reconcile.Result{}, nil
		})
	}
	const never = "tried again and again to create secret/a, and never succeeded"
	for name, c := range map[string]struct {
		controller inprocess.Controller
		lines      []string
		want       string
	}{
		"to the end":          {copier(write), []string{applyA}, "still failing to create secret/a"},
		"until a delete":      {copier(write), []string{applyA, "- delete: cm/a"}, never},
		"before a later step": {copier(write), []string{applyA, "- wait: 1m", "- apply: " + source("b", "{k: two}")}, never},
		"with a slow retry":   {retrying(10 * time.Minute), []string{applyA, "- delete: cm/a"}, never},
		"until it succeeds":   {copier(write), []string{applyA, changeA}, ""},
		"with no retry":       {retrying(0), []string{applyA, applyB, "- delete: cm/a"}, ""},
	} {
		t.Run(name, func(t *testing.T) { wantSettlesWarning(t, judge(t, c.controller, c.lines...), c.want) })
	}
}
