package rehearse

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Play runs a story written in Go against all of the suite's Controllers, and applies the checks. A
// step that fails ends the story. The story is called once for each backend, and again if the
// virtual clock stalls. If it panics or stops its test, Play does the same once the run is closed.
func (r *Runner) Play(ctx context.Context, name string, story func(*Session)) Result {
	s := &scenario.Scenario{Name: name, At: callerPosition()}
	results, err := r.driver.JudgeLive(ctx, s, func(judge *engine.Engine, job verdict.Job) verdict.Result {
		var interrupted func()
		result := judge.JudgeLive(ctx, job, func(live *engine.Live) {
			if interrupted = runStory(story, &Session{live: live}); interrupted != nil {
				live.Abort(s.At, errors.New("the story was interrupted"))
			}
		})
		if interrupted != nil {
			interrupted()
		}
		return result
	})
	if err != nil {
		return Result{Verdict: Error, Report: err.Error()}
	}
	return resultOf(results)
}

// storyOver is the panic with which a failed step leaves its story.
type storyOver struct{}

// runStory runs a story on its own goroutine, which t.Fatal may end. If the story panics or exits
// its goroutine, the returned function does the same to its caller.
func runStory(story func(*Session), session *Session) (interrupted func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		interrupted = runtime.Goexit
		defer func() {
			switch value := recover().(type) {
			case nil:
			case storyOver:
				interrupted = nil
			case runtime.Error:
				stack := debug.Stack()
				interrupted = func() { panic(fmt.Errorf("%w\n\n%s", value, stack)) }
			default:
				interrupted = func() { panic(value) }
			}
		}()
		story(session)
		interrupted = nil
	}()
	<-done
	return interrupted
}

// callerPosition is the innermost call from outside this package.
func callerPosition() scenario.Position {
	var counters [8]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(1, counters[:])])
	own, _ := frames.Next()
	prefix := strings.TrimSuffix(own.Function, "callerPosition")
	for {
		if frame, more := frames.Next(); !more || !strings.HasPrefix(frame.Function, prefix) {
			return scenario.Position{File: frame.File, Line: frame.Line, Column: 1}
		}
	}
}
