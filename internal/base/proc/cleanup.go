package proc

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"sync"
	"time"
)

// cleanupVariable tells a copy of this program which Cleanup it is the watchdog for.
const cleanupVariable = "REHEARSE_WATCHDOG"

// Cleanup is a function to run if this process dies. T lists what to clean up, and is sent as JSON.
type Cleanup[T any] struct{ name string }

// RegisterCleanup must initialize a package variable. In the watchdog for this name it never
// returns: it waits for the parent to die, calls clean with the last list, and exits.
func RegisterCleanup[T any](name string, clean func(ctx context.Context, leftovers T) error) Cleanup[T] {
	if os.Getenv(cleanupVariable) == name {
		os.Exit(awaitParent(clean))
	}
	return Cleanup[T]{name}
}

func awaitParent[T any](clean func(context.Context, T) error) (exitCode int) {
	var last *T
	for input, next := json.NewDecoder(os.Stdin), new(T); input.Decode(next) == nil; next = new(T) {
		last = next
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	if last != nil && clean(ctx, *last) != nil {
		return 1
	}
	return 0
}

// Watchdog runs a Cleanup if this process dies before Stop. A nil Watchdog does nothing.
type Watchdog[T any] struct {
	process   watchdog
	mu        sync.Mutex
	leftovers T
}

// Start starts a watchdog with a first list of what to clean up.
func (c Cleanup[T]) Start(leftovers T) (*Watchdog[T], error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(program)
	command.Env, command.SysProcAttr = append(command.Environ(), cleanupVariable+"="+c.name), detached()
	process, err := startWatchdog(command)
	if err != nil {
		return nil, err
	}
	w := &Watchdog[T]{process: process}
	w.Update(func(list *T) { *list = leftovers })
	return w, nil
}

// Update changes the list of what to clean up.
func (w *Watchdog[T]) Update(change func(leftovers *T)) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.leftovers)
	if line, err := json.Marshal(w.leftovers); err == nil {
		w.process.send(string(line))
	}
}

// Stop ends the watchdog, which then cleans up nothing.
func (w *Watchdog[T]) Stop() {
	if w != nil {
		w.process.stop()
	}
}
