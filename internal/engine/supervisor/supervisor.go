// Package supervisor starts, stops and restarts the controllers of a run.
package supervisor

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

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/internal/launch/rbac"
	"github.com/rehearse/rehearse/internal/launch/webhook"
)

// Supervisor serves one run, on the run's goroutine.
type Supervisor struct {
	Context  context.Context
	Scenario *scenario.Scenario
	Timing   clock.Timing
	World    backend.World
	Tap      *tap.Tap
	Recorder *record.Recorder
	Mocks    map[string]mock.Mock
	// ReleaseLease deletes a Lease that a stopped controller held, so that the next need not wait it out.
	ReleaseLease func(kube.Key) error
	FaultFired   func() bool
	// ExitsWaived says that a controller that exits is started again.
	ExitsWaived bool
	NoShortcuts bool

	// Controllers are in the scenario's order.
	Controllers []*Controller
	// Leaked says that a controller did not return when it was stopped.
	Leaked bool
}

// Controller is one controller in a run.
type Controller struct {
	// Operator is the release that runs, and next the one that it has yet to be upgraded to.
	*operator.Operator
	next *operator.Operator
	// Role is nil if it ships none.
	Role     *rbac.Role
	webhooks *webhook.Proxy
	// current is nil while it is stopped. The webhook proxy's goroutines read it too.
	current atomic.Pointer[instance]
	// standby is the second of two replicas, and failover is set while the two change places.
	standby  *instance
	failover *failover
	// leases are those that its ended instances have written since it was last stopped.
	leases []kube.Key
	// hasRested says that it has come to rest at least once, so that an exit is no failure to start.
	hasRested bool
	exits     int
}

// instance is a controller from one start to the next stop.
type instance struct {
	operator.Instance
	connection *tap.Connection
	// replica is 0 for the only one.
	replica int
	// contacted is when its first request was noticed.
	launched, contacted time.Time
	rested              bool
}

// Running reports whether the controller has been started and not stopped.
func (c *Controller) Running() bool { return c.current.Load() != nil }

// Add installs a controller's webhooks. That comes before any object, which may need conversion. Until the
// controller runs, admission lets everything through. first is op, or its previous release.
func (s *Supervisor) Add(op, first *operator.Operator, client *kube.Client) error {
	c := &Controller{Operator: first, Role: rbac.New(first, s.World.Namespace())}
	if first != op {
		c.next = op
		s.Recorder.OnPrevious(op.Name, true)
	}
	s.Controllers = append(s.Controllers, c)
	return s.installWebhooks(c, client)
}

func (s *Supervisor) installWebhooks(c *Controller, client *kube.Client) (err error) {
	c.webhooks, err = webhook.Install(s.Context, s.World, client, c.Operator, func() http.Handler {
		if current := c.current.Load(); current != nil {
			return current.Webhooks()
		}
		return nil
	})
	return err
}

// HasWebhooks reports whether a write may reach a controller's webhook.
func (s *Supervisor) HasWebhooks() bool {
	return slices.ContainsFunc(s.Controllers, func(c *Controller) bool { return c.webhooks != nil })
}

// BypassWebhooks admits every write from here on.
func (s *Supervisor) BypassWebhooks() {
	for _, c := range s.Controllers {
		c.webhooks.Bypass(true)
	}
}

// Reconciles reports whether some controller is in charge of an object's kind.
func (s *Supervisor) Reconciles(key kube.Key) bool {
	return slices.ContainsFunc(s.Controllers, func(c *Controller) bool { return slices.Contains(c.Reconciles, key.GroupKind()) })
}

// Named returns the controller with a name, or with "" all of them.
func (s *Supervisor) Named(name string) ([]*Controller, error) {
	if name == "" {
		return s.Controllers, nil
	}
	for i, c := range s.Controllers {
		// A substituted controller also answers to the name that the scenario gave it.
		if name == c.Name || name == s.Scenario.Controllers[i] {
			return []*Controller{c}, nil
		}
	}
	return nil, fmt.Errorf("the scenario has no controller %q%s", name, suggest.Hint(name, s.Scenario.Controllers))
}

// Running keeps those of the controllers that run.
func Running(controllers []*Controller) []*Controller {
	return slices.DeleteFunc(slices.Clone(controllers), func(c *Controller) bool { return !c.Running() })
}

// Start launches those of the controllers that are not running.
func (s *Supervisor) Start(controllers ...*Controller) error {
	for _, c := range controllers {
		if c.Running() {
			continue
		}
		first := 0
		if c.Replicas > 1 {
			first = 1
		}
		started, err := s.launch(c, first, history.Leading)
		if err != nil {
			return err
		}
		c.current.Store(started)
	}
	return nil
}

func (s *Supervisor) launch(c *Controller, replica int, standing history.Standing) (_ *instance, err error) {
	started := &instance{connection: s.Tap.Connect(c.Name, c.Role.Allows), replica: replica}
	started.connection.AsReplica(replica, standing)
	if standing == history.Standby {
		started.mark(history.StandbyStarted, "")
	} else {
		started.mark(history.Started, "")
	}
	s.Recorder.NoteInput()
	if started.Instance, err = c.Launcher.Launch(s.Context, s.wiring(c, started)); err != nil {
		return nil, fmt.Errorf("%s did not start: %w", c.title(), err)
	}
	started.launched = time.Now()
	go func() {
		select {
		case <-started.Done():
			s.Recorder.Signal()
		case <-s.Context.Done():
		}
	}()
	return started, nil
}

