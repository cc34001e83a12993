package engine_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

const givenPod = "given: [{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: x}]}, status: {phase: Running}}]"

// onceStarted is a controller that does one thing, and has a mock for the log of the container main.
func onceStarted(t *testing.T, do func(context.Context, inprocess.Env, *kubernetes.Clientset)) inprocess.Controller {
	controller := starting(func(ctx context.Context, env inprocess.Env) error {
		clients := kubernetes.NewForConfigOrDie(env.Config)
		_, err := clients.CoreV1().ConfigMaps(env.Namespace).List(ctx, metav1.ListOptions{})
		do(ctx, env, clients)
		<-ctx.Done()
		return err
	})
	var err error
	controller.Mocks["pods"], err = mock.Service{Hosts: []string{"*.${NAMESPACE}.svc"}, Routes: []mock.Route{
		{Name: "log", Logs: true, Replies: []scenario.Reply{{Stdout: "one\ntwo"}}}, {Name: "list", Command: "ls"}, {Name: "ping", Request: "/ping"},
	}}.Define()
	if err != nil {
		t.Fatal(err)
	}
	return controller
}

func TestAMockAnswersOnlyForAContainerThatExists(t *testing.T) {
	wantPass(t, judge(t, onceStarted(t, func(ctx context.Context, env inprocess.Env, clients *kubernetes.Clientset) {
		for _, target := range [][2]string{{"p", ""}, {"p", ""}, {"p", "side"}, {"q", ""}} {
			log, err := clients.CoreV1().Pods(env.Namespace).GetLogs(target[0], &corev1.PodLogOptions{Container: target[1], TailLines: new(int64(1))}).Do(ctx).Raw()
			env.Logger.Info(fmt.Sprintf("%s, %v", log, err))
		}
		if response, err := env.HTTPClient.Get("http://p.headless." + env.Namespace + ".svc:8080/ping"); err == nil {
			_ = response.Body.Close()
		}
	}), givenPod, "- fault: {when: {mock: pods, route: log}, do: error}",
		"- expectLog: {message: 'two, <nil>', count: 1}", "- expectLog: {message: container side is not valid}", "- expectLog: {message: NotFound, count: 1}",
		"- expectCalls: {mock: pods, route: log, count: 1, match: {pod: p, container: main}}", "- expectCalls: {mock: pods, route: ping, count: 1}"))
}

func TestAnExecThatCannotBeAnsweredSaysWhy(t *testing.T) {
	for command, want := range map[string]string{"ls": "name it with `go`", "df": `pods: {exec: {run: {command: "df", container: "main"`} {
		result := judge(t, onceStarted(t, func(ctx context.Context, env inprocess.Env, clients *kubernetes.Clientset) {
			address := clients.CoreV1().RESTClient().Post().Namespace(env.Namespace).Resource("pods").Name("p").SubResource("exec").Param("command", command).URL()
			if executor, err := remotecommand.NewSPDYExecutor(env.Config, http.MethodPost, address); err == nil {
				_ = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: io.Discard})
			}
		}), givenPod, "- expect: pod/p")
		wantFinding(t, result, verdict.Fail, scenario.CheckExpect, want)
	}
}
