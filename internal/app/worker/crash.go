package worker

import (
	"fmt"
	"reflect"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const (
	// exitGrace is how long after its link broke a worker may take to exit.
	exitGrace = 10 * time.Second
	lastLines = 20
	// exitCrashed is the status that the Go runtime ends a crashed program with.
	exitCrashed = 2
)

var (
	crashLine = regexp.MustCompile(`(?m)(panic|fatal error): .*$`)
	// stackHeader opens the first stack after a crash, that of the goroutine to blame.
	stackHeader = regexp.MustCompile(`(?m)^goroutine \d+ .*\[running.*\]:$`)
	// frame matches a function outside the standard library: one whose import path begins with a
	// host, or is in the program's own module, which need not have one.
	frame = regexp.MustCompile(`(?m)^(?:created by )?((?:[\w-]+\.[\w.-]+/|main\.|` + regexp.QuoteMeta(mainModule()) + `[./])\S+).*\n\t(.+:\d+)`)
	// ownCode begins the name of each of Rehearse's internal functions.
	ownCode = strings.SplitAfter(reflect.TypeFor[Pool]().PkgPath(), "/internal/")[0]
)

func mainModule() string {
	if info, found := debug.ReadBuildInfo(); found && info.Main.Path != "" {
		return info.Main.Path
	}
	return "main"
}

// explainExit turns the end of a worker into the result of the job that it had.
func (w *process) explainExit(job verdict.Job, backend string) verdict.Result {
	select {
	case <-w.exited:
	case <-time.After(min(exitGrace, w.silence)):
		return Unjudged(job, backend, "the worker process stopped answering"+lastOutput(w.output.String()))
	}
	state := w.command.ProcessState
	if !state.Exited() || state.ExitCode() == exitUnlinked {
		return Unjudged(job, backend, fmt.Sprintf("the worker process stopped answering (%s)%s", state, lastOutput(w.output.String())))
	}
	return judgeExit(job, backend, state.ExitCode(), w.output.String())
}

// judgeExit blames the controller for an exit or a crash, unless the harness caused it.
func judgeExit(job verdict.Job, backend string, code int, output string) verdict.Result {
	result := Unjudged(job, backend, "")
	finding := verdict.Finding{
		Check: scenario.CheckAlive, Severity: verdict.SeverityError, At: job.Scenario.At, Step: -1, Entry: -1,
		Message: fmt.Sprintf("the controller exited with status %d", code),
		Cause:   fmt.Sprintf("alive: exit %d", code),
		Detail:  tailOf(output),
	}
	if len(job.Scenario.Controllers) == 1 {
		finding.Controller = job.Scenario.Controllers[0]
	}
	if headline, stack := findCrash(output); code == exitCrashed && headline != "" {
		finding.Detail = headline + "\n\n" + stack
		function, place := "", ""
		if top := frame.FindStringSubmatch(stack); top != nil {
			function, place = top[1], top[2]
		}
		switch {
		case strings.Contains(headline, "synctest"):
			result.Reason = "the controller shares a channel or timer between runs, which the virtual clock cannot serve; run it as an executable\n" + finding.Detail
			return result
		case strings.HasPrefix(function, ownCode) && !strings.Contains(place, "_test.go:"):
			result.Reason = "Rehearse itself crashed; please report this\n" + finding.Detail
			return result
		}
		finding.Message = "the controller crashed with " + headline
		finding.Cause = "alive: crash at " + place
	}
	result.Verdict, result.Findings = verdict.Fail, []verdict.Finding{finding}
	for i, outcome := range result.Checks {
		result.Checks[i].Reason = "the record of the run ended with the controller's process"
		if outcome.Check == scenario.CheckAlive {
			result.Checks[i] = verdict.CheckOutcome{Check: outcome.Check, Status: verdict.Broken}
		}
	}
	return result
}

// findCrash returns the runtime's panic or fatal error line, and the stack of the goroutine that crashed.
func findCrash(output string) (headline, stack string) {
	headers := stackHeader.FindAllStringIndex(output, -1)
	if headers == nil {
		return "", ""
	}
	start := headers[len(headers)-1][0]
	lines := crashLine.FindAllString(output[:start], -1)
	if lines == nil {
		return "", ""
	}
	stack, _, _ = strings.Cut(output[start:], "\n\n")
	return lines[len(lines)-1], strings.TrimSpace(stack)
}

func tailOf(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(len(lines)-lastLines, 0):], "\n")
}

func lastOutput(output string) string {
	if tail := tailOf(output); tail != "" {
		return "; its last output:\n" + tail
	}
	return ""
}
