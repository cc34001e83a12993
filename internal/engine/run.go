package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/bubble"
	"github.com/rehearse/rehearse/internal/cluster"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/rbac"
	"github.com/rehearse/rehearse/internal/record"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/tap"
)

// run is one playing of a scenario. All of it happens on one goroutine, which is also the scheduler.
type run struct {
	played
	trial  *trial
	cast   *cast
	traits backend.Traits
	timing timing
	// bubble is nil on the real clock.
	bubble *bubble.Bubble
	ctx    context.Context

	world     backend.World
	client    *kube.Client
	directory *kube.Directory
	recorder  *record.Recorder
	tap       *tap.Tap
	// simulator is nil where real controllers run.
	simulator *cluster.Simulator
	members   []*member
	mocks     map[string]mock.Mock

	pace     pace
	progress progress
	authored authored
	faults   []*armedFault
	captured map[string]any
	scripted []scenario.Mock
}

func newRun(t *trial, p pass, clock history.Clock, inside *bubble.Bubble) *run {
	r := &run{
		played: played{pass: p, clock: clock, roles: map[string]*rbac.Role{}},
		trial:  t, cast: t.cast, traits: t.engine.config.Backend.Traits(), bubble: inside, ctx: t.ctx,
		mocks: map[string]mock.Mock{}, captured: map[string]any{}, authored: newAuthored(), progress: newProgress(),
	}
	r.timing = timingOf(r)
	if inside != nil {
		// Waiting on a channel from outside would stall the bubble, so each turn polls the caller's.
		r.ctx = context.Background()
	}
	return r
}

func (r *run) play() played {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	r.ctx = ctx
	err := r.open()
	if err == nil {
		err = r.tell()
	}
	r.absorb(err)
	r.close()
	return r.played
}

// absorb files the error that ended the run.
func (r *run) absorb(err error) {
	if err != nil {
		r.stopped = r.whyStopped(err)
	}
	var failed *stepFailure
	switch {
	case err == nil:
	case r.trial.ctx.Err() != nil:
		r.err = context.Cause(r.trial.ctx)
	case errors.As(err, &failed):
		r.findings = append(r.findings, failed.finding)
	case errors.Is(err, errOver):
		r.over = true
	default:
		r.err = err
	}
}

// open makes the run's world, with its controllers not yet started.
func (r *run) open() error {
	recorded := &history.History{Clock: r.clock, Reconciles: map[string][]schema.GroupKind{}}
	r.recorder = record.New(recorded, r.timing.burstGap)
	clusterClient := &kube.Client{Manager: "kube-controller-manager", SharedReplies: true}
	if !r.traits.RealControllers {
		options := cluster.Options{ManualWorkloads: r.scenario.ManualWorkloads}
		r.simulator = cluster.New(clusterClient, func() *kube.Catalog { return r.directory.Catalog() }, options)
	}
	world, err := r.trial.engine.config.Backend.Open(r.ctx, backend.Setup{CRDs: r.cast.crds, Seed: r.seed, OnChange: r.observe})
	if err != nil {
		return fmt.Errorf("the %s backend: %w", r.trial.result.Backend, err)
	}
	r.world = world
	direct := &kube.Client{Transport: world.Transport()}
	r.directory = kube.NewDirectory(direct, world.Catalog())
	r.tap = tap.New(tap.Config{
		Upstream: world.Transport(), Client: direct, Kinds: r.directory, Recorder: r.recorder,
		Clock: r.clock, Mirrored: r.traits.InMemory, Seed: r.seed,
	})
	r.client = &kube.Client{Transport: ownTransport{r}, Strict: true, SharedReplies: true}
	clusterClient.Transport = r.client.Transport

	for name, definition := range r.cast.mocks {
		r.mocks[name] = definition.New()
	}
	r.recorder.With(func(h *history.History) {
		h.Namespace, h.Catalog = world.Namespace(), world.Catalog()
		for _, member := range r.cast.operators {
			h.Reconciles[member.Name] = member.Reconciles
		}
	})
	return r.installOperators()
}

func (r *run) observe(change kube.Change) {
	if r.simulator != nil {
		r.simulator.Observe(change)
	}
	r.recorder.Change(change)
}

// ownTransport carries the requests of the scheduler's own goroutine. One may reach a webhook that
// calls the API in turn, and nobody would be there to release that call.
type ownTransport struct{ run *run }

func (o ownTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if slices.ContainsFunc(o.run.members, func(m *member) bool { return m.webhooks != nil }) {
		defer o.run.tap.Open()()
	}
	return o.run.world.Transport().RoundTrip(request)
}

const closeTimeout = 2 * time.Minute

func (r *run) close() {
	if r.world == nil {
		return
	}
	for _, m := range r.members {
		r.kill(m)
	}
	r.history = r.recorder.Seal()
	r.history.Catalog = r.directory.Catalog()
	r.panicked = r.marked(history.Panicked)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), closeTimeout)
	defer cancel()
	if err := r.world.Close(ctx); err != nil && r.err == nil {
		r.err = fmt.Errorf("removing the run's objects: %w", err)
	}
}

func (r *run) marked(kind history.MarkKind) bool {
	return slices.ContainsFunc(r.history.Entries, func(entry history.Entry) bool { return entry.Mark != nil && entry.Mark.Kind == kind })
}

func (r *run) mark(kind history.MarkKind, text string) {
	r.recorder.Mark("", history.Mark{Kind: kind, Text: text})
}

// ask puts a question to the history so far.
func ask[T any](r *run, question func(*history.History) T) (answer T) {
	r.recorder.With(func(h *history.History) {
		h.Catalog = r.directory.Catalog()
		answer = question(h)
	})
	return answer
}
