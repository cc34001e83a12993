package check

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// variableParts matches the parts of a panic's text that vary from run to run.
var variableParts = regexp.MustCompile(`"[^"]*"|\S*\d\S*`)

// loggedPanic matches the field in which Kubernetes' libraries log a panic's value, as text or as JSON.
var loggedPanic = regexp.MustCompile(`\bpanic"?[=:] ?("(?:[^"\\]|\\.)*")`)

// panicReason returns a panic's value, without the log line around it.
func panicReason(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	if field := loggedPanic.FindStringSubmatch(line); field != nil {
		if value, err := strconv.Unquote(field[1]); err == nil {
			return firstLine(value)
		}
	}
	return strings.TrimPrefix(firstLine(text), "panic: ")
}

// IsExit reports whether a finding says that a controller exited with no panic.
func IsExit(finding verdict.Finding) bool {
	return finding.Check == scenario.CheckAlive && strings.HasSuffix(finding.Cause, "|"+string(history.Exited))
}

// alive reports panics, exits and leaked goroutines.
func alive(h *history.History, found *findings) {
	panicked := map[string]bool{}
	for i := range h.Entries {
		entry := &h.Entries[i]
		if entry.Mark == nil {
			continue
		}
		mark, name := entry.Mark, entry.Controller
		finding := verdict.Finding{Check: scenario.CheckAlive, Cause: string(mark.Kind), Detail: mark.Text}
		switch mark.Kind {
		case history.Started:
			panicked[name] = false
			continue
		case history.Panicked:
			panicked[name] = true
			reason := panicReason(mark.Text)
			finding.Message = fmt.Sprintf("%s panicked: %s", name, reason)
			finding.Cause += variableParts.ReplaceAllString(strings.TrimPrefix(reason, "runtime error: "), "")
		case history.Exited:
			if panicked[name] {
				continue
			}
			finding.Message = strings.TrimSuffix(fmt.Sprintf("%s exited: %s", name, firstLine(mark.Text)), ": ")
		case history.Leaked:
			finding.Severity = verdict.SeverityWarning
			finding.Message = fmt.Sprintf("goroutines of %s outlived it", name)
		default:
			continue
		}
		found.add(i, finding)
	}
}
