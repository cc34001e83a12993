package inprocess

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

type launcher struct {
	start func(context.Context, Env) error
}

func (launcher) InProcess() bool               { return true }
func (launcher) Prepare(context.Context) error { return nil }

func (l launcher) Launch(ctx context.Context, wiring operator.Wiring) (operator.Instance, error) {
	running := &instance{wiring: wiring, done: make(chan struct{}), guard: &cacheGuard{}}
	running.webhooks = newWebhookServer(running.done)
	env := Env{
		// The client's own rate limit is off, as it is in controller-runtime.
		Config:     &rest.Config{Host: "http://" + kube.Host, Transport: wiring.API, WrapTransport: catchExec(wiring.API), QPS: -1},
		HTTPClient: &http.Client{Transport: mockRouter{wiring}},
		Logger:     logr.New(&sink{instance: running}),
		Namespace:  wiring.Namespace,
		variables:  map[string]string{},
		instance:   running,
	}
	if err := env.expand(wiring); err != nil {
		return nil, err
	}
	ctx, running.cancel = context.WithCancel(logr.NewContext(ctx, env.Logger))
	liveInstances.add(running)
	go running.run(func() error { return l.start(ctx, env) })
	return running, nil
}

// expand fills in the variables and arguments.
func (e *Env) expand(wiring operator.Wiring) (err error) {
	lookup := func(variable string) (any, bool, error) {
		for name := range wiring.Mocks {
			if variable == "mocks."+name+".url" {
				return mock.URL(name), true, nil
			}
		}
		return vars.Env(variable)
	}
	for name, value := range wiring.Env {
		if e.variables[name], err = vars.Text(value, lookup); err != nil {
			return fmt.Errorf("env %s: %w", name, err)
		}
	}
	e.Args = make([]string, len(wiring.Args))
	for i, arg := range wiring.Args {
		if e.Args[i], err = vars.Text(arg, lookup); err != nil {
			return fmt.Errorf("args: %w", err)
		}
	}
	return nil
}

// instance is one run of a controller's Start function.
type instance struct {
	wiring     operator.Wiring
	cancel     context.CancelFunc
	killed     atomic.Bool
	done       chan struct{}
	err        error
	guard      *cacheGuard
	webhooks   *webhookServer
	reconciles reconcileCounter
	// bubble identifies the virtual clock that it runs on, for code that logs with no context.
	bubble string
}

func (i *instance) run(start func() error) {
	defer close(i.done)
	defer func() {
		if value := recover(); value != nil {
			i.panicked(value)
			i.err = fmt.Errorf("panic: %v", value)
		}
		for _, mark := range i.guard.mutations() {
			i.wiring.Mark(mark)
		}
	}()
	i.err = errors.New("its Start function returned before its context ended")
	if err := start(); err != nil {
		i.err = err
	}
}

// panicked is called on the panicking goroutine. What a killed controller does no longer counts.
func (i *instance) panicked(value any) {
	if !i.killed.Load() {
		i.wiring.Mark(history.Mark{Kind: history.Panicked, Text: fmt.Sprintf("panic: %v\n%s", value, stackBelowPanic())})
	}
}

func stackBelowPanic() string {
	lines := strings.Split(strings.TrimSpace(string(debug.Stack())), "\n")
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, "panic(") && i+2 < len(lines) {
			return strings.Join(lines[i+2:], "\n")
		}
	}
	return strings.Join(lines, "\n")
}

func (i *instance) Kill() {
	i.killed.Store(true)
	i.cancel()
	liveInstances.remove(i)
}

func (i *instance) Done() <-chan struct{}  { return i.done }
func (i *instance) Err() error             { return i.err }
func (i *instance) Webhooks() http.Handler { return i.webhooks }

// Busy cannot tell the controller's goroutines from others, so any but the caller counts.
func (i *instance) Busy() bool { return bubble.OthersAtWork() }

// mockRouter sends each request to the mock that answers for its host.
type mockRouter struct{ wiring operator.Wiring }

func (r mockRouter) RoundTrip(request *http.Request) (*http.Response, error) {
	if name, found := r.wiring.MockFor(request.URL.Host); found {
		return r.wiring.Mocks[name].Transport.RoundTrip(request)
	}
	return r.wiring.Stray.RoundTrip(request)
}
