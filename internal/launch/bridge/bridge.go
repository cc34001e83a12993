// Package bridge puts a program that gobuild made on the clock of a synctest bubble.
//
// One goroutine, in Run, stands for the program. It waits in system calls while the program works,
// which keeps the bubble's time still, and on the bubble's channels and timers while it is idle.
// Everything here must be called from inside the bubble.
package bridge

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Bridge is the network and the clock of one process at a time.
type Bridge struct {
	bubble *bubble.Bubble
	// folder has a Unix socket for each port.
	folder string
	// beat is the unit of patience, in real time.
	beat time.Duration
	wake chan struct{}

	mu        sync.Mutex
	listeners []*listener
	conns     []*conn
	plan      plan
	poked     bool
	paused    bool
	closed    bool
}

// New returns a bridge that keeps its sockets in a private folder. With shortcuts it wakes the program less often
// for libraries' tickers and for the renewal of a lease.
func New(inside *bubble.Bubble, folder string, shortcuts bool) *Bridge {
	return &Bridge{bubble: inside, folder: folder, beat: time.Second, wake: make(chan struct{}, 1), plan: plan{shortcuts: shortcuts}}
}

// Attach prepares a command, which the caller then starts and gives to Run. The process must be
// closed if it does not start.
func (b *Bridge) Attach(command *exec.Cmd, stdout, stderr io.Writer) (*Process, error) {
	p := &Process{bridge: b, agent: closedFD, outputs: [2]output{{closedFD, stdout}, {closedFD, stderr}}}
	for _, ours := range []*int{&p.agent, &p.outputs[0].fd, &p.outputs[1].fd} {
		var theirs *os.File
		var err error
		if *ours, theirs, err = channel(ours == &p.agent); err != nil {
			p.Close()
			return nil, err
		}
		p.inherited = append(p.inherited, theirs)
	}
	command.ExtraFiles = make([]*os.File, agentSocket-2)
	command.ExtraFiles[agentSocket-3], command.Stdout, command.Stderr = p.inherited[0], p.inherited[1], p.inherited[2]
	// A program that lives for a moment need not collect its garbage as often. Its own GOGC comes later, and wins.
	command.Env = slices.Concat([]string{"GOGC=400"}, command.Environ(), []string{folderVariable + "=" + b.folder, "GOMAXPROCS=1"})
	return p, nil
}

// Await says what wait the run is in. See operator.Clocked.
func (b *Bridge) Await(wait operator.Wait) {
	b.mu.Lock()
	defer b.mu.Unlock()
	known := b.plan.wait
	if !wait.Until.Equal(known.Until) {
		wait.Since = time.Now()
	} else if !wait.Since.After(known.Since) && wait.Alone == known.Alone && wait.HasStandby == known.HasStandby && wait.Standby == known.Standby {
		return
	}
	b.plan.wait = wait
	b.signal()
}

// Wakeups counts the timers that have fired in the present process.
func (b *Bridge) Wakeups() operator.Wakeups {
	b.mu.Lock()
	defer b.mu.Unlock()
	return operator.Wakeups{All: b.plan.timers.Wakeups, Rapid: b.plan.timers.RapidWakeups}
}

// Poke has the process run at this instant, as it must after a signal or a kill.
func (b *Bridge) Poke() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.poked = true
	b.signal()
}

// Pause keeps the process from running, while time goes on, or lets it run again.
func (b *Bridge) Pause(paused bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.paused = paused
	b.signal()
}

func (b *Bridge) signal() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Close frees every socket. Run must have returned.
func (b *Bridge) Close() {
	b.hangUp()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, l := range b.listeners {
		closeFD(&l.fd)
		closeFD(&l.tcp)
	}
	b.listeners, b.closed = nil, true
}

// errEnded says that the process has closed its end of the agent's socket.
var errEnded = errors.New("the process has ended")

// Run keeps a started process in step with the bubble until it ends. An error says why it cannot be
// kept so, as the end of a sentence about it, and the caller must then kill it.
func (p *Process) Run() error {
	b := p.bridge
	p.closeInherited()
	defer p.Close()
	defer b.hangUp()

	told := step{Now: time.Now().UnixNano()}
	b.mu.Lock()
	b.plan = plan{wait: b.plan.wait, shortcuts: b.plan.shortcuts}
	first := newHello(time.Now(), b.beat, b.plan.shortcuts)
	b.mu.Unlock()
	answer, err := p.ask(first)
	for err == nil {
		traffic := b.receive()
		b.mu.Lock()
		b.plan.note(told, answer, traffic)
		b.poked = b.poked || answer.WriteBlocked != 0
		b.mu.Unlock()

		before := told.Now
		if told = b.awaitWork(); told.Now != before {
			b.bubble.Progress()
		}
		if b.bubble.Abandoned() {
			return errors.New("was left behind by a run that stalled")
		}
		answer, err = p.ask(told)
	}
	if errors.Is(err, errEnded) {
		b.receive()
		p.readOutputs()
		return nil
	}
	return err
}

// awaitWork returns once the process has something new to read, or a timer that is to fire.
func (b *Bridge) awaitWork() step {
	for {
		b.mu.Lock()
		now, next := time.Now().UnixNano(), b.plan.next()
		due, told := b.poked, b.plan.stepAt(now)
		switch {
		case b.paused:
			next = never
		case b.plan.sleeps(now) && !b.poked:
			next = b.plan.wait.Until.UnixNano()
		default:
			due = b.send() || b.poked || next <= now
		}
		b.poked = false
		b.mu.Unlock()
		switch {
		case due:
			return told
		case next == never:
			<-b.wake
		default:
			timer := time.NewTimer(time.Duration(next - now))
			select {
			case <-b.wake:
			case <-timer.C:
			}
			timer.Stop()
		}
	}
}
