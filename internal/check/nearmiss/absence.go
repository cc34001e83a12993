package nearmiss

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/history"
)

// Absence is a step's expectation that something is not there.
type Absence struct {
	Step int
	// Candidate describes an entry of the right sort, and pairs each thing that the step asks for with what
	// the entry has. It returns no terms for any other entry.
	Candidate func(*history.Entry) (description string, terms []Term)
}

// Term is one thing that an absence asks for, and what a candidate has in its place.
type Term struct {
	Want, Got string
	// Namespace marks namespaces, where the usual mistake is a wrong one rather than a misspelt one.
	Namespace bool
}

// NoObject is the absence of objects of a kind with a name, which may be empty or end in *, and labels.
func NoObject(key kube.Key, labels map[string]string) func(*history.Entry) (string, []Term) {
	return func(entry *history.Entry) (string, []Term) {
		object := objectOf(entry, key.GroupKind())
		if object == nil {
			return "", nil
		}
		return kube.KeyOf(object).String(), append(keyTerms(key, kube.KeyOf(object)), valueTerms(anyMap(labels), anyMap(object.GetLabels()))...)
	}
}

// NoField is the absence of a field, at a path of map keys, in the objects that key names.
func NoField(key kube.Key, path []string) func(*history.Entry) (string, []Term) {
	return func(entry *history.Entry) (string, []Term) {
		object := objectOf(entry, key.GroupKind())
		if object == nil || slices.ContainsFunc(keyTerms(key, kube.KeyOf(object)), func(t Term) bool { return t.Want != t.Got }) {
			return "", nil
		}
		var terms []Term
		var value any = object.Object
		for _, name := range path {
			fields, _ := value.(map[string]any)
			nearest := nearestKey(name, fields)
			terms, value = append(terms, Term{Want: name, Got: nearest}), fields[nearest]
		}
		return kube.KeyOf(object).String(), terms
	}
}

// NoEvent is the absence of Events. With no name in about, they may be about anything in its namespace.
func NoEvent(about kube.Key, eventType, wantedReason, message string) func(*history.Entry) (string, []Term) {
	return func(entry *history.Entry) (string, []Term) {
		if entry.Change == nil || !kube.IsEvent(entry.Change.Object) {
			return "", nil
		}
		// The two API groups of Events name their fields differently.
		text := func(core, events string, path ...string) string {
			one, _, _ := unstructured.NestedString(entry.Change.Object.Object, append([]string{core}, path...)...)
			other, _, _ := unstructured.NestedString(entry.Change.Object.Object, append([]string{events}, path...)...)
			return cmp.Or(one, other)
		}
		regarding := func(field string) string { return text("involvedObject", "regarding", field) }
		involved := kube.Key{Kind: regarding("kind"), Namespace: regarding("namespace"), Name: regarding("name")}
		if about.Kind != "" && about.Kind != involved.Kind || eventType != "" && eventType != text("type", "type") {
			return "", nil
		}
		reason := text("reason", "reason")
		return "an Event about " + involved.String(), append(keyTerms(about, involved),
			Term{Want: cmp.Or(wantedReason, reason), Got: reason}, substringTerm(message, text("message", "note")))
	}
}

// NoCall is the absence of accepted calls with a body.
func NoCall(name, route string, body map[string]any) func(*history.Entry) (string, []Term) {
	return func(entry *history.Entry) (string, []Term) {
		call := entry.Call
		if call == nil || call.Receipt == nil || call.Mock != name || cmp.Or(route, call.Route) != call.Route {
			return "", nil
		}
		return "a call to " + call.Mock + " " + call.Route, valueTerms(body, call.Receipt.Body)
	}
}

// NoMail is the absence of mail.
func NoMail(wanted mock.Mail) func(*history.Entry) (string, []Term) {
	return func(entry *history.Entry) (string, []Term) {
		if entry.Call == nil || entry.Call.Receipt == nil || entry.Call.Receipt.Mail == nil {
			return "", nil
		}
		mail := entry.Call.Receipt.Mail
		terms := []Term{{Want: cmp.Or(wanted.Subject, mail.Subject), Got: mail.Subject}, substringTerm(wanted.Text, mail.Text), addressTerm(wanted.From, mail.From)}
		for _, to := range wanted.To {
			terms = append(terms, addressTerm(to, mail.To...))
		}
		return "a mail", terms
	}
}

// NoLog is the absence of logged lines.
func NoLog(message string) func(*history.Entry) (string, []Term) {
	return func(entry *history.Entry) (string, []Term) {
		if entry.Log == nil {
			return "", nil
		}
		return "a logged line", []Term{substringTerm(message, entry.Log.Text)}
	}
}

// addressTerm sets a wanted address beside the most like it, with or without its display name.
func addressTerm(want string, addresses ...string) Term {
	for _, address := range addresses {
		addresses = append(slices.Clip(addresses), strings.TrimSuffix(address[strings.LastIndex(address, "<")+1:], ">"))
	}
	if want == "" || slices.Contains(addresses, want) {
		return Term{}
	}
	return Term{Want: want, Got: suggest.Closest(want, addresses)}
}

func objectOf(entry *history.Entry, kind schema.GroupKind) *kube.Object {
	if entry.Change == nil || entry.Change.Object.GetKind() != kind.Kind || kube.KeyOf(entry.Change.Object).Group != kind.Group {
		return nil
	}
	return entry.Change.Object
}

func keyTerms(want, got kube.Key) []Term {
	name := Term{Want: cmp.Or(want.Name, got.Name), Got: got.Name}
	if prefix, wild := strings.CutSuffix(want.Name, "*"); wild {
		name = nearestPart(prefix, got.Name, 0)
	}
	return []Term{name, {Want: want.Namespace, Got: got.Namespace, Namespace: true}}
}

// substringTerm pairs a wanted substring with the part of a text that is most like it.
func substringTerm(want, text string) Term {
	const longestSearch = 2048
	if strings.Contains(text, want) {
		return Term{}
	}
	return nearestPart(want, text, min(len(text), longestSearch))
}

// nearestPart looks at the parts of text that start no later than lastStart.
func nearestPart(want, text string, lastStart int) Term {
	for start := 0; start <= lastStart; start++ {
		for _, length := range []int{len(want), len(want) + 1, len(want) - 1} {
			if end := start + length; end >= start && end <= len(text) && (text[start:end] == want || suggest.IsTypo(want, text[start:end])) {
				return Term{Want: want, Got: text[start:end]}
			}
		}
	}
	return Term{Want: want}
}

func valueTerms(want, got any) (terms []Term) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(want)) {
			nearest := nearestKey(name, fields)
			terms = append(append(terms, Term{Want: name, Got: nearest}), valueTerms(want[name], fields[nearest])...)
		}
		return terms
	case []any:
		if items, _ := got.([]any); len(items) == len(want) {
			for i := range want {
				terms = append(terms, valueTerms(want[i], items[i])...)
			}
			return terms
		}
	}
	return []Term{{Want: fmt.Sprint(want), Got: fmt.Sprint(got)}}
}

func nearestKey(name string, fields map[string]any) string {
	if _, found := fields[name]; found {
		return name
	}
	return suggest.Closest(name, slices.Collect(maps.Keys(fields)))
}

func anyMap(labels map[string]string) map[string]any {
	fields := make(map[string]any, len(labels))
	for name, value := range labels {
		fields[name] = value
	}
	return fields
}
