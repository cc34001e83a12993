package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// longestStory is how many events a story has at most.
const longestStory = 10

// tell sums up a run as the few events that led to a finding: the scenario's acts, the faults, the
// external effects and the outcome.
func tell(h *history.History, finding verdict.Finding) []string {
	if h == nil {
		return []string{finding.Message}
	}
	entries := h.Entries
	if finding.Entry >= 0 && finding.Entry < len(entries) {
		entries = entries[:finding.Entry+1]
	}
	n := narrator{effects: map[string]bool{}}
	for i := range entries {
		n.hear(&entries[i])
	}
	if len(entries) == 0 || entries[len(entries)-1].Call == nil || finding.Mock == "" {
		n.say(finding.Message)
	}
	if len(n.story) > longestStory {
		return slices.Concat(n.story[:2], []string{"…"}, n.story[len(n.story)-longestStory+3:])
	}
	return n.story
}

type narrator struct {
	story []string
	// effects holds the effects that were told already.
	effects map[string]bool
	crashed bool
}

func (n *narrator) say(event string) {
	if len(n.story) == 0 || n.story[len(n.story)-1] != event {
		n.story = append(n.story, event)
	}
}

func (n *narrator) hear(entry *history.Entry) {
	if call := entry.Call; call != nil {
		n.hearCall(call)
	}
	if request := entry.Request; request != nil && request.Fault != "" {
		n.say(struck(request.Fault, requestName(request)))
	}
	if entry.Mark == nil {
		return
	}
	switch mark := entry.Mark; mark.Kind {
	case history.StepBegan:
		if verb, _, _ := strings.Cut(mark.Text, " "); slices.Contains([]string{"apply", "patch", "delete", "restart", "stop", "start", "restore"}, verb) {
			n.say(mark.Text)
		}
	case history.FaultFired:
		if action, watch, _ := strings.Cut(mark.Text, " at "); scenario.Action(action).OnWatch() {
			if last := len(n.story) - 1; scenario.Action(action) == scenario.FaultRewind && last >= 0 && n.story[last] == "restart" {
				n.story = n.story[:last]
			}
			n.say(struck(scenario.Action(action), watch))
		}
	case history.Crashed:
		n.crashed = true
	case history.Started:
		if n.crashed {
			n.say("restart")
		}
		n.crashed = false
	case history.CleanupBegan:
		n.say("the reconciled objects are deleted")
	}
}

func (n *narrator) hearCall(call *history.Call) {
	name := call.Mock + " " + call.Route
	if call.IsEffect() {
		effect := name + " accepted"
		if call.Receipt.Mail != nil {
			effect = "mail accepted"
		}
		if n.effects[name] {
			effect += " again"
		}
		n.effects[name] = true
		n.story = append(n.story, effect)
	}
	if call.Fault != "" {
		n.say(struck(call.Fault, "the "+call.Route+" call to "+call.Mock))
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

func struck(action scenario.Action, target string) string {
	return fmt.Sprintf(faultWording[action], target)
}
