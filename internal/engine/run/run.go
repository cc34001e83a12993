package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/simulator"
	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/fault"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/engine/scheduler"
	"github.com/rehearse/rehearse/internal/engine/supervisor"
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// Run is a run under way, as its steps see it. All of it happens on one goroutine.
type Run struct {
	Result
	Context    context.Context
	Timing     clock.Timing
	World      backend.World
	Recorder   *record.Recorder
	Scheduler  *scheduler.Scheduler
	Supervisor *supervisor.Supervisor
	Faults     *fault.Injector
	Objects    *Objects
	Mocks      *Mocks
	// Captured holds the variables that steps have set.
	Captured map[string]any
	// Step is the index of the step under way, or history.BeforeSteps or history.AfterSteps.
	Step int
	// Before holds the moment before each acting step, and Acted those steps.
	Before []*record.Moment
	Acted  []int

	clock   clock.Clock
	tap     *tap.Tap
	started bool
	// upgraded says that a step has upgraded a controller.
	upgraded bool
	// checkpointDue is the acting step whose checkpoint is yet to be taken.
	checkpointDue *int
	prober        prober
}

// Play runs a scenario on a clock. If the clock stalls, the outcome says so and the result is empty.
func Play(caller context.Context, on clock.Clock, config Config) (Result, bubble.Outcome) {
	ended := make(chan Result, 1)
	outcome := on.Run(caller, config.Offset, func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		r := &Run{
			Result:  Result{Config: config, Clock: on.Name(), Roles: map[string]*rbac.Role{}},
			Context: ctx, Captured: map[string]any{}, Step: history.BeforeSteps, clock: on,
			Timing: on.Timing(clock.Needs{
				InProcess: config.Controllers.InProcess, Quiet: config.Quiet,
				Within: config.Backend.Traits().Within, RecoverWithin: config.Scenario.RecoverWithin,
			}),
		}
		err := r.open(caller)
		if err == nil {
			err = r.playSteps()
		}
		r.endWith(caller, err)
		r.close()
		ended <- r.Result
	})
	if outcome.Stalled != "" {
		return Result{}, outcome
	}
	return <-ended, outcome
}

// open makes the run's world, with its controllers not yet started.
func (r *Run) open(caller context.Context) error {
	recorded := &history.History{Clock: r.Clock, Reconciles: map[string][]schema.GroupKind{}}
	for _, op := range r.Controllers.Operators {
		recorded.Reconciles[op.Name] = op.Reconciles
		recorded.HasPrevious = recorded.HasPrevious || op.Previous != nil
	}
	r.Recorder = record.New(recorded, r.Timing.BurstGap)
	for _, step := range r.Scenario.Steps {
		if text := step.Verb.Traits().ReadsLog; text != "" {
			r.Recorder.KeepLog(text)
		}
	}
	var directory *kube.Directory
	var simulated *simulator.Simulator
	own := ownTransport{r}
	if !r.Backend.Traits().RealControllers {
		client := &kube.Client{Transport: own, Manager: "kube-controller-manager", SharedReplies: true}
		simulated = simulator.New(client, func() *kube.Catalog { return directory.Catalog() }, simulator.OptionsFor(r.Scenario))
	}
	world, err := r.Backend.Open(r.Context, backend.Setup{CRDs: r.firstCRDs(), Seed: r.Seed, OnChange: func(change kube.Change) {
		if simulated != nil {
			simulated.Observe(change)
		}
		r.Recorder.Change(change)
	}})
	if err != nil {
		return fmt.Errorf("the %s backend: %w", r.Backend.Name(), err)
	}
	direct := &kube.Client{Transport: world.Transport()}
	directory = kube.NewDirectory(direct, world.Catalog())
	r.Recorder.Describe(world.Namespace(), directory.Catalog)

	r.World, r.Mocks, r.Faults = world, newMocks(r.Controllers.Mocks), &fault.Injector{Recorder: r.Recorder, Transport: world.Transport()}
	r.Objects = newObjects(r, &kube.Client{Transport: warningTransport{own}, Strict: true, SharedReplies: true}, directory)
	r.tap = tap.New(tap.Config{
		Upstream: world.Transport(), Client: direct, Kinds: directory, Recorder: r.Recorder,
		Clock: r.clock, Mirrored: r.Backend.Traits().InMemory, HasNodes: r.Backend.Traits().RealControllers, Seed: r.Seed, Intercept: r.Faults.Intercept,
	})
	r.Supervisor = &supervisor.Supervisor{
		Context: r.Context, Scenario: r.Scenario, Timing: r.Timing, World: world, Tap: r.tap, Recorder: r.Recorder, Mocks: r.Mocks.running,
		ReleaseLease: r.Objects.releaseLease, FaultFired: r.Faults.AnyFired, ExitsWaived: r.mayWaive(scenario.CheckAlive), NoShortcuts: r.NoShortcuts,
	}
	r.Scheduler = &scheduler.Scheduler{
		Context: r.Context, Caller: caller, Clock: r.clock, Timing: r.Timing, World: world, Tap: r.tap, Recorder: r.Recorder,
		Supervisor: r.Supervisor, Simulator: simulated, OnChurn: r.Faults.HealEarly,
	}
	r.Faults.Tap, r.Faults.Scheduler, r.Faults.Supervisor = r.tap, r.Scheduler, r.Supervisor

	for i, op := range r.Controllers.Operators {
		if err := r.Supervisor.Add(op, r.firstRelease(op), r.Objects.client); err != nil {
			return fmt.Errorf("installing the webhooks of %q: %w", op.Name, err)
		}
		if role := r.Supervisor.Controllers[i].Role; role != nil {
			r.Roles[op.Name] = role
		}
		if err := r.installSetup(r.firstRelease(op)); err != nil {
			return fmt.Errorf("setting up controller %q: %w", op.Name, err)
		}
	}
	r.PreviousRoles = maps.Clone(r.Roles)
	return nil
}

