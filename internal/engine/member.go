package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/operator"
	"github.com/rehearse/rehearse/internal/rbac"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/tap"
	"github.com/rehearse/rehearse/internal/webhook"
)

// member is one controller in a run.
type member struct {
	*operator.Operator
	role     *rbac.Role
	webhooks *webhook.Proxy
	// life is nil while it is stopped. serving mirrors it for the webhook proxy's goroutines.
	life    *life
	serving atomic.Pointer[life]
	// ran says that it has come to rest at least once, so that an exit is no failure to start.
	ran   bool
	exits int
}

type life struct {
	instance operator.Instance
	line     *tap.Line
	launched time.Time
	// contacted is when its first request was noticed.
	contacted time.Time
	rested    bool
}

func (m *member) starting() bool { return m.life != nil && !m.life.rested }

func (r *run) installOperators() error {
	for _, op := range r.cast.operators {
		m := &member{Operator: op, role: rbac.New(op, r.world.Namespace())}
		r.members = append(r.members, m)
		if m.role != nil {
			r.roles[op.Name] = m.role
		}
		if err := r.installWebhooks(m); err != nil {
			return fmt.Errorf("installing the webhooks of %q: %w", op.Name, err)
		}
		if err := r.installSetup(op); err != nil {
			return fmt.Errorf("setting up controller %q: %w", op.Name, err)
		}
	}
	return nil
}

func (r *run) installSetup(op *operator.Operator) error {
	objects := op.Setup
	if op.Namespace != "" {
		namespace := &kube.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": op.Namespace}}}
		if _, err := r.client.Get(r.ctx, namespaces, "", op.Namespace); apierrors.IsNotFound(err) {
			objects = slices.Insert(slices.Clone(objects), 0, namespace)
		}
	}
	for _, object := range objects {
		manifest, err := scenario.Manifest{Object: object}.Expand(r.lookup)
		if err != nil {
			return err
		}
		stored, err := r.apply(manifest, cmp.Or(op.Namespace, r.world.Namespace()))
		if err != nil {
			return err
		}
		r.authored.setup[kube.KeyOf(stored)] = true
	}
	return nil
}

var namespaces = kube.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}

// installWebhooks comes before any object, which may need conversion. Until the controller runs,
// admission lets everything through.
func (r *run) installWebhooks(m *member) (err error) {
	m.webhooks, err = webhook.Install(r.ctx, r.world, r.client, m.Operator, func() http.Handler {
		if current := m.serving.Load(); current != nil {
			return current.instance.Webhooks()
		}
		return nil
	})
	return err
}

func (r *run) bypassWebhooks(bypass bool) {
	for _, m := range r.members {
		m.webhooks.Bypass(bypass)
	}
}

// start launches a controller that is not running.
func (r *run) start(m *member) error {
	if m.life != nil {
		return nil
	}
	line := r.tap.Connect(m.Name, m.role.Allows)
	r.recorder.Mark(m.Name, history.Mark{Kind: history.Started})
	r.recorder.Provoke()
	instance, err := m.Launcher.Launch(r.ctx, r.wiring(m, line))
	if err != nil {
		return fmt.Errorf("controller %q did not start: %w", m.Name, err)
	}
	m.life = &life{instance: instance, line: line, launched: time.Now()}
	m.serving.Store(m.life)
	go func() {
		select {
		case <-instance.Done():
			r.recorder.Signal()
		case <-r.ctx.Done():
		}
	}()
	return nil
}

func (r *run) wiring(m *member, line *tap.Line) operator.Wiring {
	wiring := operator.Wiring{
		API: line, Stray: line.Mock("", nil), Mocks: map[string]operator.MockEndpoint{}, World: r.world, Run: r.ctx,
		Namespace: cmp.Or(m.Namespace, r.world.Namespace()), Env: map[string]string{},
		Log:  func(log history.Log) { r.recorder.Add(history.Entry{Controller: m.Name, Log: &log}) },
		Mark: func(mark history.Mark) { r.recorder.Mark(m.Name, mark) },
	}
	for name, definition := range m.Mocks {
		wiring.Mocks[name] = operator.MockEndpoint{Hosts: append([]string{mock.Host(name)}, definition.Hosts...), Transport: line.Mock(name, r.mocks[name])}
	}
	expand := strings.NewReplacer("$${", "$${", "${NAMESPACE}", r.world.Namespace())
	maps.Copy(wiring.Env, m.Env)
	maps.Copy(wiring.Env, r.scenario.Env)
	for name, value := range wiring.Env {
		wiring.Env[name] = expand.Replace(value)
	}
	for _, arg := range slices.Concat(m.Args, r.scenario.Args) {
		wiring.Args = append(wiring.Args, expand.Replace(arg))
	}
	return wiring
}

