package engine_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

// listThenWatch is a controller with no library: it logs each ConfigMap that it is told of.
func listThenWatch(configure func(*rest.Config)) inprocess.Controller {
	return starting(func(ctx context.Context, env inprocess.Env) error {
		configure(env.Config)
		maps := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ConfigMaps(env.Namespace)
		list, err := maps.List(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return err
		}
		for _, item := range list.Items {
			env.Logger.Info("listed " + item.Name + "=" + item.Data["k"])
		}
		events, err := maps.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		if err != nil {
			return err
		}
		defer events.Stop()
		for event := range events.ResultChan() {
			if item, isMap := event.Object.(*corev1.ConfigMap); isMap && event.Type != watch.Bookmark {
				env.Logger.Info(strings.ToLower(string(event.Type)) + " " + item.Name + "=" + item.Data["k"])
			}
		}
		return nil
	})
}

func logged(h *history.History, step int) string {
	var lines []string
	for _, entry := range h.Entries {
		if entry.Log != nil && entry.Step == step {
			lines = append(lines, entry.Log.Text)
		}
	}
	return strings.Join(lines, ", ")
}

func TestRewindShowsThePastAndThenCatchesUp(t *testing.T) {
	result := judge(t, listThenWatch(func(*rest.Config) {}),
		"given: ["+source("a", "{k: one}")+", "+source("b", "{k: one}")+"]",
		changeA, "- delete: cm/b", "- apply: "+source("b", "{k: new}"), "- fault: {when: {kind: cm, nth: 3}, do: rewind}", "- expect: cm/b")
	wantPass(t, result)
	if got, want := logged(result.History, 3), "listed a=one, listed b=one, deleted b=one, modified a=two, added b=new"; got != want {
		t.Fatalf("the controller saw: %s\nwant: %s", got, want)
	}
}

func TestARewindThatCannotFireSaysWhy(t *testing.T) {
	fresh := starting(func(ctx context.Context, env inprocess.Env) error {
		_, err := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ConfigMaps(env.Namespace).List(ctx, metav1.ListOptions{})
		<-ctx.Done()
		return err
	})
	result := judge(t, fresh, applyA, "- fault: {when: {kind: cm}, do: rewind}", "- expect: cm/a")
	wantFinding(t, result, verdict.Fail, scenario.CheckExpect, "lists with no resourceVersion")
}

func TestOnlyAThrottleWithRetryAfterIsRetriedByTheClient(t *testing.T) {
	for field, want := range map[string]string{"": "refused by an injected fault", ", retryAfter: 2s": "<nil> after 2s"} {
		once := starting(func(ctx context.Context, env inprocess.Env) error {
			began := time.Now()
			_, err := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ConfigMaps(env.Namespace).List(ctx, metav1.ListOptions{})
			env.Logger.Info(fmt.Sprint(err, " after ", time.Since(began)))
			<-ctx.Done()
			return nil
		})
		wantPass(t, judge(t, once, "- fault: {when: {verb: list}, do: error, code: 429"+field+"}", "- expectLog: {message: '"+want+"'}"))
	}
}

func TestStaleWakesOnTheOldViewFirst(t *testing.T) {
	result := judge(t, listThenWatch(func(*rest.Config) {}), "given: ["+source("a", "{k: one}")+"]", "- fault: {when: {kind: cm}, do: stale}", changeA, "- expect: cm/a")
	wantPass(t, result)
	if got, want := logged(result.History, 1), "modified a=one, modified a=two, modified a=two"; got != want {
		t.Fatalf("the controller saw: %s\nwant: %s", got, want)
	}
}

type protobufOnly struct{ next http.RoundTripper }

func (p protobufOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	request.Header.Set("Accept", runtime.ContentTypeProtobuf)
	response, err := p.next.RoundTrip(request)
	if err == nil && !strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		body, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("the reply is not protobuf: %s", body)
	}
	return response, err
}

func TestAClientThatTakesOnlyProtobufGetsIt(t *testing.T) {
	result := judge(t, listThenWatch(func(config *rest.Config) { config.Transport = protobufOnly{config.Transport} }),
		"given: ["+source("a", "{k: one}")+"]", changeA, "- expect: cm/a")
	wantPass(t, result)
	if got := logged(result.History, history.BeforeSteps) + "; " + logged(result.History, 0); got != "listed a=one; modified a=two" {
		t.Fatalf("the controller saw: %s", got)
	}
}

func TestAChildRemadeForATerminatingOwnerIsFoundOnBothClocks(t *testing.T) {
	heedless := managing(neverRequeued(copyOnly))
	for _, clock := range []history.Clock{history.Virtual, history.Real} {
		told := story(t, "copier", applyA, "- delete: {object: cm/a, cascade: foreground}", "- expectGone: secret/a")
		result := engineOf(t, heedless).Judge(t.Context(), verdict.Job{Scenario: told, Clock: clock})
		wantFinding(t, result, verdict.Fail, scenario.CheckOwnership, "secret/a")
	}
}
