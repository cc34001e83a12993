package report

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/secret"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// secretSource matches where a step about a Secret begins to speak of its data.
var secretSource = regexp.MustCompile(`\b(data|stringData)["']?\s*[:/.\[]|\bcel["']?\s*:`)

// masker hides one result's secrets.
type masker struct{ known *secret.Hider }

func (s secrets) masker() *masker { return &masker{secret.NewHider(s.values, s.public)} }

// Mask hides the tokens, passwords and authorization headers in text that belongs to no result.
func Mask(text string) string { return secret.HideShapes(text) }

// MaskMistakes hides, in the error from loading the scenarios under some paths, their secrets and
// those of the environment. A mistake keeps its place, and any other error its cause.
func MaskMistakes(err error, paths []string) error {
	found := newSecrets()
	stories, _ := scenario.Load(paths...) // What could be read is what the mistakes quote.
	for _, story := range stories {
		story.AddSecrets(found.values, found.public)
	}
	known := found.masker().known
	var hidden []error
	for _, err := range yamlfile.Split(err) {
		if mistake, placed := err.(*yamlfile.Mistake); placed { //nolint:errorlint // One that is wrapped keeps the words around it.
			hidden = append(hidden, &yamlfile.Mistake{At: mistake.At, Message: known.Hide(mistake.Message)})
		} else {
			hidden = append(hidden, maskedError{known.Hide(err.Error()), err})
		}
	}
	return errors.Join(hidden...)
}

type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

func (m *masker) text(text string) string { return Mask(m.known.Hide(text)) }

// name masks the values of a case, which the run may have shown to be secret, in a scenario's name.
func (m *masker) name(name string) string {
	if start := strings.Index(name, " ["); start >= 0 && strings.HasSuffix(name, "]") {
		return name[:start] + m.known.Hide(name[start:])
	}
	return name
}

// NameIsSecret reports whether a run showed a value in its scenario's name to be secret, as when the
// controller copied it into a Secret.
func NameIsSecret(result verdict.Result) bool {
	return findSecrets(result, Origin{}).masker().name(result.Scenario) != result.Scenario
}

// message masks a finding's message, which may quote CEL over a Secret.
func (m *masker) message(text string, ofSecret bool) string {
	if ofSecret {
		text = quotedCEL.ReplaceAllStringFunc(text, secret.HideInCEL)
	}
	return m.text(text)
}

func (m *masker) texts(texts []string) []string {
	var hidden []string
	for _, text := range texts {
		hidden = append(hidden, m.text(text))
	}
	return hidden
}

// source masks an excerpt of a scenario. One about a Secret ends where its data begins.
func (m *masker) source(lines []string, ofSecret bool) []string {
	aboutSecret := ofSecret || slices.ContainsFunc(lines, secretName.MatchString)
	var shown []string
	for _, line := range lines {
		if at := secretSource.FindStringIndex(line); aboutSecret && at != nil {
			return append(shown, clip(m.text(line[:at[1]]), maxLine)+" "+secret.Masked)
		}
		shown = append(shown, clip(m.text(line), maxLine))
	}
	return shown
}

func (m *masker) differences(differences []verdict.Difference, ofSecret bool) []verdict.Difference {
	var hidden []verdict.Difference
	for _, difference := range differences {
		want, got := m.value(difference.Path, difference.Want, ofSecret), m.value(difference.Path, difference.Got, ofSecret)
		hidden = append(hidden, verdict.Difference{Path: m.known.Hide(difference.Path), Want: want, Got: got})
	}
	return hidden
}

// value masks the JSON of one field.
func (m *masker) value(path, encoded string, ofSecret bool) string {
	isText := strings.HasPrefix(encoded, `"`)
	switch {
	case encoded == "":
		return ""
	case ofSecret && (path == "" || secretPath.MatchString(path)), isText && namesCredential(path):
		return diff.Hidden
	}
	return clip(m.text(encoded), maxValue)
}

func namesCredential(path string) bool {
	path = strings.ToLower(strings.TrimRight(strings.TrimSuffix(path, ".value"), `"]`))
	return slices.ContainsFunc([]string{"password", "token", "apikey", "api_key", "authorization"},
		func(suffix string) bool { return strings.HasSuffix(path, suffix) })
}
