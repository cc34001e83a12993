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
	{[]string{"pass"}, regexp.MustCompile(`(?im)(` + passwordKey + assigned + `)` + word + `(?: +` + word + `)*?( +[\w.-]+[:=]| *["'\\,;&\]})\t\r]| *$)`)},
	{keyHints, regexp.MustCompile(`(?i)(` + secretKey + assigned + `)` + word)},
	// After "secret" there is more often a Secret's name, which has no capital, space or sign.
	{[]string{"secret"}, regexp.MustCompile(`((?i:secret)` + assigned + `\\?")[a-z0-9./-]*[^a-z0-9./"\\\n-][^"\\\n]*`)},
	{[]string{"secret"}, regexp.MustCompile(`((?i:secret)=)[a-z0-9./-]*[A-Z_+!@#$%^][^\s"'\\,;&\]})]*`)},
	{[]string{"://"}, regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+(@)`)},
	{[]string{"eyj"}, regexp.MustCompile(`()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)},
	{[]string{"private key"}, regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END |$)`)},
}

// HideShapes hides what looks like a token, a password or an authorization header.
func HideShapes(text string) string {
	lower := strings.ToLower(text)
	for _, shape := range shapes {
		if slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = shape.pattern.ReplaceAllString(text, "${1}"+Masked+"${2}")
		}
	}
	return text
}
