package check

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// variableParts matches the parts of a panic's text that vary from run to run.
var variableParts = regexp.MustCompile(`"[^"]*"|\S*\d\S*`)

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
			finding.Message = fmt.Sprintf("%s panicked: %s", name, strings.TrimPrefix(firstLine(mark.Text), "panic: "))
			_, reason, _ := strings.Cut(firstLine(mark.Text), "runtime error: ")
			finding.Cause += variableParts.ReplaceAllString(reason, "")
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
