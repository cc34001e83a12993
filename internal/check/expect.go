package check

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// IsUnanswered reports whether a finding is about a call that no mock or server could answer.
func IsUnanswered(finding verdict.Finding) bool {
	return finding.Check == scenario.CheckExpect && strings.Contains(finding.Cause, "|"+unansweredCause)
}

const (
	unansweredCause = "unanswered "
	pasteThis       = "To answer it, put this under `mocks` in the project file: "
)

// unanswered reports calls that no mock or backend supports, since a pass would then prove nothing.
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
				Message: fmt.Sprintf("%s called %s %s, and %s. %s%s", entry.Controller, call.Method, address, why,
					pasteThis, mock.SuggestForRequest(call.Mock, call.Method, address, h.Namespace)),
			})
		}
		if request := entry.Request; request != nil && request.Code == http.StatusNotImplemented && request.Fault == "" {
			why := firstLine(request.Error)
			if asked := request.Unmocked; asked != nil {
				if !asked.Logs {
					why += ", which runs " + strconv.Quote(asked.Command())
				}
				why += ". " + pasteThis + mock.SuggestForPod(*asked)
			}
			found.add(i, verdict.Finding{
				Check: scenario.CheckExpect, Cause: unansweredCause + request.Subresource, Object: &request.Key, Verb: request.Verb,
				Message: fmt.Sprintf("this backend does not support %s's request to %s: %s", entry.Controller, describe(request), why),
			})
		}
	}
}
