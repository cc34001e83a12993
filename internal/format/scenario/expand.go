package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Expander goes over the values of a step twice: when the step is read, and when its variables have their
// values. Both times it refuses names and patterns that nothing could have. Something so named is always
// absent, so the step could not fail.
type Expander struct {
	// lookup is nil while the step is read.
	lookup   vars.Lookup
	rename   func(controller string) string
	step     Step
	mistakes *yamlfile.Mistakes
	// err is the first error of a variable, so that callers need not check each call.
	err error
}

// Expand returns a copy of the step with its variables replaced. A name that lookup does not know stays as
// it is in objects, patches, matches and replies, and is an error elsewhere.
func (s Step) Expand(lookup vars.Lookup) (Step, error) {
	e := &Expander{lookup: lookup, step: s, mistakes: &yamlfile.Mistakes{}}
	if s.Rejected != nil {
		s.Rejected = &Rejection{e.Text(s.Rejected.Reason), e.Text(s.Rejected.Message)}
	}
	s.Verb, s.Warns, s.CountFrom = s.Verb.Expand(e), e.Filter(s.Warns), ""
	if mistake, found := errors.AsType[*yamlfile.Mistake](e.mistakes.Err()); found {
		e.note(errors.New(mistake.Message)) // The caller adds the place.
	}
	return s, e.err
}

// Renamed returns a copy of the step with the controllers that it names replaced.
func (s Step) Renamed(rename func(controller string) string) Step {
	s.Verb = s.Verb.Expand(&Expander{rename: rename, step: s, mistakes: &yamlfile.Mistakes{}})
	return s
}

// Expand returns a copy of the manifest with the variables that lookup knows replaced.
func (m Manifest) Expand(lookup vars.Lookup) (Manifest, error) {
	e := &Expander{lookup: lookup, mistakes: &yamlfile.Mistakes{}}
	m = e.Manifest(m)
	return m, e.err
}

// Expand returns a copy of the reply with the variables that lookup knows replaced. The others are left
// for the mock, to which the values that were put in are plain text.
func (r Reply) Expand(lookup vars.Lookup) (Reply, error) {
	e := &Expander{lookup: lookup}
	r = e.Reply(r)
	return r, e.err
}

func (e *Expander) note(err error) { e.err = cmp.Or(e.err, err) }

// Refuse records a mistake at a field of the step.
func (e *Expander) Refuse(field []string, format string, args ...any) {
	e.mistakes.Add(e.step.Locate(field...), format, args...)
}

// Controller is for the name of one of the scenario's controllers.
func (e *Expander) Controller(name string) string {
	if e.rename == nil {
		return name
	}
	return e.rename(name)
}

// Text is for text, in which every variable must be known.
func (e *Expander) Text(text string) string {
	if e.lookup == nil {
		return text
	}
	text, err := vars.Text(text, e.lookup)
	e.note(err)
	return text
}

// Filter is Text for a field that matches anything when it is empty.
func (e *Expander) Filter(written string) string {
	text := e.Text(written)
	if text == "" && written != "" {
		e.note(fmt.Errorf("%s is empty, and so checks nothing", written))
	}
	return text
}

// Word is Filter for a field that is one word.
func (e *Expander) Word(key, written string) string {
	word := e.Filter(written)
	if strings.Contains(word, "*") || strings.TrimSpace(word) != word {
		e.Refuse([]string{key}, "%s is compared whole, and no Event has the %[1]s %q%s", key, word, noStar(word))
	}
	return word
}

// wildcard is a * that reads as part of a glob or of a regular expression.
var wildcard = regexp.MustCompile(`^\*(?:$| ?[\pL\pN@])|[\pL\pN:] ?\*$|\.\*|\pL(?:\*| \* )\pL`)

// Literal is Filter for free text, and refuses a wildcard in text that nothing must have. Where something
// must have it, the step fails, and says why.
func (e *Expander) Literal(count *int, key, written, compared string) string {
	text := e.Filter(written)
	if count != nil && *count == 0 && wildcard.MatchString(text) {
		e.Refuse([]string{key}, "* is no wildcard in %s, which is %s, so count: 0 checks nothing", key, compared)
	}
	return text
}

