package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// longestStory is how many events a story has at most, unless it has more faults than that.
const longestStory = 10

// summarize reduces a run to the few events that led to a finding: the scenario's acts, the faults, the
// external effects, the controller's offending write and the outcome. Steps that have a name are told by it.
func summarize(h *history.History, finding verdict.Finding, steps ...scenario.Step) []string {
	if h == nil {
		return []string{finding.Message}
	}
	entries := h.Entries
	if finding.Entry >= 0 && finding.Entry < len(entries) {
		entries = entries[:finding.Entry+1]
	}
	s := summary{steps: steps, effects: map[string]bool{}, essential: map[string]bool{}, armed: map[scenario.Action]int{}}
	offending, write := offendingWrite(entries, finding)
	for i := range entries {
		// A fault on the request has named it.
		if s.addEntry(&entries[i]); i == offending && entries[i].Request.Fault == "" {
			s.addEssential(write)
		}
	}
	if len(entries) == 0 || entries[len(entries)-1].Call == nil || finding.Mock == "" {
		s.add(finding.Message)
	}
	s.addLateFaults(h.Entries[len(entries):])
	return s.shortened()
}

type summary struct {
	steps []scenario.Step
	story []string
	// effects holds the effects that are already in the story.
	effects map[string]bool
	// essential holds the events that no cut may remove.
	essential map[string]bool
	// armed holds the length that the story had when each sort of fault was last set.
	armed   map[scenario.Action]int
	crashed bool
}

func (s *summary) add(event string) {
	if len(s.story) == 0 || s.story[len(s.story)-1] != event {
		s.story = append(s.story, event)
	}
}

func (s *summary) addEssential(event string) {
	s.essential[event] = true
	s.add(event)
}

// addLateFaults adds the faults that were recorded only after the finding, as one on a watch is when
// its effect shows, and a slow request when it ends. Each stands where it was set, or else before the outcome.
func (s *summary) addLateFaults(entries []history.Entry) {
	for i := range entries {
		action, event := faultOf(&entries[i])
		if event == "" || s.essential[event] {
			continue
		}
		at, known := s.armed[action]
		if last := len(s.story) - 1; !known || at > last {
			at = max(last, 0)
		}
		s.story, s.essential[event] = slices.Insert(s.story, at, event), true
		for other, place := range s.armed {
			if place >= at {
				s.armed[other]++
			}
		}
	}
}

// shortened keeps the start, the first of each essential event, and as much of the end as fits.
func (s *summary) shortened() []string {
	const start, gap = 2, "…"
	story := s.story
	for end := start + 1; len(story) > longestStory && end < len(s.story); end++ {
		story = nil
		for i, event := range s.story {
			if i < start || i >= end || s.essential[event] && slices.Index(s.story, event) == i {
				story = append(story, event)
			} else if story[len(story)-1] != gap {
				story = append(story, gap)
			}
		}
	}
	return story
}

// offendingWrite finds, for a finding about an object's state, the controller's last write since the
// first fault that made the difference. A finding that is itself a request has it in its message.
func offendingWrite(entries []history.Entry, finding verdict.Finding) (at int, event string) {
	since := slices.IndexFunc(entries, func(entry history.Entry) bool {
		return model.IsMark(&entry, history.FaultFired, history.Restored, history.Upgraded) || entry.Mark != nil && armedBy(entry.Mark) != ""
	})
	if finding.Object == nil || since < 0 || finding.Entry == len(entries)-1 && entries[finding.Entry].Request != nil {
		return -1, ""
	}
	for i := len(entries) - 1; i > since; i-- {
		for _, edit := range model.Edits(&entries[i]) {
			if explains(edit, finding) {
				return i, fmt.Sprintf("%s %s %s", cmp.Or(entries[i].Controller, "the controller"), edit.Past, edit.Key)
			}
		}
	}
	return -1, ""
}

