package managed

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/rehearse/rehearse/internal/backend/apiserver/memo"
	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// maxEntries is where the library starts to merge the oldest managers.
const maxEntries = 10

var (
	sets        = memo.New[string, *fieldpath.Set](1024)
	emptyFields = memo.New[*strategy.Kind, map[string]any](1024)
	// neverOwned are the fields that name an object or that the server writes.
	neverOwned = func() *fieldpath.Set {
		set := strategy.Paths("apiVersion", "kind", "metadata")
		for _, name := range []string{"name", "namespace", "creationTimestamp", "selfLink", "uid", "generation", "managedFields", "resourceVersion"} {
			set.Insert(fieldpath.MakePathOrDie("metadata", name))
		}
		return set
	}()
)

// updateDirectly does what the library does for an ordinary write, and declines any other. The
// library validates and walks both objects whole, and parses and prints every manager's fields;
// this looks only at what differs.
func (m Manager) updateDirectly(live *store.Version, object strategy.Object, manager string) (done bool) {
	var entries []metav1.ManagedFieldsEntry
	if live != nil {
		entries = live.Meta().ManagedFields
	}
	apiVersion, sent := m.Kind.APIVersion(), object.GetManagedFields()
	if live != nil && len(entries) == 0 || len(entries) >= maxEntries || repeatsAManager(entries) ||
		slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.APIVersion != apiVersion }) ||
		m.Subresource == "" && sent != nil && (live == nil || !slices.EqualFunc(sent, entries, sameEntry)) {
		return false
	}
	changes, err := m.compare(live, object)
	if err != nil {
		return false
	}
	own := metav1.ManagedFieldsEntry{
		Manager: cmp.Or(manager, "unknown"), Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: apiVersion,
		FieldsType: "FieldsV1", Subresource: m.Subresource,
	}
	written := changes.Added.Union(changes.Modified)
	object.SetManagedFields(reassign(entries, own, written.Difference(neverOwned), written.Union(changes.Removed)))
	return true
}

// repeatsAManager reports what a write to a scale can leave behind.
func repeatsAManager(entries []metav1.ManagedFieldsEntry) bool {
	for i, entry := range entries {
		if slices.ContainsFunc(entries[:i], func(earlier metav1.ManagedFieldsEntry) bool { return sameManager(earlier, entry) }) {
			return true
		}
	}
	return false
}

func sameManager(a, b metav1.ManagedFieldsEntry) bool {
	return a.Manager == b.Manager && a.Operation == b.Operation && a.Subresource == b.Subresource
}

func sameEntry(a, b metav1.ManagedFieldsEntry) bool {
	return a.Time.Equal(b.Time) && store.SameButForTime(a, b)
}

func (m Manager) compare(live *store.Version, object strategy.Object) (*typed.Comparison, error) {
	var before map[string]any
	if live != nil {
		before = live.Fields()
	} else {
		before = emptyFields.Get(m.Kind, func() map[string]any { return strategy.Fields(m.Kind.New(), nil) })
	}
	before, after := differing(before, strategy.Fields(object, before))
	schema := m.Kind.Schema()
	asTyped := func(fields map[string]any) *typed.TypedValue {
		return typed.AsTypedUnvalidated(value.NewValueInterface(fields), schema.Schema, schema.TypeRef) //nolint:staticcheck // validation follows
	}
	changes, err := asTyped(before).Compare(asTyped(after))
	if err != nil {
		return nil, err
	}
	return changes.ExcludeFields(m.unowned(m.Kind)), nil
}

// differing returns both maps without the fields in which they agree, or nil if they agree in all.
func differing(a, b map[string]any) (onlyA, onlyB map[string]any) {
	if strategy.EqualFields(a, b) {
		return nil, nil
	}
	onlyA, onlyB = map[string]any{}, map[string]any{}
	for key, inA := range a {
		inB, shared := b[key]
		mapA, _ := inA.(map[string]any)
		mapB, _ := inB.(map[string]any)
		switch {
		case !shared:
			onlyA[key] = inA
		case mapA != nil && mapB != nil:
			if mapA, mapB = differing(mapA, mapB); mapA != nil {
				onlyA[key], onlyB[key] = mapA, mapB
			}
		case !strategy.EqualFields(inA, inB):
			onlyA[key], onlyB[key] = inA, inB
		}
	}
	for key, inB := range b {
		if _, shared := a[key]; !shared {
			onlyB[key] = inB
		}
	}
	return onlyA, onlyB
}

// reassign takes the touched fields from every entry, and gives those gained to the writer's own.
func reassign(entries []metav1.ManagedFieldsEntry, own metav1.ManagedFieldsEntry, gained, touched *fieldpath.Set) []metav1.ManagedFieldsEntry {
	var result []metav1.ManagedFieldsEntry
	for _, entry := range entries {
		held := setOf(entry)
		if sameManager(entry, own) && !gained.Empty() {
			own.FieldsV1, gained = entry.FieldsV1, gained.Union(held.Difference(touched))
			continue
		}
		if !held.Intersection(touched).Empty() {
			held = held.Difference(touched)
			entry.FieldsV1 = fieldsOf(held)
		}
		if !held.Empty() {
			result = append(result, entry)
		}
	}
	if !gained.Empty() {
		if now := metav1.Now(); own.FieldsV1 != nil && gained.Equals(setOf(own)) {
			own.Time = &now
		} else {
			own.Time, own.FieldsV1 = &now, fieldsOf(gained)
		}
		result = append(result, own)
	}
	slices.SortFunc(result, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(seconds(a.Time), seconds(b.Time)),
			strings.Compare(a.Manager, b.Manager), strings.Compare(a.Subresource, b.Subresource))
	})
	return result
}

func seconds(time *metav1.Time) int64 {
	if time == nil {
		return 0
	}
	return time.Unix()
}

func setOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	return sets.Get(entry.FieldsV1.GetRawString(), func() *fieldpath.Set {
		set := fieldpath.NewSet()
		_ = set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) // It was checked when it was stored.
		return set
	})
}

func fieldsOf(set *fieldpath.Set) *metav1.FieldsV1 {
	encoded := string(store.Must(set.ToJSON()))
	sets.Get(encoded, func() *fieldpath.Set { return set })
	return metav1.NewFieldsV1(encoded)
}
