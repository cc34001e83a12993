package tap

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/internal/base/upgrade"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// reachesPod reports whether the call is one that a mock may answer in a pod's place.
func (c *apiCall) reachesPod() bool {
	r := c.record
	return r.Key.Group == "" && r.Resource == "pods" && (r.Subresource == "exec" || r.Subresource == "log")
}

// callPod answers pods/exec and pods/log from a mock's route. The history gets the request, for the role's sake,
// and the mock's call.
func (c *Connection) callPod(call *apiCall) (*http.Response, error) {
	record := call.record
	asked := mock.PodCall{Namespace: record.Key.Namespace, Pod: record.Key.Name, Container: call.query.Get("container"), Logs: record.Subresource == "log"}
	if !asked.Logs {
		asked.Args = call.query["command"]
		c.excuseWebSocket(record)
	}
	intercepted := c.toServer(call)
	refuseWith := func(refusal *apierrors.StatusError) (*http.Response, error) {
		if !c.tap.config.HasNodes {
			intercepted.Send = func() (*http.Response, error) { return c.reject(call, refusal) }
		}
		return c.tap.config.Intercept(intercepted)
	}
	var pod corev1.Pod
	object := c.tap.read(call.http.Context(), call.resource, record.Key)
	if object == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) != nil {
		if slices.ContainsFunc(slices.Collect(maps.Values(c.pods)), func(m mock.Pods) bool { return m.HasPodRoutes(asked.Logs) }) {
			return refuseWith(apierrors.NewNotFound(call.groupResource(), asked.Pod))
		}
		record.Unmocked = &asked
		return c.tap.config.Intercept(intercepted)
	}
	if asked.Labels = pod.Labels; asked.Container == "" && len(pod.Spec.Containers) == 1 {
		asked.Container = pod.Spec.Containers[0].Name
	}
	name, route := c.podRoute(asked)
	if route == "" {
		record.Unmocked = &asked
		return refuseWith(notImplemented("no mock has a route for this request to pods/" + record.Subresource))
	}
	if refusal := unreachable(&pod, asked); refusal != nil {
		return refuseWith(refusal)
	}
	if !asked.Logs && !upgrade.Requested(call.http) {
		return refuseWith(notImplemented("pods/exec takes SPDY or a WebSocket, which a controller in Rehearse's own process cannot open; name it with `go` in the project file"))
	}

	record.Mocked = true
	made := history.Call{Mock: name, Route: route, Method: record.Subresource, URL: strings.TrimSpace(record.Key.String() + " " + asked.Command())}
	intercepted.Mock, intercepted.Route, intercepted.entry = name, route, history.Entry{Call: &made}
	intercepted.Send = func() (*http.Response, error) { return c.answerAsPod(call, asked, made) }
	refuse := intercepted.Refuse
	intercepted.Refuse = func(code int) (*http.Response, error) {
		response, err := refuse(code)
		if made.Code = code; err == nil {
			c.record(history.Entry{Call: &made})
		}
		return response, err
	}
	return c.tap.config.Intercept(intercepted)
}

func notImplemented(message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusNotImplemented, Reason: "NotImplemented", Message: message}}
}

func (c *Connection) podRoute(asked mock.PodCall) (name, route string) {
	best := -1
	for _, candidate := range slices.Sorted(maps.Keys(c.pods)) {
		if found, rank, matches := c.pods[candidate].PodRoute(asked); matches && rank > best {
			name, route, best = candidate, found, rank
		}
	}
	return name, route
}

