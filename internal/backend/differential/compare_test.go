//go:build envtest

package differential

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// depth is how closely answers are compared.
type depth int

const (
	// outcomes compares success or the reason for a refusal, and objects without the metadata
	// that a server fills in.
	outcomes depth = iota
	// replies compares all but the words of errors: codes, causes, warnings and whole objects.
	replies
	// wording compares everything.
	wording
)

// difference describes the first step at which two servers' answers differ, or is empty.
func difference(steps []step, reference, other []answer, depth depth) string {
	var script strings.Builder
	for _, step := range steps {
		script.WriteString(step.text)
	}
	masks := [2]*mask{newMask(script.String(), depth), newMask(script.String(), depth)}
	for i, step := range steps {
		if step.has("quiet") {
			continue
		}
		if diff := cmp.Diff(masks[0].answer(step, reference[i]), masks[1].answer(step, other[i])); diff != "" {
			return fmt.Sprintf("step %d: %.300s\n(-real +fake)\n%.3000s", i+1, step.text, diff)
		}
	}
	return ""
}

// mask replaces what is bound to differ between servers. Values that identify something are
// numbered as they first appear, so it still shows whether two of them are the same.
type mask struct {
	script    string
	depth     depth
	numbers   map[string]int
	generated []string
}

func newMask(script string, depth depth) *mask {
	return &mask{script: script, depth: depth, numbers: map[string]int{}}
}

var (
	identifier = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b10\.96\.\d+\.\d+|https://[\w.-]+:\d+`)
	instant    = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z`)
	age        = regexp.MustCompile(`^(\d+m)?\d+[sm]$`)
	revisions  = regexp.MustCompile(`\b\d{3,}\b`)
)

func (m *mask) number(value string) string {
	if m.numbers[value] == 0 {
		m.numbers[value] = len(m.numbers) + 1
	}
	return fmt.Sprintf("<%d>", m.numbers[value])
}

// unlessWritten masks a value that the script did not itself give.
func (m *mask) unlessWritten(masked func(string) string) func(string) string {
	return func(value string) string {
		if strings.Contains(m.script, value) {
			return value
		}
		return masked(value)
	}
}

func (m *mask) answer(step step, got answer) answer {
	body := got.Body
	if picked := pick(body, step.options["pick"]); picked != nil || got.Code < 300 {
		body = picked
	}
	masked := answer{Code: got.Code, Body: m.value("", body)}
	if m.depth == outcomes {
		masked.Code = got.Code / 300
		if got.Code >= 300 {
			masked.Body = pick(got.Body, "reason")
		} else if step.verb == "delete" {
			masked.Body = nil
		}
		return masked
	}
	for _, warning := range slices.Sorted(slices.Values(got.Warnings)) {
		masked.Warnings = append(masked.Warnings, m.text(warning))
	}
	return masked
}

func (m *mask) text(text string) string {
	text = identifier.ReplaceAllStringFunc(text, m.unlessWritten(m.number))
	text = instant.ReplaceAllStringFunc(text, m.unlessWritten(func(string) string { return "<time>" }))
	return strings.NewReplacer(m.generated...).Replace(text)
}

func (m *mask) value(key string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		return m.fields(key, value)
	case []any:
		return m.list(key, value)
	case json.Number:
		if key == "nodePort" || key == "healthCheckNodePort" {
			return m.unlessWritten(m.number)(value.String())
		}
		return value
	case string:
		switch {
		case value == "":
			return value
		case key == "resourceVersion":
			return m.number("revision " + value)
		case key == "continue" || key == "token" || key == "cells" && age.MatchString(value):
			return "<" + key + ">"
		case key == "message":
			return revisions.ReplaceAllString(m.text(value), "<number>")
		}
		return m.text(value)
	default:
		return value
	}
}

func (m *mask) list(key string, items []any) []any {
	switch key {
	case "managedFields":
		// Their order depends on whether a second began between two writes.
		items = sortedBy(items, "manager", "operation", "apiVersion", "subresource")
	case "resources":
		items = sortedBy(items, "name")
	case "causes":
		items = sortedBy(items, "field", "reason", "message")
	}
	masked := []any{}
	for _, item := range items {
		// A server may send bookmarks whenever it likes, but for the one after initial events.
		if key == "events" && pick(item, "type") == "BOOKMARK" && pick(item, "object.metadata.annotations") == nil {
			continue
		}
		masked = append(masked, m.value(key, item))
	}
	if key == "causes" {
		return slices.CompactFunc(masked, func(a, b any) bool { return cmp.Equal(a, b) })
	}
	return masked
}

func sortedBy(items []any, keys ...string) []any {
	return slices.SortedStableFunc(slices.Values(items), func(a, b any) int {
		for _, key := range keys {
			if order := strings.Compare(fmt.Sprint(pick(a, key)), fmt.Sprint(pick(b, key))); order != 0 {
				return order
			}
		}
		return 0
	})
}

func (m *mask) fields(key string, fields map[string]any) map[string]any {
	fields = maps.Clone(fields)
	name, _ := fields["name"].(string)
	if prefix, _ := fields["generateName"].(string); prefix != "" && len(name) > 5 && !strings.Contains(m.script, name) {
		m.generated = append(m.generated, name, name[:len(name)-5]+m.number(name))
	}
	if key == "details" && len(name) > 5 && !strings.Contains(m.script, name) && strings.Contains(m.script, "generateName: "+name[:len(name)-5]) {
		fields["name"] = name[:len(name)-5] // A refused object's name was generated too.
	}
	if key == "metadata" && name == "" && fields["resourceVersion"] != nil {
		// A list or a bookmark has the server's revision, which other behaviours move.
		fields["resourceVersion"] = true
	}
	if details, _ := fields["details"].(map[string]any); fields["kind"] == "Status" && len(details) == 0 {
		delete(fields, "details")
	}
	var ignored []string
	switch {
	case key == "columnDefinitions":
		ignored = []string{"description"}
	case key == "resources":
		ignored = []string{"storageVersionHash"}
	case key == "clientConfig":
		ignored = []string{"caBundle"}
	case m.depth < wording && (key == "causes" || fields["kind"] == "Status"):
		ignored = []string{"message"}
	case m.depth == outcomes && key == "metadata":
		ignored = []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "deletionGracePeriodSeconds"}
	case m.depth == outcomes && fields["metadata"] != nil:
		ignored = []string{"apiVersion", "kind"}
	}
	masked := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if slices.Contains(ignored, name) {
			continue
		}
		value := m.value(name, fields[name])
		// Keys hold identifiers in managedFields, where their order is the identifiers' own.
		masked[m.text(name)] = value
	}
	if m.depth == outcomes {
		maps.DeleteFunc(masked, func(_ string, value any) bool { return value == nil || cmp.Equal(value, map[string]any{}) })
	}
	return masked
}