func (r *Run) installSetup(op *operator.Operator) error {
	objects := op.Setup
	if op.Namespace != "" {
		namespace := &kube.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": op.Namespace}}}
		if found, err := r.Objects.Get(namespaceNamed(op.Namespace)); found == nil && err == nil {
			objects = slices.Insert(slices.Clone(objects), 0, namespace)
		}
	}
	for _, object := range objects {
		manifest, err := scenario.Manifest{Object: object}.Expand(r.lookup)
		if err != nil {
			return err
		}
		stored, err := r.Objects.Apply(manifest, cmp.Or(op.Namespace, r.World.Namespace()))
		if err != nil {
			return err
		}
		r.Objects.setup[kube.KeyOf(stored)] = true
	}
	return nil
}

// ownTransport carries the requests of the run's own goroutine. One may reach a webhook that calls the API
// in turn, and nobody would be there to release that call.
type ownTransport struct{ run *Run }

func (o ownTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if o.run.Supervisor.HasWebhooks() {
		defer o.run.tap.Open()()
	}
	return o.run.World.Transport().RoundTrip(request)
}

// endWith files the error that ended the run.
func (r *Run) endWith(caller context.Context, err error) {
	if err == nil || errors.Is(err, errProbed) {
		return
	}
	r.Stopped = r.whereStopped(err)
	if mistake, found := errors.AsType[*BadInput](err); found && mistake.At.Line == 0 {
		mistake.At = r.position()
	}
	switch failure, failed := errors.AsType[*Failure](err); {
	case caller.Err() != nil:
		r.Err = context.Cause(caller)
	case failed:
		r.Findings = append(r.Findings, r.findingOf(failure))
	case !isInHistory(err):
		r.Err = err
	}
}

func (r *Run) whereStopped(err error) string {
	var where string
	switch r.Step {
	case history.BeforeSteps:
		where = "before the first step"
	case history.AfterSteps:
		where = "in the clean-up"
	case history.DuringCommand:
		where = "while the command ran"
	default:
		where = fmt.Sprintf("at step %d (%s)", r.Step+1, r.Scenario.Steps[r.Step])
	}
	if r.Supervisor != nil && r.onPrevious() {
		where += ", on the previous release"
	}
	if r.Purpose == Probing {
		return fmt.Sprintf("the run with forced reconciles stopped %s: %v", where, err)
	}
	return "the run stopped " + where
}

const closeTimeout = 2 * time.Minute

func (r *Run) close() {
	if r.World == nil {
		return
	}
	for _, controller := range r.Supervisor.Controllers {
		r.Supervisor.Kill(controller)
	}
	r.History, r.Leaked, r.Notes = r.Recorder.Seal(), r.Supervisor.Leaked, append(r.Notes, r.Scheduler.Notes...)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context), closeTimeout)
	defer cancel()
	if err := r.World.Close(ctx); err != nil && r.Err == nil {
		r.Err = fmt.Errorf("removing the run's objects: %w", err)
	}
}

func (r *Run) mark(kind history.MarkKind, text string) {
	r.Recorder.Mark("", history.Mark{Kind: kind, Text: text})
}

// allWaived reports whether waivers silence every error among the findings.
func (r *Run) allWaived(findings ...verdict.Finding) bool {
	kept, _ := check.Waive(findings, r.Waivers, r.Objects.Catalog())
	return !slices.ContainsFunc(kept, verdict.Finding.IsError)
}
