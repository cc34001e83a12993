package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/yamlfile"
)

// Marshal writes a scenario as a file that needs no other, and that Load reads back.
func Marshal(s *Scenario) ([]byte, error) {
	file := fields{}.set("apiVersion", APIVersion).set("kind", "Scenario").set("name", s.Name).set("description", s.Description).
		set("controller", oneOrList(s.Controllers)).set("tags", s.Tags).set("backends", s.Backends).set("env", s.Env).set("args", s.Args)
	if s.ManualWorkloads {
		file = file.set("workloads", "manual")
	}
	var allow, given, steps []any
	for _, waiver := range s.Allow {
		allow = append(allow, fields{}.set("check", waiver.Check).set("kind", waiver.Kind).set("verbs", waiver.Verbs).
			set("path", waiver.Path).set("because", waiver.Because))
	}
	for _, manifest := range s.Given {
		given = append(given, manifestFields(manifest, true))
	}
	for i, step := range s.Steps {
		verb := verbFields(step)
		if verb == nil {
			return nil, fmt.Errorf("step %d of %q has no verb", i+1, s.Name)
		}
		steps = append(steps, append(append(fields{}.set("name", step.Name), verb...), besideFields(step)...))
	}
	file = file.set("allow", allow).set("checks", s.Checks).set("seed", s.Seed).set("recoverWithin", s.RecoverWithin).
		set("given", given).set("steps", steps)
	return yamlfile.Marshal(file)
}

// fields is a map that keeps its order.
type fields []yamlfile.Entry

// Entries makes fields a yamlfile.Ordered.
func (f fields) Entries() []yamlfile.Entry { return f }

// set adds a value unless it is its type's zero. A pointer to a zero is not.
func (f fields) set(key string, value any) fields {
	reflected := reflect.ValueOf(value)
	if value == nil || reflected.IsZero() {
		return f
	}
	value = reflect.Indirect(reflected).Interface()
	if duration, isDuration := value.(time.Duration); isDuration {
		value = spellDuration(duration)
	}
	return f.always(key, value)
}

func (f fields) always(key string, value any) fields {
	return append(f, yamlfile.Entry{Key: key, Value: value})
}

func (f fields) object(ref Ref) fields {
	return f.set("object", ref.String()).set("namespace", ref.Namespace)
}

func (f fields) count(step Step, count *int) fields {
	if count == nil {
		return f.set("count", step.CountFrom)
	}
	return f.set("count", count)
}

// short gives the value of a body's only field, which stands for the body.
func (f fields) short() any {
	if len(f) == 1 {
		return f[0].Value
	}
	return f
}

func oneOrList[T any](items []T) any {
	if len(items) == 1 {
		return items[0]
	}
	return items
}

