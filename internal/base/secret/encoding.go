package secret

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// shortestFragment keeps a piece of base64 from matching other text by chance.
const shortestFragment = 6

// encodings returns the ways in which programs print a value's bytes.
func encodings(value []byte) []string {
	decimal := strings.Trim(fmt.Sprint(value), "[]") //nolint:staticcheck // The bytes as numbers are what is meant.
	literal := strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%#v", value), "[]byte{"), "}")
	forms := []string{
		decimal, strings.ReplaceAll(decimal, " ", ","), strings.ReplaceAll(decimal, " ", ", "), literal, fmt.Sprintf("% #x", value),
		base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(value),
	}
	spaced := fmt.Sprintf("% x", value)
	for _, digits := range []string{hex.EncodeToString(value), spaced, strings.ReplaceAll(spaced, " ", ":")} {
		forms = append(forms, digits, strings.ToUpper(digits))
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		padded := encoding.EncodeToString(value)
		forms = append(forms, padded, strings.TrimRight(padded, "="))
	}
	return forms
}

// fragments returns the base64 that a value gives inside longer data, at each of its three
// alignments, and the lines into which PEM and MIME break its own.
func fragments(value []byte) []string {
	var pieces []string
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), value...))
			// A character at either end may have bits of the neighbouring bytes.
			pieces = append(pieces, encoded[(before*8+5)/6:(before+len(value))*8/6])
		}
	}
	for _, width := range []int{64, 76} {
		for line := range slices.Chunk([]byte(pieces[0]), width) {
			pieces = append(pieces, string(line))
		}
	}
	return slices.DeleteFunc(pieces, func(piece string) bool { return len(piece) < shortestFragment })
}

// escaping is a notation that spells out some characters. Programs differ in which, so text is
// unescaped and then searched.
type escaping struct {
	sign   string
	escape *regexp.Regexp
	undo   func(escape string) string
}

var (
	backslashes = escaping{`\`, regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|[0-3][0-7]{2}|.)`), undoBackslash}
	escapings   = []escaping{
		backslashes,
		{"%", regexp.MustCompile(`%[[:xdigit:]]{2}`), func(escape string) string { return undoBackslash(`\x` + escape[1:]) }},
		{"&", regexp.MustCompile(`&#?\w{2,8};`), html.UnescapeString},
		{"''", regexp.MustCompile(`''`), func(string) string { return "'" }},
	}
)

func undoBackslash(escape string) string {
	plain, err := strconv.Unquote(`"` + escape + `"`)
	if err != nil && json.Unmarshal([]byte(`"`+escape+`"`), &plain) != nil {
		return escape[1:]
	}
	return plain
}

// unescaped is a text with one notation undone.
type unescaped struct {
	text string
	// origin has, for each byte and for the end, its offset in the escaped text.
	origin []int
}

func (e escaping) apply(text string) unescaped {
	var plain strings.Builder
	origin := make([]int, 0, len(text)+1)
	done := 0
	copyUpTo := func(end int) {
		plain.WriteString(text[done:end])
		for ; done < end; done++ {
			origin = append(origin, done)
		}
	}
	for _, found := range e.escape.FindAllStringIndex(text, -1) {
		copyUpTo(found[0])
		meant := e.undo(text[found[0]:found[1]])
		plain.WriteString(meant)
		for range len(meant) {
			origin = append(origin, found[0])
		}
		done = found[1]
	}
	copyUpTo(len(text))
	return unescaped{plain.String(), append(origin, len(text))}
}
