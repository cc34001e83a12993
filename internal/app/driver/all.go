package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/base/secret"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Output is how JudgeAll reaches the user.
type Output struct {
	// Result gets each result, in the order of the files.
	Result func(report.Result)
	// Progress gets a function that describes how far exploration has got.
	Progress func(line func() string)
	// Hint gets one line of advice at most.
	Hint func(line string)
	// Rerun writes the command that repeats a result, and Replay the one that runs a saved file.
	Rerun  func(file, name, backend string) string
	Replay func(file, projectFile, backend string) string
}

// JudgeAll runs or explores this shard's scenarios side by side, on one backend after another. Each
// gets a result, whatever happens. The error is that of stopping the backends.
func (d *Driver) JudgeAll(ctx context.Context, mode Mode, out Output) error {
	tasks := slices.DeleteFunc(slices.Clone(d.Tasks), func(task *Task) bool { return !d.take(mode, task) })
	var problems []error
	for _, on := range d.targets {
		// Builds and the backend's start take none of the budget. An error comes again in the task's result.
		for _, task := range tasks {
			_ = ready(ctx, on, task)
		}
		if hint := d.clockHint(on, tasks); hint != "" {
			out.Hint(hint)
		}
		shared := &sharedBudget{
			total: d.config.Budget / time.Duration(len(d.targets)), began: time.Now(), tasks: len(tasks), begun: map[*Task]explore.Progress{},
		}
		name := on.backend.Name()
		pending := d.dispatch(ctx, mode, on, tasks, func(task *Task) report.Result {
			result := d.judge(ctx, on, task, func(on *target) verdict.Result {
				return d.play(ctx, mode, on, task, shared.begin(task), func(progress explore.Progress) { shared.show(task, progress, out) })
			})
			file := task.Scenario.At.File
			converted := d.convert(on, task, result, out.Rerun(file, task.Scenario.Name, name), func(replay string) string {
				return out.Replay(replay, task.group.ProjectFile, name)
			})
			if converted.Rerun == "" {
				// The name holds a secret. Its start finds the scenario too, along with its other cases.
				start, _, _ := strings.Cut(converted.Scenario, secret.Masked)
				converted.Rerun = out.Rerun(file, start, name)
			}
			d.results.add(resultKey{mode, task, on}, result, converted)
			return converted
		})
		for _, result := range pending {
			out.Result(<-result)
		}
		problems = append(problems, on.stop())
	}
	d.results.interrupted.Store(ctx.Err() != nil)
	return errors.Join(problems...)
}

// dispatch starts the tasks in order, as many at once as their slots allow.
func (d *Driver) dispatch(ctx context.Context, mode Mode, on *target, tasks []*Task, judge func(*Task) report.Result) []chan report.Result {
	pending, slots := make([]chan report.Result, len(tasks)), make([]chan struct{}, len(tasks))
	// widest limits all the scenarios under way, and a queue limits those that share slots.
	widest, queues := 1, map[chan struct{}]chan struct{}{}
	for i, task := range tasks {
		pending[i] = make(chan report.Result, 1)
		_, slots[i] = on.place(ctx, task)
		atOnce := d.scenariosAtOnce(mode, cap(slots[i]))
		widest, queues[slots[i]] = max(widest, atOnce), make(chan struct{}, atOnce)
	}
	all := make(chan struct{}, widest)
	go func() {
		for i, task := range tasks {
			queue := queues[slots[i]]
			all <- struct{}{}
			queue <- struct{}{}
			go func() {
				pending[i] <- judge(task)
				<-queue
				<-all
			}()
		}
	}()
	return pending
}

func (d *Driver) scenariosAtOnce(mode Mode, runsAtOnce int) int {
	switch {
	case mode == Run:
		return runsAtOnce
	case d.config.Budget > 0 || d.config.FailFast:
		return 1
	}
	// One scenario's plans fill the processors while the next one's are being made.
	return min(runsAtOnce, 2)
}

// sharedBudget divides one backend's time among the scenarios, and sums their progress.
type sharedBudget struct {
	total time.Duration
	began time.Time
	tasks int

	mu    sync.Mutex
	begun map[*Task]explore.Progress
}

// begin returns a task's equal part of the time that is left, or zero when there is no budget.
func (b *sharedBudget) begin(task *Task) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	waiting := b.tasks - len(b.begun)
	b.begun[task] = explore.Progress{}
	if b.total == 0 {
		return 0
	}
	return max((b.total-time.Since(b.began))/time.Duration(waiting), time.Nanosecond)
}

func (b *sharedBudget) show(task *Task, progress explore.Progress, out Output) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.begun[task] = progress
	out.Progress(func() string {
		var sum explore.Progress
		for _, one := range b.begun {
			sum.Plans, sum.Done, sum.Findings = sum.Plans+one.Plans, sum.Done+one.Done, sum.Findings+one.Findings
		}
		return fmt.Sprintf("exploring scenario %d/%d: %d/%d plans, %.0f a second, %d found",
			len(b.begun), b.tasks, sum.Done, sum.Plans, float64(sum.Done)/time.Since(b.began).Seconds(), sum.Findings)
	})
}
