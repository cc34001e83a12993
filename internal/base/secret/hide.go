package secret

import (
	"maps"
	"slices"
	"strings"
)

// Masked stands in the place of a secret.
const Masked = "***"

const (
	// A secret is hidden wherever it stands from longSecret bytes on, and as a whole word from
	// shortSecret on. A shorter one is hidden only in its Secret: it would match ordinary text.
	shortSecret = 4
	longSecret  = 8
	// deepestEscaping allows for a URL in JSON in a quoted log line.
	deepestEscaping = 3
)

// Names is a set of names that are public, such as those of kinds, groups, hosts and objects.
type Names map[string]bool

// Add takes some names.
func (n Names) Add(names ...string) {
	for _, name := range names {
		n[strings.ToLower(name)] = true
	}
}

// Cover returns a test of whether a text is one of the names or a part of one.
func (n Names) Cover() func(text string) bool {
	all := strings.Join(slices.Collect(maps.Keys(n)), "\x00")
	return func(text string) bool { return strings.Contains(all, strings.ToLower(text)) }
}

// Hider hides known values in text, however they are encoded.
type Hider struct {
	// forms are listed by their first shortSecret bytes.
	forms  map[string][]form
	starts [256]bool
}

type form struct {
	text      string
	wholeWord bool
}

// NewHider makes a Hider for those of the values that are not public.
func NewHider(values Values, public Names) *Hider {
	h := &Hider{forms: map[string][]form{}}
	isPublic, seen := public.Cover(), map[form]bool{}
	add := func(f form) {
		if len(f.text) >= shortSecret && !seen[f] && !isCommonplace(f.text) && !isPublic(f.text) {
			seen[f], h.starts[f.text[0]] = true, true
			h.forms[f.text[:shortSecret]] = append(h.forms[f.text[:shortSecret]], f)
		}
	}
	for whole := range values {
		for _, value := range slices.Compact([]string{whole, strings.TrimSpace(whole)}) {
			if len(value) < shortSecret || isCommonplace(value) {
				continue
			}
			for _, text := range append(encodings([]byte(value)), value, strings.ReplaceAll(value, " ", "+")) {
				add(form{text, len(text) < longSecret})
			}
			for _, text := range fragments([]byte(value)) {
				add(form{text: text})
			}
		}
		// Logs come a line at a time.
		for line := range strings.Lines(whole) {
			if line = strings.TrimSpace(line); len(line) >= longSecret {
				add(form{text: line})
			}
		}
	}
	return h
}

// Hide returns the text without the values.
func (h *Hider) Hide(text string) string {
	if len(h.forms) == 0 {
		return text
	}
	return hideSpans(text, h.find(text, deepestEscaping))
}

// span is a range of bytes in a text.
type span struct{ start, end int }

func (h *Hider) find(text string, depth int) []span {
	var found []span
	for start := 0; start+shortSecret <= len(text); start++ {
		if !h.starts[text[start]] {
			continue
		}
		for _, f := range h.forms[text[start:start+shortSecret]] {
			if end, stands := f.endIn(text, start); stands {
				found = append(found, span{start, end})
			}
		}
	}
	for _, notation := range escapings {
		if depth == 0 || !strings.Contains(text, notation.sign) {
			continue
		}
		if plain := notation.apply(text); plain.text != text {
			for _, s := range h.find(plain.text, depth-1) {
				found = append(found, span{plain.origin[s.start], plain.origin[s.end]})
			}
		}
	}
	return found
}

// endIn finds the end of the form if it stands at start, whole or cut short by an ellipsis.
func (f form) endIn(text string, start int) (end int, stands bool) {
	end = start
	for end < len(text) && end-start < len(f.text) && text[end] == f.text[end-start] {
		end++
	}
	if end-start < len(f.text) {
		return end, end-start >= longSecret && (strings.HasPrefix(text[end:], "…") || strings.HasPrefix(text[end:], "..."))
	}
	return end, !f.wholeWord || !insideWord(text, start) && !insideWord(text, end)
}

func insideWord(text string, offset int) bool {
	return offset > 0 && offset < len(text) && isWordByte(text[offset-1]) && isWordByte(text[offset])
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// hideSpans puts one mask in the place of spans that overlap.
func hideSpans(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var hidden strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			hidden.WriteString(text[done:s.start] + Masked)
		}
		done = max(done, s.end)
	}
	return hidden.String() + text[done:]
}
