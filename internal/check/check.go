// Package check judges histories. Every check is a pure function of what was recorded, and knows
// nothing of any particular controller or backend.
package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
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

const (
	likewise     = "Likewise: "
	mostLikewise = 3
)

// add completes a finding that happened at an entry. The caller's Cause need only be unique within
// its check. A repeated cause is dropped unless it has new fields, which a waiver of the first
// finding's fields must not hide. New fields of the same object join the first finding.
func (f *findings) add(entry int, finding verdict.Finding) {
	if f.history.Entries[entry].Previous {
		return // It is not the doing of the release under test.
	}
	finding.Entry, finding.Step = entry, f.history.Entries[entry].Step
	finding.Message = abbreviate(finding.Message)
	if request := f.history.Entries[entry].Request; request != nil {
		finding.Code = request.Code
	}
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
			// Of several objects that are wrong at one checkpoint, any may be the one that explains the rest.
			if earlier.Entry == entry && earlier.Message != finding.Message && strings.Count(earlier.Detail, likewise) < mostLikewise {
				earlier.Detail = strings.TrimSpace(earlier.Detail + "\n" + likewise + finding.Message)
			}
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

var longName = regexp.MustCompile(`([a-z0-9.-]{12})[a-z0-9.-]{56,}([a-z0-9.-]{20})`)

// abbreviate cuts the middle out of very long names, which would crowd out the rest of a message.
func abbreviate(text string) string { return longName.ReplaceAllString(text, "$1…$2") }

func firstLine(text string) string {
	const longest = 200
	line, _, _ := strings.Cut(abbreviate(strings.TrimSpace(text)), "\n")
	if runes := []rune(line); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return line
}

// describeEdit words an edit, as in "changed foo/web (spec.replicas)".
func describeEdit(edit model.Edit) string {
	if fields := edit.Diff(); len(fields) > 0 {
		return fmt.Sprintf("%s %s (%s)", edit.Past, edit.Key, fieldList(fields))
	}
	return edit.Past + " " + edit.Key.String()
}

func editFinding(edit model.Edit, check scenario.Check, cause, message string) verdict.Finding {
	return verdict.Finding{Check: check, Cause: cause, Message: message, Object: &edit.Key, Verb: edit.Verb, Diff: edit.Diff()}
}

// describe names a request, as in "update foo/web/status".
func describe(request *history.Request) string {
	return strings.TrimSuffix(request.Verb+" "+request.Key.String()+"/"+request.Subresource, "/")
}
