package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// longestStory is how many events a story has at most.
const longestStory = 10

// summarize reduces a run to the few events that led to a finding: the scenario's acts, the faults, the
// external effects and the outcome.
func summarize(h *history.History, finding verdict.Finding) []string {
	if h == nil {
		return []string{finding.Message}
	}
	entries := h.Entries
	if finding.Entry >= 0 && finding.Entry < len(entries) {
		entries = entries[:finding.Entry+1]
	}
	s := summary{effects: map[string]bool{}}
	for i := range entries {
		s.addEntry(&entries[i])
	}
	if len(entries) == 0 || entries[len(entries)-1].Call == nil || finding.Mock == "" {
		s.add(finding.Message)
	}
	if len(s.story) > longestStory {
		return slices.Concat(s.story[:2], []string{"…"}, s.story[len(s.story)-longestStory+3:])
	}
	return s.story
}

type summary struct {
	story []string
	// effects holds the effects that are already in the story.
	effects map[string]bool
	crashed bool
}

func (s *summary) add(event string) {
	if len(s.story) == 0 || s.story[len(s.story)-1] != event {
		s.story = append(s.story, event)
	}
}

func (s *summary) addEntry(entry *history.Entry) {
	if call := entry.Call; call != nil {
		s.addCall(call)
	}
	if request := entry.Request; request != nil && request.Fault != "" {
		s.add(describeFault(request.Fault, requestName(request)))
	}
	if entry.Mark == nil {
		return
	}
	switch mark := entry.Mark; mark.Kind {
	case history.StepBegan:
		if verb, _, _ := strings.Cut(mark.Text, " "); slices.Contains([]string{"apply", "patch", "delete", "restart", "stop", "start", "restore"}, verb) {
			s.add(mark.Text)
		}
	case history.FaultFired:
		if mark.Action.OnWatch() {
			if last := len(s.story) - 1; mark.Action == scenario.FaultRewind && last >= 0 && s.story[last] == "restart" {
				s.story = s.story[:last]
			}
			s.add(describeFault(mark.Action, strings.TrimPrefix(mark.Text, string(mark.Action)+" at ")))
		}
	case history.Crashed:
		s.crashed = true
	case history.Started:
		if s.crashed {
			s.add("restart")
		}
		s.crashed = false
	case history.CleanupBegan:
		s.add("the reconciled objects are deleted")
	}
}

func (s *summary) addCall(call *history.Call) {
	name := call.Mock + " " + call.Route
	if call.IsEffect() {
		effect := name + " accepted"
		if call.Receipt.Mail != nil {
			effect = "mail accepted"
		}
		if s.effects[name] {
			effect += " again"
		}
		s.effects[name] = true
		s.story = append(s.story, effect)
	}
	if call.Fault != "" {
		s.add(describeFault(call.Fault, "the "+call.Route+" call to "+call.Mock))
	}
}

// requestName words a request, as in "the status patch of foo/web".
func requestName(request *history.Request) string {
	verb := request.Verb
	if verb == "watch" {
		verb = "list"
	}
	return fmt.Sprintf("the %s of %s", strings.TrimSpace(request.Subresource+" "+verb), request.Key)
}

var faultWording = map[scenario.Action]string{
	scenario.FaultError:       "%s is refused",
	scenario.FaultConflict:    "a rival writes just before %s",
	scenario.FaultLostReply:   "the reply to %s is lost",
	scenario.FaultDelay:       "%s is slow",
	scenario.FaultCrashBefore: "crash before %s",
	scenario.FaultCrashAfter:  "crash after %s",
	scenario.FaultStale:       "%s lags",
	scenario.FaultDropWatch:   "%s loses events",
	scenario.FaultRewind:      "restart, with %s showing the past",
}

func describeFault(action scenario.Action, target string) string {
	return fmt.Sprintf(faultWording[action], target)
}
