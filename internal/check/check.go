// Package check judges histories. Every check is a pure function of what was recorded, and knows
// nothing of any particular controller or backend.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// findings collects what the checks find in one history, without repeats.
type findings struct {
	history *history.History
	list    []verdict.Finding
	byCause map[string][]int
}

func newFindings(h *history.History) *findings {
	return &findings{history: h, byCause: map[string][]int{}}
}

// add completes a finding that happened at an entry. Its Cause need only tell it from the other
// ways to fail its check. A repeat on the same object adds its fields to the first finding, and a
// repeat on another object is dropped unless it concerns other fields, so that no waiver can hide
// more than it says.
func (f *findings) add(entry int, finding verdict.Finding) {
	finding.Entry, finding.Step = entry, f.history.Entries[entry].Step
	if finding.Severity == "" {
		finding.Severity = verdict.SeverityError
	}
	if finding.Controller == "" {
		finding.Controller = f.history.Entries[entry].Controller
	}
	subject := finding.Mock
	if finding.Object != nil {
		subject = finding.Object.GroupKind().String()
	}
	finding.Cause = strings.Join([]string{string(finding.Check), finding.Controller, subject, finding.Verb, finding.Cause}, "|")

	for _, i := range f.byCause[finding.Cause] {
		earlier := &f.list[i]
		fresh := slices.DeleteFunc(slices.Clone(finding.Diff), func(d verdict.Difference) bool {
			return slices.ContainsFunc(earlier.Diff, func(known verdict.Difference) bool { return known.Path == d.Path })
		})
		if len(fresh) == 0 {
			return
		}
		if finding.Object != nil && *earlier.Object == *finding.Object {
			earlier.Diff = append(earlier.Diff, fresh...)
			earlier.Waiver = waiverFor(*earlier)
			return
		}
	}
	finding.Waiver = waiverFor(finding)
	f.byCause[finding.Cause] = append(f.byCause[finding.Cause], len(f.list))
	f.list = append(f.list, finding)
}

func paths(differences []verdict.Difference) []string {
	all := make([]string, len(differences))
	for i, difference := range differences {
		all[i] = difference.Path
	}
	return all
}

// fieldList names a few of the differing fields for a message.
func fieldList(differences []verdict.Difference) string {
	const shown = 3
	names := paths(differences)
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func times(n int) string {
	switch n {
	case 0:
		return "not at all"
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return fmt.Sprintf("%d times", n)
}

func firstLine(text string) string {
	const longest = 200
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return line
}

func isMark(entry *history.Entry, kinds ...history.MarkKind) bool {
	return entry.Mark != nil && slices.Contains(kinds, entry.Mark.Kind)
}

// findMark returns the index of the first mark of these kinds from an entry on, or len(h.Entries).
func findMark(h *history.History, from int, kinds ...history.MarkKind) int {
	for i := from; i < len(h.Entries); i++ {
		if isMark(&h.Entries[i], kinds...) {
			return i
		}
	}
	return len(h.Entries)
}

// endOfSteps returns the index of the first entry that follows the scenario's own story.
func endOfSteps(h *history.History) int {
	return findMark(h, 0, history.ProbeBegan, history.CleanupBegan)
}

// isInput reports whether the scenario or the harness gave the controller something new to act on.
func isInput(entry *history.Entry) bool { return entry.Input != nil && !entry.Input.Key.IsChatter() }

// stored reports whether a write concerns a kept object that is no Event or Lease. Reviews and
// tokens are answered and never kept.
func stored(write history.Write) bool {
	object := write.Object()
	return object != nil && object.GetUID() != "" && !kube.KeyOf(object).IsChatter()
}

// deed is what a write did to an object.
type deed struct {
	// verb is the one that a waiver names, and past the one that a sentence uses.
	verb, past string
	object     kube.Key
	diff       []verdict.Difference
}

func deedOf(request *history.Request, write history.Write) deed {
	d := deed{verb: request.Verb, past: "changed", object: kube.KeyOf(write.Object())}
	switch {
	case write.Before == nil:
		d.past = "created"
	case request.Subresource == "eviction":
		d.verb, d.past = "delete", "evicted"
	case strings.HasPrefix(request.Verb, "delete"):
		d.past = "deleted"
	default:
		d.diff = diff.Objects(write.Before, write.After)
	}
	return d
}

func (d deed) String() string {
	if len(d.diff) == 0 {
		return d.past + " " + d.object.String()
	}
	return fmt.Sprintf("%s %s (%s)", d.past, d.object, fieldList(d.diff))
}

func (d deed) finding(check scenario.Check, cause, message string) verdict.Finding {
	return verdict.Finding{Check: check, Cause: cause, Message: message, Object: &d.object, Verb: d.verb, Diff: d.diff}
}
