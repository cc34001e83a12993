// Package worker judges scenarios in child processes, so that a controller that panics, exits or
// leaks takes only its own scenario with it.
//
// A worker is the same binary again. It has two links to the command, each HTTP/2 on a socket pair:
// jobs come down one, and on the other it opens worlds on a backend that the command runs. Its
// standard streams carry nothing but what the controller prints. It exits when its links close,
// however the command ended.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const (
	defaultSilence = time.Minute
	// longestJob is for a worker that answers pings and nothing else. The engine's own limit is less.
	longestJob = 20 * time.Minute
)

// Config describes a Pool.
type Config struct {
	// Command starts a process that calls Serve.
	Command []string
	// Size is the most workers that run at once.
	Size int
	// Backend is where jobs run. An InMemory one is made anew by each worker. Any other is started
	// and stopped by the caller, and served to the workers.
	Backend backend.Backend
	// Silence is how long a worker may ignore the pool before it is given up. Zero means a minute.
	Silence time.Duration
}

// Pool runs jobs in workers, one at a time in each.
type Pool struct {
	config Config
	// slots holds a token for each job under way.
	slots chan struct{}
	crds  crdCache

	mu   sync.Mutex
	idle []*process
}

// NewPool returns a pool with no workers yet.
func NewPool(config Config) *Pool {
	config.Silence = cmp.Or(config.Silence, defaultSilence)
	return &Pool{config: config, slots: make(chan struct{}, max(config.Size, 1))}
}

// Warm starts a worker ahead of the first job. If that fails, the job reports it.
func (p *Pool) Warm() {
	if worker, err := p.start(); err == nil {
		p.release(worker)
	}
}

// Close ends the workers. No job may be under way.
func (p *Pool) Close() {
	p.mu.Lock()
	idle := p.idle
	p.idle = nil
	p.mu.Unlock()
	for _, worker := range idle {
		worker.kill()
	}
}

// For returns a judge whose jobs reach the workers with the path of their project file.
func (p *Pool) For(project string) verdict.Judge { return judge{p, project} }

type judge struct {
	pool    *Pool
	project string
}

func (j judge) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	result := j.attempt(ctx, job)
	// A stalled run may still hold a lock, so the next clock is tried in a fresh process.
	for result.RetryOn != "" && result.RetryOn != job.Clock {
		stalled := result
		job.Clock, job.Retry = stalled.RetryOn, true
		result = j.attempt(ctx, job)
		result.Notes = append(stalled.Notes, result.Notes...)
		result.Runs, result.Seconds = stalled.Runs+result.Runs, stalled.Seconds+result.Seconds
	}
	return result
}

func (j judge) attempt(ctx context.Context, job verdict.Job) verdict.Result {
	p, name := j.pool, j.pool.config.Backend.Name()
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return Unjudged(job, name, context.Cause(ctx).Error())
	}
	worker, err := p.acquire()
	if err != nil {
		return Unjudged(job, name, fmt.Sprintf("starting a worker process: %v", err))
	}

	began := time.Now()
	if job.CommandDir == "" { // A user's command takes as long as it likes.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, longestJob, errors.New("the worker process stopped answering"))
		defer cancel()
	}
	answer, err := call[reply](ctx, worker.jobs, "/judge", request{Project: j.project, Backend: name, Traits: p.config.Backend.Traits(), Job: job})
	if err == nil && !answer.Result.Tainted && answer.Result.RetryOn == "" && !answer.HeapFull {
		p.release(worker)
		return answer.Result
	}
	defer worker.kill()
	var result verdict.Result
	switch {
	case err == nil:
		return answer.Result
	case ctx.Err() != nil:
		result = Unjudged(job, name, context.Cause(ctx).Error())
	case errors.As(err, new(refusal)):
		result = Unjudged(job, name, err.Error())
	default:
		result = worker.explainExit(job, name)
	}
	result.Runs, result.Seconds = 1, time.Since(began).Seconds()
	return result
}

// acquire prefers the worker that ran last, whose caches are warmest.
func (p *Pool) acquire() (*process, error) {
	for {
		p.mu.Lock()
		if len(p.idle) == 0 {
			p.mu.Unlock()
			return p.start()
		}
		worker := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		p.mu.Unlock()
		if worker.jobs.Err() == nil {
			worker.output.reset()
			return worker, nil
		}
		worker.kill()
	}
}

func (p *Pool) release(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, worker)
}

// Unjudged returns the result of a job that reached no verdict.
func Unjudged(job verdict.Job, backend, reason string) verdict.Result {
	s := job.Scenario
	result := verdict.Result{
		Scenario: s.Name, At: s.At, Tags: s.Tags, Controllers: s.Controllers,
		Backend: backend, Seed: job.Seed, Verdict: verdict.Error, Reason: reason,
	}
	if s.Seed != nil {
		result.Seed = *s.Seed
	}
	for _, c := range check.All {
		if c.AppliesTo(s) {
			result.Checks = append(result.Checks, verdict.CheckOutcome{Check: c.Name, Status: verdict.NotJudged, Reason: "the run reached no verdict"})
		}
	}
	return result
}
