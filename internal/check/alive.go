package check

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// particulars are the parts of a panic's text that vary from run to run.
var particulars = regexp.MustCompile(`"[^"]*"|\S*\d\S*`)

// IsExit reports whether a finding says that a controller exited with no panic.
func IsExit(finding verdict.Finding) bool {
	return finding.Check == scenario.CheckAlive && strings.HasSuffix(finding.Cause, "|"+string(history.Exited))
}

// IsUnanswered reports whether a finding is about a call that no mock or server could answer.
func IsUnanswered(finding verdict.Finding) bool {
	return finding.Check == scenario.CheckExpect && strings.Contains(finding.Cause, "|"+unansweredCause)
}

const unansweredCause = "unanswered "

// alive reports the marks that a controller brought on itself.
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
			finding.Cause += particulars.ReplaceAllString(reason, "")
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

// unanswered fails what the run had no true answer to, since a pass would then prove nothing.
func unanswered(h *history.History, found *findings) {
	for i := range h.Entries {
		entry := &h.Entries[i]
		if call := entry.Call; call != nil && call.Route == "" {
			address, _, _ := strings.Cut(call.URL, "?")
			why := "no mock answers for that host"
			if call.Mock != "" {
				why = "mock " + call.Mock + " has no such route"
			}
			found.add(i, verdict.Finding{
				Check: scenario.CheckExpect, Cause: unansweredCause + "call", Mock: call.Mock, Verb: call.Method,
				Message: fmt.Sprintf("%s called %s %s, and %s", entry.Controller, call.Method, address, why),
			})
		}
		if request := entry.Request; request != nil && request.Code == http.StatusNotImplemented && request.Fault == "" {
			found.add(i, verdict.Finding{
				Check: scenario.CheckExpect, Cause: unansweredCause + request.Subresource, Object: &request.Key, Verb: request.Verb,
				Message: fmt.Sprintf("this backend does not support %s's request to %s: %s", entry.Controller, describe(request), firstLine(request.Error)),
			})
		}
	}
}

// describe names a request, as in "update foo/web/status".
func describe(request *history.Request) string {
	return strings.TrimSuffix(request.Verb+" "+request.Key.String()+"/"+request.Subresource, "/")
}