func explains(edit model.Edit, finding verdict.Finding) bool {
	object, prefix := *finding.Object, edit.Object().GetGenerateName()
	if edit.Key.GroupKind() != object.GroupKind() || edit.Key.Namespace != object.Namespace {
		return false
	}
	// Of several objects under one name, the finding has any one.
	counted := len(finding.Diff) > 0 && finding.Diff[0].Path == equiv.CountPath
	alike := edit.Key == object || prefix != "" && strings.HasPrefix(object.Name, prefix) || counted && prefix == ""
	switch {
	case strings.HasSuffix(finding.Cause, "too many"):
		return alike && edit.Before == nil
	case strings.HasSuffix(finding.Cause, "too few"):
		return alike && strings.HasPrefix(edit.Verb, "delete")
	case edit.Key != object:
		return false
	case edit.Before == nil || edit.After == nil:
		return true
	}
	return slices.ContainsFunc(diff.Objects(edit.Before, edit.After), func(changed verdict.Difference) bool {
		return slices.ContainsFunc(finding.Diff, func(wrong verdict.Difference) bool {
			return diff.Covers(changed.Path, wrong.Path) || diff.Covers(wrong.Path, changed.Path)
		})
	})
}

// armedBy returns the fault that a step sets, if it is such a step.
func armedBy(mark *history.Mark) scenario.Action {
	if words := strings.Fields(mark.Text); mark.Kind == history.StepBegan && len(words) > 1 && words[0] == "fault" {
		return scenario.Action(words[1])
	}
	return ""
}

// faultOf words the fault that an entry records, if any.
func faultOf(entry *history.Entry) (action scenario.Action, event string) {
	var target string
	switch {
	case entry.Call != nil && entry.Call.Fault == scenario.FaultPauseLeader, entry.Request != nil && entry.Request.Fault == scenario.FaultPauseLeader:
		return "", "" // It is recorded when the pause is over, so the mark tells of it.
	case entry.Call != nil && entry.Call.Fault != "":
		action, target = entry.Call.Fault, "the "+entry.Call.Route+" call to "+entry.Call.Mock
	case entry.Request != nil && entry.Request.Fault != "":
		action, target = entry.Request.Fault, requestName(entry.Request)
	case model.IsMark(entry, history.FaultFired) && (entry.Mark.Action.OnWatch() || entry.Mark.Action == scenario.FaultPauseLeader):
		action, target = entry.Mark.Action, strings.TrimPrefix(entry.Mark.Text, string(entry.Mark.Action)+" at ")
	default:
		return "", ""
	}
	return action, fmt.Sprintf(cmp.Or(faultWording[action], string(action)+" at %s"), target)
}

func (s *summary) addEntry(entry *history.Entry) {
	if call := entry.Call; call != nil {
		s.addCall(call)
	}
	if action, event := faultOf(entry); event != "" {
		if last := len(s.story) - 1; action == scenario.FaultRewind && last >= 0 && s.story[last] == "restart" {
			s.story = s.story[:last]
		}
		s.addEssential(event)
	}
	if entry.Mark == nil {
		return
	}
	switch mark := entry.Mark; mark.Kind {
	case history.StepBegan:
		if verb, _, _ := strings.Cut(mark.Text, " "); slices.Contains([]string{"apply", "patch", "delete", "restart", "stop", "start", "restore", "upgrade"}, verb) {
			s.add(cmp.Or(s.nameOf(entry.Step), mark.Text))
		}
		if action := armedBy(mark); action != "" {
			s.armed[action] = len(s.story)
		}
	case history.Crashed:
		s.crashed = true
	case history.Started:
		if s.crashed {
			s.add("restart")
		}
		s.crashed = false
	case history.TookOver:
		s.add("the standby takes over")
	case history.Resumed:
		s.add("the old leader resumes")
	case history.CleanupBegan:
		s.add("the reconciled objects are deleted")
	}
}

func (s *summary) nameOf(step int) string {
	if step < len(s.steps) {
		return s.steps[step].Name
	}
	return ""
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
	scenario.FaultKillLeader:  "the leader is killed after %s",
	scenario.FaultPauseLeader: "the leader is paused at %s",
	scenario.FaultStale:       "%s lags",
	scenario.FaultDropWatch:   "%s loses events",
	scenario.FaultRewind:      "restart, with %s showing the past",
}
