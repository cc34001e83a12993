package report

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/verdict"
)

const (
	masked = "***"
	// A secret is masked wherever it stands from longSecret bytes on, and as a whole word from
	// shortSecret on. A shorter one is masked only in its Secret: it would match ordinary text.
	shortSecret = 4
	longSecret  = 8
)

const (
	// assigned is what stands between a name and its value in a header, a query, JSON or a Go map.
	assigned = `\\?["']?\s?[:=]\s?(?:\[\]string\{|\[)?\\?["']?`
	// credential is a value up to whatever ends it in those notations.
	credential = `[^\s"'\\,;&\]})]+`
)

// credentials match secrets by their shape. The first group is kept, and the rest masked. A pattern
// is tried only on text that holds one of its hints, as most of a long history holds none.
var credentials = []struct {
	hints   []string
	pattern *regexp.Regexp
}{
	{[]string{"authorization"}, regexp.MustCompile(`(?i)(authorization` + assigned + `)(?:[a-z][a-z0-9-]* +(?:\w+=[^\s,]+, *)*)?` + credential)},
	{[]string{"bearer "}, regexp.MustCompile(`(?i)(\bbearer +)[\w.~+/-]{8,}=*`)},
	{[]string{"token", "passw", "key", "secret"}, regexp.MustCompile(
		`(?i)((?:token|password|passwd|api[_-]?key|access[_-]?key|client[_-]?secret|client-key-data)` + assigned + `)[^\s"'\\,;&\]}){\[][^\s"'\\,;&\]})]*`)},
	{[]string{"://"}, regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+(@)`)},
	{[]string{"eyj"}, regexp.MustCompile(`()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)},
	{[]string{"private key"}, regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END |$)`)},
}

var secretSource = regexp.MustCompile(`\b(data|stringData)["']?\s*[:/.\[]`)

// masker hides one result's secrets.
type masker struct {
	long  *strings.Replacer
	short *regexp.Regexp
}

func newMasker(result verdict.Result, origin Origin) *masker {
	long, short := map[string]bool{}, []string(nil)
	found := findSecrets(result, origin)
	for value := range found.values {
		for _, form := range formsOf(value) {
			switch {
			case found.names[form]:
			case len(form) >= longSecret:
				long[form] = true
			case len(form) >= shortSecret && utf8.ValidString(form):
				short = append(short, wholeWord(form))
			}
		}
	}
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(long), longestFirst) {
		pairs = append(pairs, form, masked)
	}
	m := &masker{long: strings.NewReplacer(pairs...)}
	if short != nil {
		slices.SortFunc(short, longestFirst)
		m.short = regexp.MustCompile(strings.Join(slices.Compact(short), "|"))
	}
	return m
}

// formsOf returns the ways in which a value turns up in logs and messages.
func formsOf(value string) []string {
	if len(value) < shortSecret || value == "true" || value == "false" || value == "null" {
		return nil
	}
	asJSON, _ := json.Marshal(value)
	quoted := strconv.Quote(value)
	forms := []string{
		value, strings.TrimSpace(value), string(asJSON[1 : len(asJSON)-1]), quoted[1 : len(quoted)-1],
		url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte(value)),
		strings.Trim(fmt.Sprint([]byte(value)), "[]"), //nolint:staticcheck // The bytes as numbers are what is meant.
	}
	// Logs come a line at a time.
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= longSecret {
			forms = append(forms, line)
		}
	}
	return forms
}

var wordStart, wordEnd = regexp.MustCompile(`^\w`), regexp.MustCompile(`\w$`)

func wholeWord(text string) string {
	pattern := regexp.QuoteMeta(text)
	if wordStart.MatchString(text) {
		pattern = `\b` + pattern
	}
	if wordEnd.MatchString(text) {
		pattern += `\b`
	}
	return pattern
}

// Mask hides the tokens, passwords and authorization headers in text that belongs to no result.
func Mask(text string) string {
	lower := strings.ToLower(text)
	for _, shape := range credentials {
		if slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = shape.pattern.ReplaceAllString(text, "${1}"+masked+"${2}")
		}
	}
	return text
}

func (m *masker) text(text string) string {
	text = m.long.Replace(text)
	if m.short != nil {
		text = m.short.ReplaceAllLiteralString(text, masked)
	}
	return Mask(text)
}

func (m *masker) texts(texts []string) []string {
	var hidden []string
	for _, text := range texts {
		hidden = append(hidden, m.text(text))
	}
	return hidden
}

// source masks an excerpt of a scenario. One about a Secret ends where its data begins.
func (m *masker) source(lines []string) []string {
	aboutSecret := slices.ContainsFunc(lines, secretName.MatchString)
	var shown []string
	for _, line := range lines {
		if at := secretSource.FindStringIndex(line); aboutSecret && at != nil {
			return append(shown, clip(m.text(line[:at[1]]), maxLine)+" "+masked)
		}
		shown = append(shown, clip(m.text(line), maxLine))
	}
	return shown
}

func (m *masker) differences(differences []verdict.Difference, ofSecret bool) []verdict.Difference {
	var hidden []verdict.Difference
	for _, difference := range differences {
		want, got := m.value(difference.Path, difference.Want, ofSecret), m.value(difference.Path, difference.Got, ofSecret)
		hidden = append(hidden, verdict.Difference{Path: difference.Path, Want: want, Got: got})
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