// unreachable returns a cluster's refusal of a container that does not exist or does not run, or nil.
func unreachable(pod *corev1.Pod, asked mock.PodCall) *apierrors.StatusError {
	if asked.Container == "" {
		return apierrors.NewBadRequest("a container name must be specified for pod " + pod.Name)
	}
	if !slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), func(c corev1.Container) bool { return c.Name == asked.Container }) &&
		!slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool { return c.Name == asked.Container }) {
		return apierrors.NewBadRequest(fmt.Sprintf("container %s is not valid for pod %s", asked.Container, pod.Name))
	}
	running, started := pod.Status.Phase == corev1.PodRunning, pod.Status.Phase != corev1.PodPending
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if status.Name == asked.Container && status.State != (corev1.ContainerState{}) {
			running, started = status.State.Running != nil, status.State.Waiting == nil || status.LastTerminationState.Terminated != nil
		}
	}
	if running || asked.Logs && started {
		return nil
	}
	return apierrors.NewBadRequest(fmt.Sprintf("container %q in pod %q is not running", asked.Container, pod.Name))
}

// excuseWebSocket takes back the denial of a WebSocket exec, which is a get, when the client falls back to SPDY, which
// is a create. A role with only the latter works on a cluster.
func (c *Connection) excuseWebSocket(retry *history.Request) {
	if retry.Verb != "create" || c.allows == nil {
		return
	}
	c.tap.config.Recorder.With(func(h *history.History) {
		for i, entry := range slices.Backward(h.Entries) {
			if first := entry.Request; first != nil && entry.Controller == c.controller && first.Key == retry.Key && first.Subresource == "exec" {
				if first.Denied && first.Verb == "get" {
					excused := *first
					excused.Denied, h.Entries[i].Request = false, &excused
				}
				return
			}
		}
	})
}

func (c *Connection) answerAsPod(call *apiCall, asked mock.PodCall, made history.Call) (*http.Response, error) {
	leave, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer leave()
	output, err := c.pods[made.Mock].CallPod(asked)
	if err != nil {
		return nil, err
	}
	made.Receipt, made.ExitCode = output.Receipt, output.ExitCode
	if output.Break != scenario.BreakDrop {
		call.record.Code = http.StatusOK
	}
	if output.Break == "" {
		made.Code, made.ReplyDigest = http.StatusOK, fmt.Sprintf("%d %.8x", output.ExitCode, sha256.Sum256([]byte(output.Stdout+output.Stderr)))
	}
	c.record(history.Entry{Request: call.record})
	entry := c.record(history.Entry{Call: new(made)})
	switch {
	case output.Break == scenario.BreakDrop:
		return nil, ErrReset
	case asked.Logs:
		response := jsonResponse(call.http, http.StatusOK, nil)
		response.Header.Set("Content-Type", "text/plain")
		response.Body, response.ContentLength = io.NopCloser(strings.NewReader(lastLines(output.Stdout, call.query.Get("tailLines")))), -1
		return mock.Deliver(call.http, response, output.Break)
	case output.Break == scenario.BreakCut:
		output.Stdout = output.Stdout[:len(output.Stdout)/2]
	}
	// The controller waits while its streams open and its input is read, which on the real clock would look like rest.
	opened := func() {}
	if !c.tap.config.Clock.Virtual() {
		opened = sync.OnceFunc(c.tap.count(&c.tap.inFlight))
		context.AfterFunc(call.http.Context(), opened)
	}
	return upgrade.Exec(call.http, upgrade.Command{
		Stdout: output.Stdout, Stderr: output.Stderr, ExitCode: output.ExitCode,
		Hangs: output.Break == scenario.BreakHang, Cut: output.Break == scenario.BreakCut,
		OnInput: func(stdin string) {
			defer opened()
			if made.Receipt != nil && stdin != "" {
				made.Receipt = made.Receipt.WithInput(stdin)
				c.tap.config.Recorder.ReplaceCall(entry, &made)
			}
		},
	})
}

// lastLines returns the end of a log, or all of it if count is no number.
func lastLines(log, count string) string {
	wanted, err := strconv.Atoi(count)
	if err != nil || wanted < 0 {
		return log
	}
	lines := slices.Collect(strings.Lines(log))
	return strings.Join(lines[max(len(lines)-wanted, 0):], "")
}
