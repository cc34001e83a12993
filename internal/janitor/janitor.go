// Package janitor cleans up after a process that dies with no chance to do so itself, as by a panic
// in another goroutine or by SIGKILL. A janitor is a second copy of the running program, which does
// nothing but wait for the first to end.
package janitor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const choreVariable = "REHEARSE_JANITOR"

// Chore is one kind of cleaning up. T describes what there is to clean, and travels as JSON.
type Chore[T any] struct{ name string }

// Define must initialize a package variable. In a janitor hired for this chore it never returns:
// it waits for the employer to die, calls clean with the last orders, and exits.
func Define[T any](name string, clean func(ctx context.Context, orders T) error) Chore[T] {
	if os.Getenv(choreVariable) != name {
		return Chore[T]{name: name}
	}
	var last *T
	for input := json.NewDecoder(os.Stdin); ; {
		var orders T
		if input.Decode(&orders) != nil {
			break
		}
		last = &orders
	}
	status := 0
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	if last != nil && clean(ctx, *last) != nil {
		status = 1
	}
	cancel()
	os.Exit(status)
	return Chore[T]{}
}

// Janitor is a waiting process.
type Janitor[T any] struct {
	process *exec.Cmd
	mutex   sync.Mutex
	input   io.WriteCloser
}

// Hire starts a janitor.
func (c Chore[T]) Hire(orders T) (*Janitor[T], error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(program)
	process.Env = append(process.Environ(), choreVariable+"="+c.name)
	process.SysProcAttr = detached()
	input, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, fmt.Errorf("starting the process that cleans up after a crash: %w", err)
	}
	j := &Janitor[T]{process: process, input: input}
	j.Tell(orders)
	return j, nil
}

// Tell replaces the janitor's orders.
func (j *Janitor[T]) Tell(orders T) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	// A janitor that somebody has killed is no reason to stop the work.
	_ = json.NewEncoder(j.input).Encode(orders)
}

// Dismiss ends the janitor, which then cleans nothing.
func (j *Janitor[T]) Dismiss() {
	_ = j.process.Process.Kill()
	_ = j.process.Wait()
}
