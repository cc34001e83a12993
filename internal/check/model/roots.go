package model

import (
	"maps"
	"reflect"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// IsRoot reports whether the scenario made an object, and a controller reconciles it.
func (c *Cluster) IsRoot(r *Record) bool { return r.Given && c.Reconciler(r.Key.GroupKind()) != "" }

// RootOf returns the nearest root on an object's chain of parents, which may be the object itself, or nil.
func (c *Cluster) RootOf(r *Record) *Record {
	for range len(c.Records) { // Owners may form a cycle.
		if r == nil || c.IsRoot(r) {
			return r
		}
		r = c.Parent(r.Object)
	}
	return nil
}

// Content returns the fields that say what an object is to be: its spec, or a ConfigMap's data.
func Content(object *kube.Object) map[string]any {
	content := maps.Clone(object.Object)
	for _, name := range [...]string{"apiVersion", "kind", "metadata", "status"} {
		delete(content, name)
	}
	return content
}

// SameContent reports whether two states of an object differ at most in their metadata and status.
func SameContent(a, b *kube.Object) bool { return reflect.DeepEqual(Content(a), Content(b)) }

// UserEdit is a write by which a step changed the content of an object.
type UserEdit struct {
	history.Write
	Step, Entry int
}

// UserEdits returns those of a run, in order.
func UserEdits(h *history.History) (all []UserEdit) {
	for i := range h.Entries[:EndOfSteps(h)] {
		entry := &h.Entries[i]
		if !IsInput(entry) || entry.Step < 0 || entry.Input.Verb != "patch" || entry.Input.Fault != "" {
			continue
		}
		for _, write := range entry.Input.Writes {
			if write.Before != nil && write.After != nil && !SameContent(write.Before, write.After) {
				all = append(all, UserEdit{write, entry.Step, i})
			}
		}
	}
	return all
}

// RootEdits returns the UserEdits of roots.
func RootEdits(h *history.History) (all []UserEdit) {
	cluster := New(h).Advance(EndOfSteps(h))
	for _, edit := range UserEdits(h) {
		if cluster.IsRoot(cluster.RecordOf(edit.After)) {
			all = append(all, edit)
		}
	}
	return all
}

// Condition is an item of status.conditions.
type Condition struct {
	Type string
	True bool
	// Generation is the one that it or its status says it is about, or 0.
	Generation int64
}

// Conditions returns those of an object.
func Conditions(object *kube.Object) (all []Condition) {
	status, _ := object.Object["status"].(map[string]any)
	items, _ := status["conditions"].([]any)
	for _, item := range items {
		fields, _ := item.(map[string]any)
		condition := Condition{True: fields["status"] == "True"}
		condition.Type, _ = fields["type"].(string)
		if condition.Generation, _ = fields["observedGeneration"].(int64); condition.Generation == 0 {
			condition.Generation, _ = status["observedGeneration"].(int64)
		}
		all = append(all, condition)
	}
	return all
}
