package webhook

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// idleTimeout is how long an idle standby process waits for another conversion.
const idleTimeout = 300 * time.Millisecond

// standby converts objects while the controller is down, as during given and restore. Conversion
// cannot be bypassed without corrupting objects, so it starts a copy of the controller that can
// neither watch nor write.
type standby struct {
	op    *operator.Operator
	world backend.World

	mu   sync.Mutex
	idle []*replica
}

type replica struct {
	operator.Instance
	stop   context.CancelFunc
	expiry *time.Timer
}

func (r *replica) end() {
	r.stop()
	r.Kill()
}

func (s *standby) serve(w http.ResponseWriter, request *http.Request) {
	running, err := s.take(request.Context())
	if err != nil {
		http.Error(w, "starting the controller for a conversion: "+err.Error(), http.StatusBadGateway)
		return
	}
	running.Webhooks().ServeHTTP(w, request)
	if s.op.Launcher.InProcess() {
		running.end() // it starts quickly, and its goroutines must not outlive the run
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	running.expiry = time.AfterFunc(idleTimeout, running.end)
	s.idle = append(s.idle, running)
}

func (s *standby) reuse() *replica {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.idle) > 0 {
		first := s.idle[0]
		s.idle = s.idle[1:]
		if first.expiry.Stop() {
			return first
		}
	}
	return nil
}

func (s *standby) take(ctx context.Context) (*replica, error) {
	if running := s.reuse(); running != nil {
		return running, nil
	}
	serving, stop := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, stop)()
	expand := strings.NewReplacer("$${", "$${", "${NAMESPACE}", s.world.Namespace()).Replace
	wiring := operator.Wiring{
		API:   &startupOnly{serving: serving, server: s.world.Transport(), converted: s.op.Converted()},
		Stray: &startupOnly{serving: serving}, Mocks: map[string]operator.MockEndpoint{},
		World: s.world, Namespace: cmp.Or(s.op.Namespace, s.world.Namespace()), Env: map[string]string{},
		Log: func(history.Log) {}, Mark: func(history.Mark) {},
	}
	for name, definition := range s.op.Mocks {
		wiring.Mocks[name] = operator.MockEndpoint{Hosts: definition.Hosts, Transport: wiring.Stray}
	}
	for name, value := range s.op.Env {
		wiring.Env[name] = expand(value)
	}
	for _, arg := range s.op.Args {
		wiring.Args = append(wiring.Args, expand(arg))
	}
	instance, err := s.op.Launcher.Launch(serving, wiring)
	if err != nil {
		stop()
		return nil, err
	}
	return &replica{Instance: instance, stop: stop}, nil
}

// startupOnly passes the reads that a controller needs to start, and blocks every other request.
type startupOnly struct {
	serving   context.Context
	server    http.RoundTripper
	converted []*apiextensionsv1.CustomResourceDefinition
}

func (b *startupOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	converts := slices.ContainsFunc(b.converted, func(definition *apiextensionsv1.CustomResourceDefinition) bool {
		rest, inGroup := strings.CutPrefix(request.URL.Path, "/apis/"+definition.Spec.Group+"/")
		return inGroup && strings.Contains(rest, "/")
	})
	if b.server != nil && request.Method == http.MethodGet && !request.URL.Query().Has("watch") && !converts {
		return b.server.RoundTrip(request)
	}
	select {
	case <-b.serving.Done():
	case <-request.Context().Done():
	}
	return nil, errors.New("this copy of the controller only converts objects")
}
