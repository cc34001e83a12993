package check

import (
	"fmt"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func judgeIdempotent(e Evidence) Outcome {
	if !hasMark(e.History, history.ProbeBegan) {
		return nothingToJudge("no running controller had anything to reconcile when the run was at rest")
	}
	return Outcome{Findings: Idempotent(e.History)}
}

// Idempotent reports what controllers did during probes, when there was nothing left to do. New
// input, such as a mock's reply that differs from its last, ends the judging of a probe.
func Idempotent(h *history.History) []verdict.Finding {
	type query struct{ mock, method, url string }
	found := newFindings(h)
	lastReply := map[query]string{}
	probe, probing := "", false
	for i := range h.Entries {
		switch entry := &h.Entries[i]; {
		case model.IsMark(entry, history.ProbeBegan):
			probe, probing = entry.Mark.Text, true
		case model.IsMark(entry, history.ProbeEnded), model.IsInput(entry):
			probing = false
		case entry.Call != nil && entry.Call.IsEffect():
			if call := entry.Call; probing {
				found.add(i, verdict.Finding{
					Check: scenario.CheckIdempotent, Cause: "effect " + call.Route, Mock: call.Mock,
					Message: fmt.Sprintf("at rest, %s made %s call %s of mock %s, which has an effect", probe, entry.Controller, call.Route, call.Mock),
				})
			}
		case entry.Call != nil:
			asked := query{entry.Call.Mock, entry.Call.Method, entry.Call.URL}
			if last, repeated := lastReply[asked]; repeated && last != entry.Call.ReplyDigest {
				probing = false
			}
			lastReply[asked] = entry.Call.ReplyDigest
		case entry.Request != nil && probing && !entry.Request.DryRun:
			judgeProbedWrites(i, entry, probe, found)
		}
	}
	return found.list
}

func judgeProbedWrites(i int, entry *history.Entry, probe string, found *findings) {
	for _, write := range entry.Request.Writes {
		if !model.Stored(write) {
			continue
		}
		edit := model.EditOf(entry.Request, write)
		if write.Changed() {
			found.add(i, editFinding(edit, scenario.CheckIdempotent, "change",
				fmt.Sprintf("at rest, after %s and with no new input, %s %s", probe, entry.Controller, describeEdit(edit))))
		} else if entry.Request.Verb != "create" { // Asking for a token is a create that is meant to change nothing.
			finding := editFinding(edit, scenario.CheckIdempotent, "needless write",
				fmt.Sprintf("at rest, after %s, %s sent a write that changed nothing: %s", probe, entry.Controller, describe(entry.Request)))
			finding.Severity = verdict.SeverityWarning
			found.add(i, finding)
		}
	}
}
