package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/vars"
)

// Expand returns a copy of the step with its variables replaced. A name that lookup does not know
// stays as it is in objects, patches, matches and replies, and is an error elsewhere. So is a value
// that makes a reference impossible.
func (s Step) Expand(lookup vars.Lookup) (Step, error) {
	e := &expander{lookup: lookup}
	count := func(given *int) *int { return cmp.Or(given, e.count(s.CountFrom)) }
	s.Apply = each(s.Apply, e.manifest)
	s.Rejected = edited(s.Rejected, func(r *Rejection) { e.texts(&r.Reason, &r.Message) })
	s.Patch = edited(s.Patch, func(p *Patch) {
		e.ref(&p.Object)
		e.texts(&p.Subresource)
		p.Body = e.data(p.Body)
	})
	s.Delete = edited(s.Delete, func(d *Delete) { e.ref(&d.Object) })
	s.Expect = edited(s.Expect, func(x *Expect) {
		e.ref(&x.Object)
		x.Labels, x.Count, x.Match = entries(x.Labels, e.text), count(x.Count), e.fields(x.Match)
		x.OwnedBy, x.CEL = edited(x.OwnedBy, e.ref), each(x.CEL, e.text)
	})
	s.ExpectGone = edited(s.ExpectGone, e.ref)
	s.ExpectEvent = edited(s.ExpectEvent, func(x *ExpectEvent) {
		e.filters(&x.Reason, &x.Message)
		x.Object, x.Count = edited(x.Object, e.ref), count(x.Count)
	})
	s.ExpectCalls = edited(s.ExpectCalls, func(x *ExpectCalls) {
		e.filters(&x.Mock, &x.Route)
		x.Count, x.Match = count(x.Count), e.fields(x.Match)
	})
	s.ExpectMail = edited(s.ExpectMail, func(x *ExpectMail) {
		e.filters(&x.From, &x.Subject, &x.Text)
		x.Count, x.To = count(x.Count), each(x.To, e.text)
	})
	s.Capture = edited(s.Capture, func(c *Capture) {
		e.ref(&c.Object)
		e.texts(&c.Path)
	})
	s.Mock = edited(s.Mock, func(m *Mock) {
		e.texts(&m.Name, &m.Route)
		m.Replies = each(m.Replies, e.reply)
	})
	s.Fault = edited(s.Fault, func(f *Fault) {
		e.texts(&f.When.Kind, &f.When.Name, &f.When.Subresource, &f.When.Mock, &f.When.Route)
	})
	s.CountFrom = ""
	e.note(s.checkExpanded())
	return s, e.err
}

// Expand returns a copy of the manifest with the variables that lookup knows replaced.
func (m Manifest) Expand(lookup vars.Lookup) (Manifest, error) {
	e := &expander{lookup: lookup}
	m = e.manifest(m)
	return m, e.err
}

// Expand returns a copy of the reply with the variables that lookup knows replaced. The others are
// left for the mock, to which the values that were put in are plain text.
func (r Reply) Expand(lookup vars.Lookup) (Reply, error) {
	e := &expander{lookup: lookup}
	r = e.reply(r)
	return r, e.err
}

// expander keeps the first error, so that its callers need not check each call.
type expander struct {
	lookup vars.Lookup
	err    error
}

func (e *expander) note(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *expander) text(text string) string {
	text, err := vars.Text(text, e.lookup)
	e.note(err)
	return text
}

func (e *expander) texts(texts ...*string) {
	for _, text := range texts {
		*text = e.text(*text)
	}
}

// filters is texts for the fields that match anything when they are empty.
func (e *expander) filters(texts ...*string) {
	for _, text := range texts {
		written := *text
		if e.texts(text); *text == "" && written != "" {
			e.note(fmt.Errorf("%s is empty, and so checks nothing", written))
		}
	}
}

func (e *expander) ref(ref *Ref) {
	written := *ref
	e.texts(&ref.Kind, &ref.Name, &ref.Namespace)
	if ref.Name == "" && written.Name != "" {
		e.note(fmt.Errorf("the name in %s is empty", written))
	}
}

func (e *expander) count(variable string) *int {
	if variable == "" {
		return nil
	}
	text := e.text(variable)
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		e.note(fmt.Errorf("count takes a whole number, and %s is %q", variable, text))
	}
	return &count
}

func (e *expander) data(data any) any {
	data, err := vars.Data(data, e.lookup, vars.Known)
	e.note(err)
	return data
}

func (e *expander) fields(fields map[string]any) map[string]any {
	if fields == nil {
		return nil
	}
	fields, _ = e.data(fields).(map[string]any)
	return fields
}

func (e *expander) manifest(m Manifest) Manifest {
	m.Object, m.OwnedBy = &kube.Object{Object: e.fields(m.Object.Object)}, edited(m.OwnedBy, e.ref)
	return m
}

func (e *expander) reply(r Reply) Reply {
	escaped := func(name string) (any, bool, error) {
		if IsReplyVariable(name) {
			return nil, false, nil
		}
		value, known, err := e.lookup(name)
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
	return r
}

// edited returns an edited copy of what original points to, or nil.
func edited[T any](original *T, edit func(*T)) *T {
	if original == nil {
		return nil
	}
	result := *original
	edit(&result)
	return &result
}

func each[T any](items []T, change func(T) T) []T {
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