// spellDuration writes 1h, not 1h0m0s.
func spellDuration(duration time.Duration) string {
	text := duration.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func besideFields(step Step) fields {
	var beside fields
	if len(step.Apply) == 1 && step.Apply[0].OwnedBy != nil {
		beside = beside.set("ownedBy", step.Apply[0].OwnedBy.String())
	}
	if step.Rejected != nil {
		beside = beside.always("rejected", fields{}.set("reason", step.Rejected.Reason).set("message", step.Rejected.Message))
	}
	if step.NoSettle && step.Acts() {
		beside = beside.always("settle", false)
	}
	return beside.set("within", step.Within).set("holds", step.Holds)
}

func manifestFields(manifest Manifest, withOwner bool) fields {
	var object fields
	for key, value := range manifest.Object.Object {
		object = object.always(key, value)
	}
	rank := map[string]int{"apiVersion": -3, "kind": -2, "metadata": -1, "status": 1}
	slices.SortFunc(object, func(a, b yamlfile.Entry) int {
		return cmp.Or(cmp.Compare(rank[a.Key], rank[b.Key]), cmp.Compare(a.Key, b.Key))
	})
	if withOwner && manifest.OwnedBy != nil {
		object = object.set("ownedBy", manifest.OwnedBy.String())
	}
	return object
}

var patchKeys = map[types.PatchType]string{types.JSONPatchType: "json", types.StrategicMergePatchType: "strategic"}

func verbFields(s Step) fields {
	verb, body := fields{}.always, fields{}
	switch {
	case s.Apply != nil:
		var objects []any
		for _, manifest := range s.Apply {
			objects = append(objects, manifestFields(manifest, len(s.Apply) > 1))
		}
		if object := s.Apply[0].Object.Object; object["settle"] != nil || object["rejected"] != nil {
			return verb("apply", objects) // In a list, these are the object's fields and not the step's.
		}
		return verb("apply", oneOrList(objects))
	case s.Patch != nil:
		return verb("patch", body.object(s.Patch.Object).set("subresource", s.Patch.Subresource).
			always(cmp.Or(patchKeys[s.Patch.Type], "merge"), s.Patch.Body))
	case s.Delete != nil:
		return verb("delete", body.object(s.Delete.Object).set("cascade", strings.ToLower(string(s.Delete.Cascade))).short())
	case s.Expect != nil:
		return verb("expect", expectFields(s))
	case s.ExpectGone != nil:
		return verb("expectGone", body.object(*s.ExpectGone).short())
	case s.ExpectEvent != nil:
		x := s.ExpectEvent
		if x.Object != nil {
			body = body.object(*x.Object)
		}
		return verb("expectEvent", body.set("type", x.Type).set("reason", x.Reason).set("message", x.Message).count(s, x.Count))
	case s.ExpectCalls != nil:
		x := s.ExpectCalls
		return verb("expectCalls", body.set("mock", x.Mock).set("route", x.Route).count(s, x.Count).set("match", x.Match))
	case s.ExpectMail != nil:
		x := s.ExpectMail
		return verb("expectMail", body.count(s, x.Count).set("from", x.From).set("to", x.To).set("subject", x.Subject).set("text", x.Text))
	case s.Capture != nil:
		return verb("capture", body.set("as", s.Capture.As).object(s.Capture.Object).set("path", s.Capture.Path))
	case s.Mock != nil:
		return verb("mock", mockFields(s.Mock))
	case s.Wait != nil:
		return verb("wait", spellDuration(*s.Wait))
	case s.Restart != nil:
		return verb("restart", body.set("controller", s.Restart.Controller).short())
	case s.Stop != nil:
		return verb("stop", body.set("controller", s.Stop.Controller).short())
	case s.Start != nil:
		return verb("start", body.set("controller", s.Start.Controller).short())
	case s.Restore != nil:
		return verb("restore", body)
	case s.Fault != nil:
		f, when := s.Fault, s.Fault.When
		trigger := fields{}.set("controller", when.Controller).set("verb", when.Verb).set("kind", when.Kind).set("name", when.Name).
			set("subresource", when.Subresource).set("mock", when.Mock).set("route", when.Route).set("nth", when.Nth)
		return verb("fault", body.always("when", trigger).set("do", f.Do).set("code", f.Code).set("times", f.Times).set("for", f.For))
	}
	return nil
}

func expectFields(step Step) fields {
	x, body := step.Expect, fields{}
	if x.Object.Name != "" {
		body = body.object(x.Object)
	} else {
		body = body.set("kind", x.Object.Kind).set("namespace", x.Object.Namespace).set("labels", x.Labels).count(step, x.Count)
	}
	if x.Unowned {
		body = body.set("ownedBy", "none")
	} else if x.OwnedBy != nil {
		body = body.set("ownedBy", x.OwnedBy.String())
	}
	return body.set("match", x.Match).set("cel", oneOrList(x.CEL)).set("unchanged", x.Unchanged)
}

func mockFields(mock *Mock) fields {
	body := fields{}.set("name", mock.Name).set("route", mock.Route)
	var replies []any
	for _, r := range mock.Replies {
		reply := fields{}.set("status", r.Status).set("headers", r.Headers)
		if r.JSON != nil {
			reply = reply.always("json", r.JSON)
		}
		reply = reply.set("body", r.Body).set("accept", r.Accept).set("break", r.Break).set("lag", r.Lag).set("retention", r.Retention)
		if len(mock.Replies) == 1 {
			return append(body, reply...)
		}
		replies = append(replies, reply)
	}
	return body.set("replies", replies)
}
