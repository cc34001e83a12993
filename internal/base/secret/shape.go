package secret

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// assigned is what stands between a name and its value in a header, a query, JSON or a Go map.
	assigned = `\\?["']?[ \t]*[:=][ \t]*(?:\[\]string\{|\[)?`
	// word is a value up to whatever ends it in those notations.
	word        = `[^\s"'\\,;&\]}){\[=][^\s"'\\,;&\]})]*`
	passwordKey = `(?:password|passwd|passphrase)`
	secretKey   = `(?:token|` + passwordKey + `|(?:api|access|private|secret)[_-]?key|client[_-]?secret|client-key-data)`
)

var keyHints = []string{"token", "pass", "key", "secret"}

// shapes match secrets by what stands around them. The first group is kept, as is a second, and the
// rest is hidden. A pattern is tried only on text that holds one of its hints, as most of a long
// history holds none.
var shapes = []struct {
	hints   []string
	pattern *regexp.Regexp
}{
	{[]string{"authorization"}, regexp.MustCompile(`(?i)(authorization` + assigned + `\\?["']?)(?:[a-z][a-z0-9-]* +(?:\w+=[^\s,]+, *)*)?` + word)},
	{[]string{"bearer "}, regexp.MustCompile(`(?i)(\bbearer +)[\w.~+/-]{8,}=*`)},
	// A quoted value runs to its closing quote, which in a quoted text is itself escaped.
	{keyHints, regexp.MustCompile(`(?i)(` + secretKey + assigned + `\\")(?:\\\\\\.|\\[^"]|[^"\\\n])+`)},
	{keyHints, regexp.MustCompile(`(?i)(` + secretKey + assigned + `")(?:\\.|[^"\\\n])+`)},
	{keyHints, regexp.MustCompile(`(?i)(` + secretKey + assigned + `b?')(?:\\.|''|[^'\\\n])+`)},
	// A password with no quotes may have spaces, and so runs to the next field.
	{[]string{"pass"}, regexp.MustCompile(`(?im)(` + passwordKey + `[ \t]*[:=][ \t]*\[?)` + word + `(?: +` + word + `)*?( +[\w.-]+[:=]| *["'\\,;&\]})\t\r]| *$)`)},
	{keyHints, regexp.MustCompile(`(?i)(` + secretKey + assigned + `)` + word)},
	// After "secret" there is more often a Secret's name, which has no capital, space or sign.
	{[]string{"secret"}, regexp.MustCompile(`((?i:secret)` + assigned + `\\?")[a-z0-9./-]*[^a-z0-9./"\\\n-][^"\\\n]*`)},
	{[]string{"secret"}, regexp.MustCompile(`((?i:secret)=)[a-z0-9./-]*[A-Z_+!@#$%^][^\s"'\\,;&\]})]*`)},
	// The API server repeats a value that it refuses.
	{[]string{"invalid value"}, regexp.MustCompile(`(?i)(` + secretKey + `: invalid value: ")(?:\\.|[^"\\\n])+`)},
	{[]string{"://"}, regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+(@)`)},
	{[]string{"eyj"}, regexp.MustCompile(`()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)},
	{[]string{"private key"}, regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END |$)`)},
}

// HideShapes hides what looks like a token, a password or an authorization header.
func HideShapes(text string) string {
	lower := strings.ToLower(text)
	for _, shape := range shapes {
		if slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = hideSpans(text, valuesOf(shape.pattern, text))
		}
	}
	return text
}

// What follows an object's name or a field's path may be a complaint about it, and no value.
var (
	objectName = regexp.MustCompile(`(^|\s)[a-z]+/[\w.-]+: $`)
	fieldError = regexp.MustCompile(`^(Required value|Invalid value|Unsupported value|Duplicate value|Too (long|short)|Forbidden:)`)
)

func valuesOf(pattern *regexp.Regexp, text string) []span {
	const longestName = 255
	var values []span
	// Each search begins where the last value ended, since what ends one may be the key of the next.
	for from := 0; ; {
		found := pattern.FindStringSubmatchIndex(text[from:])
		if found == nil {
			return values
		}
		value := span{from + found[3], from + found[1]}
		if len(found) > 4 {
			value.end = from + found[4]
		}
		from = value.end
		if !objectName.MatchString(text[max(value.start-longestName, 0):value.start]) && !fieldError.MatchString(text[value.start:]) {
			values = append(values, value)
		}
	}
}
