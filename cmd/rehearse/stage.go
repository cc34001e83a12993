package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/report"
	"github.com/rehearse/rehearse/internal/suite"
	"github.com/rehearse/rehearse/internal/verdict"
	"github.com/rehearse/rehearse/internal/worker"
)

// An executable's run mostly waits, so many can share a processor.
const (
	executablesPerProcessor = 8
	maxExecutables          = 48
)

// stage is the part of a rehearsal that runs on one backend.
type stage struct {
	*rehearsal
	backend backend.Backend
	pool    *worker.Pool
	// Each holds a token for each run under way: in workers, and of executables in this process.
	inWorkers, here chan struct{}
	engines         map[*suite.Group]*engine.Engine
	failed          atomic.Bool
}

// lane is the judge of one scenario, which lets width runs go at once.
type lane struct {
	judge verdict.Judge
	slots chan struct{}
	width int
}

func (l *lane) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	l.slots <- struct{}{}
	defer func() { <-l.slots }()
	return l.judge.Judge(ctx, job)
}

func (r *rehearsal) newStage(b backend.Backend) (*stage, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	processors := runtime.GOMAXPROCS(0)
	s := &stage{rehearsal: r, backend: b, engines: map[*suite.Group]*engine.Engine{}}
	if b.Traits().Isolated {
		s.inWorkers = make(chan struct{}, cmp.Or(r.parallel, processors))
		s.here = make(chan struct{}, cmp.Or(r.parallel, min(processors*executablesPerProcessor, maxExecutables)))
	} else {
		s.inWorkers = make(chan struct{}, 1)
		s.here = s.inWorkers
	}
	s.pool = worker.NewPool(worker.Config{Command: []string{self, workerArgument}, Size: cap(s.inWorkers), Backend: b})
	return s, nil
}

// play records a result for every task, whatever happens. Its error is that of stopping the backend.
func (s *stage) play(ctx context.Context) (err error) {
	var down error
	if ctx.Err() == nil && slices.ContainsFunc(s.tasks, func(t *task) bool { return t.unready == nil }) {
		defer func() { err = s.stop() }()
		down = s.backend.Start(ctx)
	}
	s.mode.begin(s)
	results := s.dispatch(ctx, down)
	for i, t := range s.tasks {
		s.record(t, <-results[i])
	}
	return nil
}

// dispatch starts the tasks in order, as many at once as the mode and their lanes allow.
func (s *stage) dispatch(ctx context.Context, down error) []chan verdict.Result {
	results, lanes := make([]chan verdict.Result, len(s.tasks)), make([]*lane, len(s.tasks))
	// widest bounds all the scenarios under way, and each lane's queue bounds its own.
	widest, queues := 1, map[chan struct{}]chan struct{}{}
	for i, t := range s.tasks {
		results[i], lanes[i] = make(chan verdict.Result, 1), s.laneOf(t)
		atOnce := s.mode.scenariosAtOnce(lanes[i].width)
		widest, queues[lanes[i].slots] = max(widest, atOnce), make(chan struct{}, atOnce)
	}
	all := make(chan struct{}, widest)
	go func() {
		for i, t := range s.tasks {
			queue := queues[lanes[i].slots]
			all <- struct{}{}
			queue <- struct{}{}
			go func() {
				results[i] <- s.judgeTask(ctx, t, lanes[i], down)
				<-queue
				<-all
			}()
		}
	}()
	return results
}

func (s *stage) laneOf(t *task) *lane {
	if slices.ContainsFunc(t.story.Controllers, func(name string) bool { return t.group.Operators[name].Launcher.InProcess() }) {
		return &lane{judge: s.pool.For(t.group.ProjectFile), slots: s.inWorkers, width: cap(s.inWorkers)}
	}
	if s.engines[t.group] == nil {
		s.engines[t.group] = engine.New(engine.Config{Backend: s.backend, Operators: t.group.Operators, Quiet: t.group.Quiet})
	}
	return &lane{judge: s.engines[t.group], slots: s.here, width: cap(s.here)}
}

func (s *stage) judgeTask(ctx context.Context, t *task, in *lane, down error) verdict.Result {
	unjudged := func(reason string) verdict.Result {
		return worker.Unjudged(verdict.Job{Scenario: t.story, Seed: s.seed}, s.backend.Name(), reason)
	}
	if err := cmp.Or(context.Cause(ctx), t.unready, down); err != nil {
		result := unjudged(err.Error())
		result.Unplayed = len(t.story.Steps)
		return result
	}
	if s.failFast && s.failed.Load() {
		result := unjudged("--fail-fast stopped before it")
		result.Verdict, result.Checks = verdict.Skip, nil
		return result
	}
	result := s.mode.judge(ctx, in, t.story)
	if result.Verdict == verdict.Error && ctx.Err() != nil {
		result.Reason = context.Cause(ctx).Error()
	}
	if result.Verdict == verdict.Fail || s.strict && len(result.Findings) > 0 {
		s.failed.Store(true)
	}
	return result
}

func (s *stage) stop() error {
	s.pool.Close()
	if saver, keepsLogs := s.backend.(backend.LogSaver); keepsLogs && s.failed.Load() {
		if dir, err := saver.SaveLogs(); err != nil {
			printError(fmt.Errorf("the logs of %s could not be saved: %w", s.backend.Name(), err))
		} else {
			fmt.Fprintf(os.Stderr, "the logs of %s are in %s\n", s.backend.Name(), report.Plain(dir))
		}
	}
	if err := s.backend.Stop(); err != nil {
		return fmt.Errorf("stopping %s: %w", s.backend.Name(), err)
	}
	return nil
}
