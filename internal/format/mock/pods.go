package mock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// PodCall is a controller's request to pods/exec or pods/log.
type PodCall struct {
	Namespace string            `json:"namespace"`
	Pod       string            `json:"pod"`
	Labels    map[string]string `json:"labels,omitempty"`
	Container string            `json:"container,omitempty"`
	// Logs says that it reads the log. Otherwise it runs Args.
	Logs bool     `json:"logs,omitempty"`
	Args []string `json:"args,omitempty"`
}

// Command returns the arguments as one line, which is what a route's Command matches.
func (c PodCall) Command() string { return strings.Join(c.Args, " ") }

// Output is a route's answer to a PodCall.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
	Break          scenario.Break
	// Receipt is nil unless the call was accepted.
	Receipt *Receipt
}

// Pods is a Mock that also stands in for the programs in pods.
type Pods interface {
	// PodRoute names the route that a call belongs to. Of two mocks' routes, the one with the higher rank wins.
	PodRoute(call PodCall) (name string, rank int, found bool)
	// HasPodRoutes reports whether any route is for logs, or else for exec.
	HasPodRoutes(logs bool) bool
	// CallPod answers a call that has a route.
	CallPod(call PodCall) (Output, error)
}

// WithInput returns the receipt of an exec with its standard input.
func (r Receipt) WithInput(stdin string) *Receipt {
	fields, _ := r.Body.(map[string]any)
	fields = maps.Clone(fields)
	fields["stdin"] = stdin
	r.Body = fields
	return &r
}

func (r Route) isForPods() bool { return r.Command != "" || r.Logs }

// podRank is higher for a route that spells out more of the command, and then of the pod.
func (r Route) podRank() int {
	return 64*(len(r.Command)-strings.Count(r.Command, "*")) + len(r.Labels) + min(len(r.Container), 1)
}

func (r Route) checkPodFields() error {
	switch {
	case !r.isForPods() && (r.Labels != nil || r.Container != ""):
		return errors.New("labels and container go with a command or with logs")
	case r.Command != "" && r.Logs, r.isForPods() && r.Request != "":
		return errors.New("a route has one of a request, a command and logs")
	case r.isForPods() && r.IdempotencyKey != "":
		return errors.New("idempotencyKey goes with a request")
	}
	_, err := labels.ValidatedSelectorFromSet(r.Labels)
	return err
}

// checkPodReply says why a route for pods cannot give a reply.
func (r Route) checkPodReply(reply scenario.Reply) error {
	switch {
	case reply.Status != 0 || reply.Headers != nil || reply.Body != "":
		return errors.New("a pod answers with stdout or json, not with status, headers or body; the fault `error` refuses the request itself")
	case r.Logs && (reply.Stderr != "" || reply.ExitCode != nil):
		return errors.New("a log has no stderr or exitCode")
	}
	_, err := renderOutput(reply, func(name string) (any, bool, error) {
		if strings.HasPrefix(name, "path.") || strings.HasPrefix(name, "query.") {
			return nil, false, fmt.Errorf("${%s} goes with a request; a pod's reply has ${pod.name} and ${pod.namespace}", name)
		}
		return podVariables(1, PodCall{})(name)
	})
	return err
}

func (m *declaredMock) findForPod(call PodCall) int {
	for i, r := range m.routes {
		if r.isForPods() && r.Logs == call.Logs && matchWildcards(r.Command, call.Command()) &&
			cmp.Or(r.Container, call.Container) == call.Container && labels.SelectorFromValidatedSet(r.Labels).Matches(labels.Set(call.Labels)) {
			return i
		}
	}
	return -1
}

func (m *declaredMock) HasPodRoutes(logs bool) bool {
	return slices.ContainsFunc(m.routes, func(r route) bool { return r.isForPods() && r.Logs == logs })
}

func (m *declaredMock) PodRoute(call PodCall) (name string, rank int, found bool) {
	if index := m.findForPod(call); index >= 0 {
		return m.routes[index].Name, m.routes[index].pattern.rank, true
	}
	return "", 0, false
}

func (m *declaredMock) CallPod(call PodCall) (Output, error) {
	index := m.findForPod(call)
	if index < 0 {
		return Output{}, errors.New("no route takes this call")
	}
	route, state := m.routes[index], &m.states[index]
	m.mutex.Lock()
	defer m.mutex.Unlock()
	turn := state.next(route, false)
	reply := turn.reply
	if !reply.Fails() {
		if reply.Stdout == "" && reply.JSON == nil {
			reply.Stdout, reply.JSON = turn.ordinary.Stdout, turn.ordinary.JSON
		}
		reply.Stderr = cmp.Or(reply.Stderr, turn.ordinary.Stderr)
	}
	output, err := renderOutput(reply, podVariables(turn.number, call))
	if err == nil && reply.Accepts() {
		state.accepted++
		output.Receipt = &Receipt{Effect: route.Effect, Body: call.fields()}
	}
	return output, err
}

// fields are what expectCalls matches.
func (c PodCall) fields() map[string]any {
	fields := map[string]any{"namespace": c.Namespace, "pod": c.Pod, "container": c.Container}
	if !c.Logs {
		args := make([]any, len(c.Args))
		for i, arg := range c.Args {
			args[i] = arg
		}
		fields["command"], fields["args"] = c.Command(), args
	}
	return fields
}

func renderOutput(reply scenario.Reply, lookup vars.Lookup) (Output, error) {
	stdout, err := render(scenario.Reply{JSON: reply.JSON, Body: reply.Stdout}, lookup)
	stderr, stderrErr := vars.Known(reply.Stderr, lookup)
	output := Output{Stdout: string(stdout.body), Stderr: stderr, Break: reply.Break}
	if reply.ExitCode != nil {
		output.ExitCode = *reply.ExitCode
	}
	return output, errors.Join(err, stderrErr)
}

func podVariables(number int, call PodCall) vars.Lookup {
	return func(name string) (any, bool, error) {
		if scenario.IsTimeVariable(name) {
			return timeVariable(name)
		}
		value, known := map[string]string{"CALL": strconv.Itoa(number), "pod.name": call.Pod, "pod.namespace": call.Namespace}[name]
		return value, known, nil
	}
}
