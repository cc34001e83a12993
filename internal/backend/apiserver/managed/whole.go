package managed

import (
	"maps"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/backend/apiserver/memo"
	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
)

// Most writes leave most managers' fields as they were, and runs repeat each other.
var (
	parsedEntries = memo.New[entryKey, map[string]any](4096)
	parsedFields  = memo.New[string, map[string]any](4096)
)

type entryKey struct {
	manager, operation, apiVersion, subresource, fields string
	seconds                                             int64
}

// Whole returns an object as unstructured data, managedFields included. It must not be changed.
func Whole(version *store.Version) map[string]any {
	entries := version.Meta().ManagedFields
	if len(entries) == 0 {
		return version.Fields()
	}
	list := make([]any, len(entries))
	for i := range entries {
		entry := &entries[i]
		key := entryKey{entry.Manager, string(entry.Operation), entry.APIVersion, entry.Subresource, entry.FieldsV1.GetRawString(), seconds(entry.Time)}
		list[i] = parsedEntries.Get(key, func() map[string]any { return entryFields(entry) })
	}
	whole := maps.Clone(version.Fields())
	metadata := maps.Clone(whole["metadata"].(map[string]any))
	whole["metadata"], metadata["managedFields"] = metadata, list
	return whole
}

func entryFields(entry *metav1.ManagedFieldsEntry) map[string]any {
	fields := map[string]any{"operation": string(entry.Operation), "apiVersion": entry.APIVersion, "fieldsType": entry.FieldsType}
	if entry.Manager != "" {
		fields["manager"] = entry.Manager
	}
	if entry.Subresource != "" {
		fields["subresource"] = entry.Subresource
	}
	if entry.Time != nil {
		fields["time"] = entry.Time.UTC().Format(time.RFC3339)
	}
	if raw := entry.FieldsV1.GetRawString(); raw != "" {
		fields["fieldsV1"] = parseSet(raw)
	}
	return fields
}

// parseSet reads a set of fields, in which every value is a map. Sets that differ only in an owner's UID share the rest.
func parseSet(raw string) map[string]any {
	return parsedFields.Get(raw, func() map[string]any {
		parsed := map[string]any{}
		for name, members := range gjson.Parse(raw).ForEach {
			if members.IsObject() {
				parsed[strings.Clone(name.Str)] = parseSet(members.Raw)
			}
		}
		return parsed
	})
}
