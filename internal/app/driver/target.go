package driver

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/app/worker"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// On the real clock an executable's run mostly waits, so many can share a processor.
const (
	executablesPerProcessor = 8
	maxExecutables          = 48
)

// target is a backend, with the engines and workers that run scenarios on it.
type target struct {
	backend backend.Backend
	// pool is nil when Go controllers run in this process.
	pool *worker.Pool
	// goSlots limits the runs of Go controllers that go at once, virtualSlots those of executables on the virtual
	// clock, and executableSlots all others. virtualSlots is nil where time is always real.
	goSlots, virtualSlots, executableSlots chan struct{}
	// failed and unjudged say that some scenario failed, or reached no verdict.
	failed, unjudged atomic.Bool

	mu       sync.Mutex
	started  bool
	startErr error
	engines  map[*suite.Group]*engine.Engine
}

func newTarget(b backend.Backend, config Config, self string) *target {
	one := make(chan struct{}, 1)
	t := &target{backend: b, goSlots: one, executableSlots: one, engines: map[*suite.Group]*engine.Engine{}}
	if processors := runtime.GOMAXPROCS(0); b.Traits().Isolated {
		t.goSlots = make(chan struct{}, cmp.Or(config.Parallel, processors))
		t.executableSlots = make(chan struct{}, cmp.Or(config.Parallel, min(processors*executablesPerProcessor, maxExecutables)))
		if b.Traits().InMemory && !config.RealClock {
			// These keep a processor busy. More at once would only leave more unfinished when a budget ends.
			t.virtualSlots = make(chan struct{}, cmp.Or(config.Parallel, processors+(processors+1)/2))
		}
	}
	if config.Workers {
		t.pool = worker.NewPool(worker.Config{Command: []string{self, workerArgument}, Size: cap(t.goSlots), Backend: b})
	}
	return t
}

// place decides where a task runs: it returns the judge, and the slots that limit its runs. A Go
// controller can crash the process that it is in, so it goes to a worker if there are any.
func (t *target) place(ctx context.Context, task *Task) (verdict.Judge, chan struct{}) {
	inProcess := slices.ContainsFunc(task.Scenario.Controllers, func(name string) bool { return task.group.Operators[name].Launcher.InProcess() })
	switch {
	case !inProcess && t.keepsVirtualTime(ctx, task):
		return t.engine(task.group), t.virtualSlots
	case !inProcess:
		return t.engine(task.group), t.executableSlots
	case t.pool != nil:
		return t.pool.For(task.group.ProjectFile), t.goSlots
	}
	return t.engine(task.group), t.goSlots
}

// keepsVirtualTime reports whether all of a task's controllers get the virtual clock here. Asking a launcher
// builds its program, so none is asked after an interrupt.
func (t *target) keepsVirtualTime(ctx context.Context, task *Task) bool {
	if t.virtualSlots == nil || ctx.Err() != nil {
		return false
	}
	for _, name := range task.Scenario.Controllers {
		if can, _ := operator.VirtualClock(task.group.Operators[name].Launcher); !can {
			return false
		}
	}
	return true
}

func (t *target) engine(group *suite.Group) *engine.Engine {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.engines[group] == nil {
		t.engines[group] = newEngine(t.backend, group)
	}
	return t.engines[group]
}

func newEngine(b backend.Backend, group *suite.Group) *engine.Engine {
	return engine.New(engine.Config{Backend: b, Operators: group.Operators, Quiet: group.Quiet})
}

// start starts the backend once, and gives every caller the same error.
func (t *target) start(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.started {
		t.started, t.startErr = true, t.backend.Start(ctx)
	}
	return t.startErr
}

// stop first saves the backend's logs, if it has any and a scenario went wrong on it.
func (t *target) stop() error {
	if t.pool != nil {
		t.pool.Close()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.started {
		return nil
	}
	t.started = false
	name := t.backend.Name()
	if saver, hasLogs := t.backend.(backend.LogSaver); hasLogs && t.startErr == nil && (t.failed.Load() || t.unjudged.Load()) {
		if dir, err := saver.SaveLogs(); err != nil {
			fmt.Fprintf(os.Stderr, "the logs of %s could not be saved: %s\n", name, report.Plain(report.Mask(err.Error())))
		} else {
			fmt.Fprintf(os.Stderr, "the logs of %s are in %s\n", name, report.Plain(dir))
		}
	}
	if err := t.backend.Stop(); err != nil {
		return fmt.Errorf("stopping %s: %w", name, err)
	}
	return nil
}
