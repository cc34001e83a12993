package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rehearse/rehearse/internal/base/suggest"
)

// Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Mistake is something wrong at one place of a user's file.
type Mistake struct {
	At      Position
	Message string
}

func (m *Mistake) Error() string {
	if m.At.File == "" {
		return m.Message
	}
	return m.At.String() + ": " + m.Message
}

// Mistakes collects mistakes, each once. Its zero value is ready.
type Mistakes struct {
	seen  map[Mistake]bool
	added int
}

const (
	maxMistakes = 500
	maxMessage  = 600
	maxWord     = 100
)

// Add records a mistake.
func (m *Mistakes) Add(at Position, format string, args ...any) {
	if m.added++; m.Full() {
		return
	}
	if m.seen == nil {
		m.seen = map[Mistake]bool{}
	}
	m.seen[Mistake{At: at, Message: clip(fmt.Sprintf(format, args...), maxMessage)}] = true
}

// Include records the mistakes in err. Those with no place of their own are put at at.
func (m *Mistakes) Include(at Position, err error) {
	for _, err := range Split(err) {
		if mistake, placed := errors.AsType[*Mistake](err); placed {
			m.Add(mistake.At, "%s", mistake.Message)
		} else {
			m.Add(at, "%v", err)
		}
	}
}

// Added counts the calls of Add, so that a caller can tell whether some work found a mistake.
func (m *Mistakes) Added() int { return m.added }

// Full reports whether there are so many mistakes that further ones are dropped.
func (m *Mistakes) Full() bool { return len(m.seen) >= maxMistakes }

// List returns the mistakes in the order of their places.
func (m *Mistakes) List() []error {
	sorted := make([]*Mistake, 0, len(m.seen))
	for mistake := range m.seen {
		sorted = append(sorted, &mistake)
	}
	slices.SortFunc(sorted, func(a, b *Mistake) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line),
			cmp.Compare(a.At.Column, b.At.Column), cmp.Compare(a.Message, b.Message))
	})
	var list []error
	for _, mistake := range sorted {
		list = append(list, mistake)
	}
	if m.Full() {
		list = append(list, &Mistake{Message: fmt.Sprintf("stopped after %d mistakes", maxMistakes)})
	}
	return list
}

// Err joins the mistakes, one a line. It is nil when there are none.
func (m *Mistakes) Err() error { return errors.Join(m.List()...) }

// Split undoes errors.Join, at any depth.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	joined, isJoined := err.(interface{ Unwrap() []error }) //nolint:errorlint // A wrapped join is one message.
	// A sentence that wraps two errors unwraps in the same way, and must stay whole.
	if !isJoined || fmt.Sprint(errors.Join(joined.Unwrap()...)) != err.Error() {
		return []error{err}
	}
	var all []error
	for _, err := range joined.Unwrap() {
		all = append(all, Split(err)...)
	}
	return all
}

// Unknown words the complaint about a name that is none of choices: it offers the nearest, or
// else all of them if they are few.
func Unknown(what, name string, choices []string) string {
	name = clip(name, maxWord)
	hint := suggest.Hint(name, choices)
	if hint == "" && len(choices) > 0 && len(choices) <= 20 {
		hint = "; choose from " + strings.Join(choices, ", ")
	}
	return fmt.Sprintf("unknown %s %q%s", what, name, hint)
}

func clip(text string, length int) string {
	if len(text) <= length {
		return text
	}
	for length > 0 && !utf8.RuneStart(text[length]) {
		length--
	}
	return text[:length] + "…"
}

// WithoutPlaces drops the positions of mistakes, for a caller that has a better one.
func WithoutPlaces(err error) error {
	mistakes := Split(err)
	for i, each := range mistakes {
		if mistake, placed := errors.AsType[*Mistake](each); placed {
			mistakes[i] = errors.New(mistake.Message)
		}
	}
	return errors.Join(mistakes...)
}