// stop ends a controller's life and releases its Leases, so that the next need not wait them out.
func (r *run) stop(m *member, how history.MarkKind) error {
	ended := m.life
	if ended == nil {
		return nil
	}
	r.kill(m)
	r.recorder.Mark(m.Name, history.Mark{Kind: how})
	r.recorder.Provoke()
	for _, key := range ended.line.Leases() {
		resource, _ := r.directory.Catalog().ForKind(key.GroupKind())
		lease, err := r.client.Get(r.ctx, resource, key.Namespace, key.Name)
		if err == nil && len(lease.GetOwnerReferences()) == 0 {
			err = r.remove(resource, lease, metav1.DeletePropagationBackground)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("releasing %v: %w", key, err)
		}
	}
	return nil
}

// kill returns once nothing more can come from a controller.
func (r *run) kill(m *member) {
	ended := m.life
	if ended == nil {
		return
	}
	m.life = nil
	m.serving.Store(nil)
	ended.line.Cut()
	ended.instance.Kill()
	deadline := time.NewTimer(r.timing.stop)
	defer deadline.Stop()
	select {
	case <-ended.instance.Done():
	case <-deadline.C:
		r.undead = true
		if r.bubble == nil {
			r.recorder.Mark(m.Name, history.Mark{Kind: history.Leaked, Text: "the controller did not return when its context ended"})
		}
		return
	}
	for began := time.Now(); !ended.line.Status().Drained && time.Since(began) < r.timing.stop; {
		time.Sleep(time.Millisecond)
	}
}

// maxExcusedExits bounds the restarts of a controller whose exits are waived.
const maxExcusedExits = 10

// supervise starts again the controllers that a fault has killed, and reports whether it did.
func (r *run) supervise() (restarted bool, err error) {
	for _, m := range r.members {
		if m.life == nil {
			continue
		}
		status := m.life.line.Status()
		how := history.Crashed
		if !status.Crashed {
			select {
			case <-m.life.instance.Done():
			default:
				continue
			}
			if m.exits++; !status.LeaseFault || m.exits > maxExcusedExits {
				if err := r.exited(m); err != nil {
					return false, err
				}
				how = history.Stopped
			}
		}
		if err := errors.Join(r.stop(m, how), r.start(m)); err != nil {
			return false, err
		}
		restarted = true
	}
	return restarted, nil
}

// errEndedAtStart gives no verdict, whatever the controller printed as it went.
var errEndedAtStart = errors.New("ended while starting")

// exited deals with a controller that ended by itself. It returns nil if the run is to go on.
func (r *run) exited(m *member) error {
	cause := m.life.instance.Err()
	if !m.ran && !r.anyFaultFired() && !ask(r, func(h *history.History) bool { return blamesController(h, m) }) {
		return fmt.Errorf("controller %q %w: %w", m.Name, errEndedAtStart, cause)
	}
	r.recorder.Mark(m.Name, history.Mark{Kind: history.Exited, Text: fmt.Sprint(cause)})
	if !r.mayWaive(scenario.CheckAlive) {
		return errOver
	}
	if m.exits > maxExcusedExits {
		return fmt.Errorf("controller %q exited %d times: %w", m.Name, m.exits, cause)
	}
	return nil
}

// blamesController reports whether a controller got far enough for its exit to be a verdict: it was
// refused under its own role, or it panicked in process or after it had been given objects.
func blamesController(h *history.History, m *member) bool {
	given := m.Launcher.InProcess()
	for _, entry := range h.Entries {
		if entry.Controller != m.Name {
			continue
		}
		given = given || len(entry.Shown()) > 0
		if (entry.Request != nil && entry.Request.Denied) || (given && entry.Mark != nil && entry.Mark.Kind == history.Panicked) {
			return true
		}
	}
	return false
}

// awaitingStart reports whether a controller has yet to look at the API.
func (r *run) awaitingStart() (awaited bool, err error) {
	for _, m := range r.members {
		if !m.starting() {
			continue
		}
		switch status := m.life.line.Status(); {
		case status.Looked:
		case status.Contacted:
			m.life.contacted = cmp.Or(m.life.contacted, time.Now())
			awaited = awaited || time.Since(m.life.contacted) < r.timing.firstLook
		case time.Since(m.life.launched) < firstContact:
			awaited = true
		default:
			silent := m.life.instance
			r.kill(m)
			problem := fmt.Errorf("controller %q did not connect to the API within %v", m.Name, firstContact)
			if m.Launcher.InProcess() {
				return false, fmt.Errorf("%w; its Start function must use env.Config", problem)
			}
			return false, fmt.Errorf("%w: %w", problem, silent.Err())
		}
	}
	return awaited, nil
}

// finishStarts is called at rest, and waits for the webhooks of the controllers that just started.
func (r *run) finishStarts() error {
	for _, m := range r.members {
		if !m.starting() {
			continue
		}
		done := r.tap.Open()
		ctx, cancel := context.WithTimeout(r.ctx, firstContact)
		err := m.webhooks.Ready(ctx)
		cancel()
		done()
		if err != nil {
			return fmt.Errorf("the webhooks of controller %q: %w", m.Name, err)
		}
		m.life.rested, m.ran = true, true
	}
	return nil
}