// title names the controller in an error.
func (c *Controller) title() string {
	if c.next != nil {
		return fmt.Sprintf("the previous release of controller %q", c.Name)
	}
	return fmt.Sprintf("controller %q", c.Name)
}

func (s *Supervisor) wiring(c *Controller, of *instance) operator.Wiring {
	connection := of.connection
	wiring := operator.Wiring{
		API: connection, Stray: connection.Mock("", nil), Mocks: map[string]operator.MockEndpoint{}, World: s.World, Run: s.Context,
		Namespace: cmp.Or(c.Namespace, s.World.Namespace()), Env: map[string]string{}, Replica: of.replica, NoShortcuts: s.NoShortcuts,
		Log: func(log history.Log) {
			log.Error = log.Error && !of.isLeaving()
			connection.Record(history.Entry{Log: &log})
		},
		Mark: func(mark history.Mark) {
			if mark.Kind != history.Panicked || !of.isLeaving() {
				connection.Record(history.Entry{Mark: &mark})
			}
		},
	}
	expand := strings.NewReplacer("$${", "$${", "${NAMESPACE}", s.World.Namespace())
	for name, definition := range c.Mocks {
		hosts := append(scenario.Each(definition.Hosts, expand.Replace), mock.Host(name))
		wiring.Mocks[name] = operator.MockEndpoint{Hosts: hosts, Transport: connection.Mock(name, s.Mocks[name])}
	}
	maps.Copy(wiring.Env, c.Env)
	maps.Copy(wiring.Env, s.Scenario.Env)
	for name, value := range wiring.Env {
		wiring.Env[name] = expand.Replace(value)
	}
	for _, arg := range slices.Concat(c.Args, s.Scenario.Args) {
		wiring.Args = append(wiring.Args, expand.Replace(arg))
	}
	return wiring
}

// Stop ends those of the controllers that run, marks the history with how, and releases their Leases.
func (s *Supervisor) Stop(how history.MarkKind, controllers ...*Controller) error {
	for _, c := range Running(controllers) {
		s.Kill(c)
		s.Recorder.Mark(c.Name, history.Mark{Kind: how})
		s.Recorder.NoteInput()
		for _, key := range c.leases {
			if err := s.ReleaseLease(key); err != nil {
				return fmt.Errorf("releasing %v: %w", key, err)
			}
		}
		c.leases = nil
	}
	return nil
}

// Restart stops and starts each of the controllers in turn.
func (s *Supervisor) Restart(how history.MarkKind, controllers ...*Controller) error {
	for _, c := range controllers {
		if err := errors.Join(s.Stop(how, c), s.Start(c)); err != nil {
			return err
		}
	}
	return nil
}

// Kill returns once nothing more can come from a controller.
func (s *Supervisor) Kill(c *Controller) {
	replicas := c.replicas()
	c.current.Store(nil)
	c.standby, c.failover = nil, nil
	// Ending one takes time, in which the other must not act.
	for _, ended := range replicas {
		ended.connection.Close()
	}
	for _, ended := range replicas {
		s.end(c, ended)
	}
}

func (s *Supervisor) end(c *Controller, ended *instance) {
	defer func() { c.leases = append(c.leases, ended.connection.Leases()...) }()
	ended.connection.Close()
	ended.Kill()
	deadline := time.NewTimer(s.Timing.Stop)
	defer deadline.Stop()
	select {
	case <-ended.Done():
	case <-deadline.C:
		s.Leaked = true
		s.Recorder.Mark(c.Name, history.Mark{Kind: history.Leaked, Text: "the controller did not return when its context ended"})
		return
	}
	for began := time.Now(); !ended.connection.Status().Drained && time.Since(began) < s.Timing.Stop; {
		time.Sleep(time.Millisecond)
	}
}

// Busy reports whether any controller has computed since the last call.
func (s *Supervisor) Busy() (busy bool) {
	for _, c := range s.Controllers {
		for _, each := range c.replicas() {
			busy = each.Busy() || busy
		}
	}
	return busy
}

// AnnounceWait lets processes on the virtual clock put off their idle tickers.
func (s *Supervisor) AnnounceWait(until time.Time) {
	for _, c := range s.Controllers {
		alone := len(s.Controllers) == 1 && c.failover == nil
		for _, each := range c.replicas() {
			if clocked, is := each.Instance.(operator.Clocked); is {
				clocked.Await(operator.Wait{
					Since: s.Recorder.Activity().Last, Until: until, Alone: alone, Standby: alone && each == c.standby, HasStandby: c.standby != nil && each != c.standby,
				})
			}
		}
	}
}

// RapidWakeups counts them for each running controller that can tell.
func (s *Supervisor) RapidWakeups() map[string]int64 {
	counts := map[string]int64{}
	for _, c := range Running(s.Controllers) {
		if waking, is := c.current.Load().Instance.(operator.Waking); is {
			counts[c.Name] = waking.Wakeups().Rapid
		}
	}
	return counts
}
