// Package nearmiss finds the expectations of absence that a typing mistake has made true.
package nearmiss

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Find warns of each absence that was true for the whole run while something almost matched it,
// which is how a typing mistake looks. A word that the scenario also uses elsewhere is taken as meant.
func Find(h *history.History, s *scenario.Scenario, absences []Absence) (found []verdict.Finding) {
	for _, absence := range absences {
		var typos *typoFinder
		message := ""
		for i := range h.Entries {
			description, terms := absence.Candidate(&h.Entries[i])
			if len(terms) == 0 {
				continue
			}
			terms = slices.DeleteFunc(terms, func(t Term) bool { return t.Want == t.Got })
			if len(terms) == 0 {
				message = ""
				break
			}
			if message != "" || len(terms) > 1 {
				continue
			}
			if typos == nil {
				typos = &typoFinder{history: h, scenario: s, absences: absences, step: absence.Step}
			}
			if typos.isTypo(terms[0], &h.Entries[i]) {
				message = fmt.Sprintf("%s could not have failed: nothing in the run ever matched %q, but %s has %q",
					s.Steps[absence.Step], terms[0].Want, description, terms[0].Got)
			}
		}
		if message != "" && (len(found) == 0 || found[len(found)-1].Step != absence.Step) {
			found = append(found, verdict.Finding{
				Check: scenario.CheckExpect, Severity: verdict.SeverityWarning, Message: message, Step: absence.Step, Entry: -1,
				Cause:  "expect near miss " + s.Steps[absence.Step].String(),
				Detail: "If the step is as you meant it, give it a `name` that holds the word in question.",
			})
		}
	}
	return found
}

type typoFinder struct {
	history  *history.History
	scenario *scenario.Scenario
	absences []Absence
	step     int
	intended sets.Set[string]
}

var digits = regexp.MustCompile(`\d+`)

func (f *typoFinder) isTypo(t Term, candidate *history.Entry) bool {
	switch {
	case t.Namespace && t.Want == f.history.Namespace:
		// To leave out `namespace` is a mistake, unless the scenario itself keeps the object over there.
		return !f.keptByScenario(candidate)
	case t.Namespace:
		return !f.isIntended(words(t.Want))
	case !suggest.IsTypo(t.Want, t.Got), digits.ReplaceAllString(t.Want, "0") == digits.ReplaceAllString(t.Got, "0"):
		return false
	}
	got := words(t.Got)
	unknown := slices.DeleteFunc(words(t.Want), func(word string) bool { return slices.Contains(got, word) })
	// Siblings such as web-a and web-b differ in a word of one letter.
	siblings := len(unknown) == 1 && len(unknown[0]) == 1 && len(words(t.Want)) == len(got) && len(t.Want) == len(t.Got)
	return len(unknown) == 0 || !siblings && !f.isIntended(unknown)
}

func (f *typoFinder) keptByScenario(candidate *history.Entry) (kept bool) {
	if candidate.Change == nil {
		return false
	}
	key := kube.KeyOf(candidate.Change.Object)
	for _, entry := range f.history.Entries {
		if entry.Input != nil && entry.Input.Key == key && entry.Step != history.AfterSteps {
			kept = entry.Input.Verb != "delete"
		}
	}
	return kept
}

// isIntended reports whether the scenario uses these words outside its absences.
func (f *typoFinder) isIntended(wanted []string) bool {
	if f.intended == nil {
		f.intended = sets.New(words(f.scenario.Steps[f.step].Name)...)
		f.learn(f.scenario.Given, f.scenario.Env, f.scenario.Args)
		for i, step := range f.scenario.Steps {
			if !step.Expects() || !slices.ContainsFunc(f.absences, func(a Absence) bool { return a.Step == i }) {
				f.learn(step)
			}
		}
	}
	return f.intended.HasAll(wanted...)
}

var position = regexp.MustCompile(`"At":\{[^}]*\}`)

func (f *typoFinder) learn(parts ...any) {
	encoded, _ := json.Marshal(parts) // A scenario always encodes.
	f.intended.Insert(words(position.ReplaceAllString(string(encoded), ""))...)
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
