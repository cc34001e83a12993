package run

import (
	"errors"
	"fmt"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/scheduler"
	"github.com/rehearse/rehearse/internal/engine/supervisor"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Failure is a step that did not go as the scenario says.
type Failure struct {
	Object  *kube.Key
	Message string
	Diff    []verdict.Difference
	// Final says that no wait can mend it, as when there have been too many calls.
	Final bool
	// unrecovered says that the real clock's time to recover from a fault ran out.
	unrecovered bool
}

func (f *Failure) Error() string { return f.Message }

// Failf returns a failure about an object, which may be nil.
func Failf(object *kube.Key, format string, args ...any) *Failure {
	return &Failure{Object: object, Message: fmt.Sprintf(format, args...)}
}

// BadInput is a mistake in a scenario that shows only when it runs. With no place, it gets its step's.
type BadInput struct {
	At  scenario.Position
	Err error
}

func (b *BadInput) Error() string { return fmt.Sprintf("%v: %v", b.At, b.Err) }
func (b *BadInput) Unwrap() error { return b.Err }

// Mistake makes bad input of an error, which may be nil.
func Mistake(err error) error { return mistakeAt(scenario.Position{}, err) }

func mistakeAt(at scenario.Position, err error) error {
	if err == nil || errors.As(err, new(*BadInput)) {
		return err
	}
	return &BadInput{at, err}
}

// Skipped is the reason that a scenario cannot run here.
type Skipped string

func (s Skipped) Error() string { return string(s) }

// TooLong is the reason to skip a scenario that waits longer than the real clock allows.
func TooLong(length time.Duration) Skipped {
	return Skipped(fmt.Sprintf("it waits for %v, which needs the virtual clock: the fake, and a controller that is in process or has `go:` in the project file", length))
}

var (
	errEffectDoubled = errors.New("an effect happened too often")
	// errProbed ends a probing run that has nothing more to learn.
	errProbed = errors.New("the probes are done")
)

// isInHistory reports whether a run ended for a reason that the checks will find.
func isInHistory(err error) bool {
	return errors.Is(err, errEffectDoubled) || errors.Is(err, scheduler.ErrRestless) || errors.Is(err, supervisor.ErrExited)
}
