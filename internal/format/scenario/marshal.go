package scenario

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Marshal writes a scenario as a file that needs no other, and that Load reads back.
func Marshal(s *Scenario) ([]byte, error) {
	file := Fields{}.Set("apiVersion", APIVersion).Set("kind", "Scenario").Set("name", s.Name).Set("description", s.Description).
		Set("controller", OneOrList(s.Controllers)).Set("tags", s.Tags).Set("backends", s.Backends).Set("env", s.Env).Set("args", s.Args)
	if s.ManualWorkloads {
		file = file.Set("workloads", "manual")
	}
	var failing, allow, given, steps []any
	for _, pod := range s.FailingPods {
		failing = append(failing, Fields{}.Set("image", pod.Image).Set("reason", pod.Reason))
	}
	file = file.Set("simulate", s.Simulate).Set("failingPods", failing)
	for _, waiver := range s.Allow {
		allow = append(allow, Fields{}.Set("check", waiver.Check).Set("kind", waiver.Kind).Set("verbs", waiver.Verbs).
			Set("path", waiver.Path).Set("because", waiver.Because))
	}
	for _, manifest := range s.Given {
		given = append(given, manifest.Fields(true))
	}
	for _, step := range s.Steps {
		body, beside := step.Verb.Marshal(step)
		steps = append(steps, besideFields(step, append(Fields{}.Set("name", step.Name).Always(step.Key(), body), beside...)))
	}
	file = file.Set("allow", allow).Set("checks", s.Checks).Set("seed", s.Seed).Set("recoverWithin", s.RecoverWithin).
		Set("given", given).Set("steps", steps)
	return yamlfile.Marshal(file)
}

// Fields is a map that keeps its order.
type Fields []yamlfile.Entry

// Entries makes Fields a yamlfile.Ordered.
func (f Fields) Entries() []yamlfile.Entry { return f }

// Set adds a value unless it is its type's zero. A pointer to a zero is not.
func (f Fields) Set(key string, value any) Fields {
	reflected := reflect.ValueOf(value)
	if value == nil || reflected.IsZero() {
		return f
	}
	value = reflect.Indirect(reflected).Interface()
	if duration, isDuration := value.(time.Duration); isDuration {
		value = SpellDuration(duration)
	}
	return f.Always(key, value)
}

// Always adds a value, zero or not.
func (f Fields) Always(key string, value any) Fields {
	return append(f, yamlfile.Entry{Key: key, Value: value})
}

// Fields spells the reference in a step's body.
func (r Ref) Fields() Fields { return Fields{}.Set("object", r.String()).Set("namespace", r.Namespace) }

// Count adds a count, or the variable that stands for it.
func (f Fields) Count(step Step, count *int) Fields {
	if count == nil {
		return f.Set("count", step.CountFrom)
	}
	return f.Set("count", count)
}

// Short gives the value of a body's only field, which stands for the body.
func (f Fields) Short() any {
	if len(f) == 1 {
		return f[0].Value
	}
	return f
}

// OneOrList gives a single item without its list.
func OneOrList[T any](items []T) any {
	if len(items) == 1 {
		return items[0]
	}
	return items
}

// SpellDuration writes 1h, not 1h0m0s.
func SpellDuration(duration time.Duration) string {
	text := duration.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func besideFields(step Step, beside Fields) Fields {
	if step.Rejected != nil {
		beside = beside.Always("rejected", Fields{}.Set("reason", step.Rejected.Reason).Set("message", step.Rejected.Message))
	}
	if step.NoSettle && step.Acts() {
		beside = beside.Always("settle", false)
	}
	return beside.Set("warns", step.Warns).Set("within", step.Within).Set("holds", step.Holds)
}

// Fields spells the object, with its best-known fields first.
func (m Manifest) Fields(withOwner bool) Fields {
	var object Fields
	for key, value := range m.Object.Object {
		object = object.Always(key, value)
	}
	rank := map[string]int{"apiVersion": -3, "kind": -2, "metadata": -1, "status": 1}
	slices.SortFunc(object, func(a, b yamlfile.Entry) int {
		return cmp.Or(cmp.Compare(rank[a.Key], rank[b.Key]), cmp.Compare(a.Key, b.Key))
	})
	if withOwner && m.OwnedBy != nil {
		object = object.Set("ownedBy", m.OwnedBy.String())
	}
	return object
}
