package tap

import (
	"bytes"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// SentSecret returns the values in a write to a Secret, as a Secret, or nil for any other write. The body
// may be a whole object or any kind of patch.
func SentSecret(key kube.Key, body []byte) *kube.Object {
	if key.Group != "" || key.Kind != "Secret" || len(body) == 0 {
		return nil
	}
	var sent any
	if bytes.HasPrefix(body, kube.ProtobufPrefix) {
		if typed, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil); err == nil {
			sent, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		}
	} else if yaml.Unmarshal(body, &sent) != nil {
		return nil
	}
	secret := &kube.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Secret"}}
	secret.SetNamespace(key.Namespace)
	secret.SetName(key.Name)
	for _, field := range []string{"data", "stringData"} {
		if values := valuesUnder(field, sent); len(values) > 0 {
			secret.Object[field] = values
		}
	}
	return secret
}

func valuesUnder(field string, sent any) map[string]any {
	if object, isObject := sent.(map[string]any); isObject {
		values, _ := object[field].(map[string]any)
		return values
	}
	values := map[string]any{}
	operations, _ := sent.([]any)
	for _, item := range operations {
		operation, _ := item.(map[string]any)
		path, _ := operation["path"].(string)
		if whole, isMap := operation["value"].(map[string]any); isMap && path == "/"+field {
			values = whole
		} else if name, found := strings.CutPrefix(path, "/"+field+"/"); found {
			values[name] = operation["value"]
		}
	}
	return values
}
