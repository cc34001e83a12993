package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

// The most bytes that are shown of a line and of a field's value.
const (
	maxLine  = 400
	maxValue = 2000
)

var runnerCommands = strings.NewReplacer("##[", `##\[`, "##vso[", `##vso\[`)

// Plain spells out the characters that a terminal would obey rather than show, except tabs and
// line feeds. It also disarms the commands that CI runners look for in a job's output.
func Plain(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = plainLine(line)
		if rest := strings.TrimSpace(lines[i]); strings.HasPrefix(rest, "::") {
			lines[i] = strings.Replace(lines[i], "::", `\::`, 1)
		}
	}
	return strings.Join(lines, "\n")
}

// plainLine is Plain for text that must stay on its line.
func plainLine(text string) string {
	var plain strings.Builder
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			fmt.Fprintf(&plain, `\x%02x`, text[i])
		case isControl(r):
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			plain.WriteRune(r)
		}
	}
	return runnerCommands.Replace(plain.String())
}

func isControl(r rune) bool {
	return r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return fmt.Sprintf("%s… (%d more bytes)", text[:limit], len(text)-limit)
}

// Shell joins words into a command that a shell splits into the same words.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellescape.Quote(word)
		if plainLine(word) != word {
			quoted[i] = dollarQuote(word)
		}
	}
	return strings.Join(quoted, " ")
}

// dollarQuote writes a word that cannot be printed as it is in the $'...' notation.
func dollarQuote(word string) string {
	var quoted strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || strings.IndexByte(`'\#`, b) >= 0 {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return "$'" + quoted.String() + "'"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func duration(seconds float64) string {
	if seconds < 1 {
		return fmt.Sprintf("%.0fms", seconds*1000)
	}
	return fmt.Sprintf("%.1fs", seconds)
}
