package match

import (
	"encoding/base64"
	"maps"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
)

func isSecret(object *kube.Object) bool {
	return object.GetKind() == "Secret" && object.GetAPIVersion() == "v1"
}

// withStringData returns an object's fields, and for a Secret its decoded data as stringData.
func withStringData(object *kube.Object) map[string]any {
	data, hasData := object.Object["data"].(map[string]any)
	if !hasData || !isSecret(object) {
		return object.Object
	}
	decoded := make(map[string]any, len(data))
	for key, value := range data {
		text, _ := value.(string)
		if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
			decoded[key] = string(plain)
		}
	}
	fields := maps.Clone(object.Object)
	fields["stringData"] = decoded
	return fields
}

// holdsSecret reports whether the value at a path of a Secret may include its data. kubectl copies
// the data into an annotation.
func holdsSecret(path string) bool {
	return path == "" || path == "metadata" || path == "metadata.annotations" || strings.Contains(path, "last-applied-configuration") ||
		strings.HasPrefix(path, "data") || strings.HasPrefix(path, "stringData")
}

// masked keeps the keys of a value, and puts mask in place of the rest.
func masked(value any, mask string) any {
	fields, isMap := value.(map[string]any)
	switch {
	case value == nil:
		return nil
	case !isMap:
		return mask
	}
	hidden := make(map[string]any, len(fields))
	for key, field := range fields {
		hidden[key] = masked(field, "(hidden)")
	}
	return hidden
}