func noStar(text string) string {
	if strings.Contains(text, "*") {
		return "; * is no wildcard here"
	}
	return ""
}

// Ref is for a reference to an object.
func (e *Expander) Ref(written Ref) Ref {
	ref := Ref{At: written.At, Kind: e.Text(written.Kind), Name: e.Text(written.Name), Namespace: e.Text(written.Namespace)}
	switch at, name := cmp.Or(ref.At, e.step.At), vars.Sample(ref.Name); {
	case ref.Name == "" && written.Name != "":
		e.note(fmt.Errorf("the name in %s is empty", written))
	case strings.Contains(name, "/"):
		e.mistakes.Add(at, "no object can be named %q: a name has no /, and another namespace goes in namespace", ref.Name)
	case strings.Contains(strings.TrimSuffix(name, "*"), "*"):
		e.mistakes.Add(at, "in %q, * can stand only at the end, for the rest of a name", ref.Name)
	}
	if namespace := vars.Sample(ref.Namespace); namespace != "" && validation.IsDNS1123Label(namespace) != nil {
		e.Refuse([]string{"namespace"}, "no namespace can be named %q: it takes up to 63 lower-case letters, digits and -%s", ref.Namespace, noStar(namespace))
	}
	return ref
}

// OptionalRef is Ref for one that may be nil.
func (e *Expander) OptionalRef(ref *Ref) *Ref {
	if ref == nil {
		return nil
	}
	return new(e.Ref(*ref))
}

// Labels is for the labels that select objects.
func (e *Expander) Labels(written map[string]string) map[string]string {
	labels := entries(written, e.Text)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if value := labels[key]; validation.IsQualifiedName(vars.Sample(key)) != nil || validation.IsValidLabelValue(vars.Sample(value)) != nil {
			e.Refuse([]string{"labels", key}, "no object can have the label %s=%s%s", key, value, noStar(key+value))
		}
	}
	return labels
}

// Count is for the step's count, which may have been given as a variable.
func (e *Expander) Count(given *int) *int {
	if e.lookup == nil || e.step.CountFrom == "" {
		return given
	}
	text := e.Text(e.step.CountFrom)
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		e.note(fmt.Errorf("count takes a whole number, and %s is %q", e.step.CountFrom, text))
	}
	return &count
}

// Data is for free-form values, in which an unknown variable stays as it is.
func (e *Expander) Data(data any) any {
	if e.lookup == nil {
		return data
	}
	data, err := vars.Data(data, e.lookup, vars.Known)
	e.note(err)
	return data
}

// Match is Data for a map, which may be nil.
func (e *Expander) Match(fields map[string]any) map[string]any {
	if fields != nil {
		fields, _ = e.Data(fields).(map[string]any)
	}
	return fields
}

// Manifest is for an object.
func (e *Expander) Manifest(m Manifest) Manifest {
	m.Object, m.OwnedBy = &kube.Object{Object: e.Match(m.Object.Object)}, e.OptionalRef(m.OwnedBy)
	return m
}

// Reply is for a mock's reply.
func (e *Expander) Reply(r Reply) Reply {
	if e.lookup == nil {
		return r
	}
	escaped := func(name string) (any, bool, error) {
		value, known, err := e.lookup(name)
		// A scenario may have a NOW of its own.
		if IsReplyVariable(name) && (name != "NOW" || !known || err != nil) {
			return nil, false, nil
		}
		return vars.EscapeData(value), known, err
	}
	partial := func(text string) string {
		text, err := vars.Partial(text, escaped)
		e.note(err)
		return text
	}
	var err error
	r.JSON, err = vars.Data(r.JSON, escaped, vars.Partial)
	e.note(err)
	r.Headers, r.Body = entries(r.Headers, partial), partial(r.Body)
	r.Stdout, r.Stderr = partial(r.Stdout), partial(r.Stderr)
	return r
}

// Each returns a copy of a list with every item changed.
func Each[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = change(item)
	}
	return items
}

func entries(original map[string]string, change func(string) string) map[string]string {
	if original == nil {
		return nil
	}
	result := make(map[string]string, len(original))
	for _, key := range slices.Sorted(maps.Keys(original)) {
		result[change(key)] = change(original[key])
	}
	return result
}
