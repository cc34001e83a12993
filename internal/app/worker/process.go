package worker

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// maxOutput holds the stacks of every goroutine, which follow a fatal error's first line.
const maxOutput = 1 << 20

// process is the pool's handle on one worker.
type process struct {
	command *exec.Cmd
	jobs    *http.ClientConn
	silence time.Duration
	output  output
	exited  chan struct{}
	// released is closed once the worker has ended and every world that it opened is closed.
	released chan struct{}
}

func (p *Pool) start() (*process, error) {
	jobs, theirJobs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirJobs.Close()
	worlds, theirWorlds, err := socketPair()
	if err != nil {
		return nil, errors.Join(err, jobs.Close())
	}
	defer theirWorlds.Close()

	command := exec.Command(p.config.Command[0], p.config.Command[1:]...)
	worker := &process{command: command, silence: p.config.Silence, exited: make(chan struct{}), released: make(chan struct{})}
	command.ExtraFiles = []*os.File{theirJobs, theirWorlds}
	command.Stdout, command.Stderr = &worker.output, &worker.output
	// A child of the controller may keep its output open.
	command.WaitDelay = 5 * time.Second
	// In a group of its own it does not get the terminal's Ctrl-C, and so ends only when the pool ends it.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// A crash is read from the runtime's usual crash report.
	command.Env = append(os.Environ(), "GOTRACEBACK=single")
	if p.config.Backend.Traits().InMemory {
		// The scheduler lets one request through at a time, so more threads only add wake-ups.
		command.Env = append(command.Env, "GOMAXPROCS=1")
	}
	if worker.jobs, err = dial(jobs, p.config.Silence); err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, errors.Join(err, jobs.Close(), worlds.Close())
	}
	go func() {
		_ = command.Wait() // ProcessState says how it ended.
		close(worker.exited)
	}()
	go func() {
		serveBackend(worlds, p.config.Backend, &p.crds, worker.jobs)
		close(worker.released)
	}()
	return worker, nil
}

func (w *process) kill() {
	_ = w.command.Process.Kill() // It may have ended by itself.
	<-w.exited
	_ = w.jobs.Close()
	<-w.released
}

// output keeps the end of what a worker printed.
type output struct {
	mu   sync.Mutex
	text []byte
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, data...)
	if len(o.text) > 2*maxOutput {
		o.text = append(o.text[:0], o.text[len(o.text)-maxOutput:]...)
	}
	return len(data), nil
}

func (o *output) reset() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = o.text[:0]
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}
