package tap

import (
	"bytes"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// SentSecret returns the values in a write to a Secret, as a Secret, or nil for any other write. The body
// may be a whole object or any kind of patch.
func SentSecret(key kube.Key, body []byte) *kube.Object {
	if key.Group != "" || key.Kind != "Secret" || len(body) == 0 {
		return nil
	}
	var sent any
	if encoded, err := bodyAsJSON(body); err != nil || json.Unmarshal(encoded, &sent) != nil {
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

// bodyAsJSON converts a body in JSON, YAML or, for a built-in kind, protobuf.
func bodyAsJSON(body []byte) ([]byte, error) {
	if !bytes.HasPrefix(body, kube.ProtobufPrefix) {
		return yaml.ToJSON(body)
	}
	typed, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, err
	}
	return json.Marshal(typed)
}

// sentBody is nil for a body that cannot be read.
func (c *apiCall) sentBody() *history.Body {
	encoded, err := bodyAsJSON(c.body)
	if err != nil || !json.Valid(encoded) {
		return nil
	}
	return &history.Body{Version: c.resource.Version, Patch: c.patchType(), JSON: encoded}
}

func (c *apiCall) patchType() types.PatchType {
	if c.record.Verb != "patch" {
		return ""
	}
	mediaType, _, _ := strings.Cut(c.http.Header.Get("Content-Type"), ";")
	return types.PatchType(mediaType)
}

func (c *apiCall) mayCreate() bool {
	return c.record.Subresource == "" && (c.record.Verb == "create" || c.patchType() == types.ApplyPatchType)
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
