package recording

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/secret"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

const standIn = "stand-in"

// setting matches the values that a Secret may hold beside its credentials, and that a stand-in would break.
var setting = regexp.MustCompile(`^(|true|false|\d{1,5})$`)

func isSecret(key kube.Key) bool { return key.Group == "" && key.Kind == "Secret" }

// secrets keeps the values of Secrets out of scenarios, which are meant to be committed.
type secrets struct {
	hider *secret.Hider
	// isShipped reports whether a text is a part of what the controllers ship.
	isShipped func(text string) bool
	// standIns is by value, for the scenario whose steps are being made.
	standIns map[string]string
}

func (s *source) findSecrets() *secrets {
	values, shipped, public := secret.Values{}, secret.Names{}, secret.Names{}
	values.AddInherited()
	for _, op := range s.Operators {
		values.AddLaunch(op.Env, op.Args)
		crds, _ := json.Marshal(op.CRDs) // They were read from JSON.
		shipped.Add(op.Name, string(crds))
		public.Add(op.Name, string(crds))
	}
	add := func(object *kube.Object) {
		if key := kube.KeyOf(object); isSecret(key) {
			values.AddData([]any{object.Object["data"], object.Object["stringData"]})
		}
		public.Add(object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName())
	}
	for _, entry := range s.History.Entries {
		if entry.Change != nil {
			add(entry.Change.Object)
		} else if entry.Input != nil && entry.Input.Sent != nil {
			add(entry.Input.Sent)
		}
	}
	maps.DeleteFunc(values, func(value string, _ bool) bool { return setting.MatchString(value) })
	return &secrets{hider: secret.NewHider(values, public), isShipped: shipped.Cover()}
}

// holdsAny reports whether a text has a secret in it, or what looks like one.
func (s *secrets) holdsAny(text string) bool { return secret.HideShapes(s.hider.Hide(text)) != text }

// replace takes the secrets out of a text that is no Secret's.
func (s *secrets) replace(text string) string {
	switch hidden := s.hider.Hide(text); {
	case hidden == text:
		return text
	case s.standIns[text] != "":
		return s.standIns[text]
	default:
		return strings.ReplaceAll(hidden, secret.Masked, standIn)
	}
}

// standInFor gives equal values equal stand-ins, and others different ones, so that a rotation stays one.
func (s *secrets) standInFor(key, value string) string {
	credentials := secret.Values{}
	if credentials.AddVariable(key, value); setting.MatchString(value) && !credentials[value] {
		return value
	}
	if s.standIns[value] == "" {
		s.standIns[value] = fmt.Sprintf("%s-%d", standIn, len(s.standIns)+1)
		// The server checks that a registry's credentials are JSON.
		if strings.HasPrefix(value, "{") && json.Valid([]byte(value)) {
			s.standIns[value] = fmt.Sprintf(`{"%s":true}`, s.standIns[value])
		}
	}
	return s.standIns[value]
}

// replaced is a value of a Secret that needs no more rewriting.
type replaced string

// inValues replaces a Secret's data or stringData, or the one value of it that has some key.
func (s *secrets) inValues(key string, value any, encoded bool) any {
	switch value := value.(type) {
	case map[string]any:
		values := map[string]any{}
		for _, name := range sortedKeys(value) {
			values[name] = s.inValues(name, value[name], encoded)
		}
		return values
	case string:
		if plain, err := base64.StdEncoding.DecodeString(value); encoded && err == nil {
			return replaced(base64.StdEncoding.EncodeToString([]byte(s.standInFor(key, string(plain)))))
		}
		return replaced(s.standInFor(key, value))
	case nil:
		return nil
	}
	return standIn
}

// inWrite replaces the values in a Secret, or in any kind of patch of one.
func (s *secrets) inWrite(body any) any {
	if operations, isList := body.([]any); isList {
		return scenario.Each(operations, func(item any) any {
			operation, _ := item.(map[string]any)
			pointer, _ := operation["path"].(string)
			top, key, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
			if value, has := operation["value"]; has && (top == "data" || top == "stringData") {
				operation["value"] = s.inValues(key, value, top == "data")
			}
			return item
		})
	}
	fields, _ := body.(map[string]any)
	for _, top := range [...]string{"data", "stringData"} {
		if fields[top] != nil {
			fields[top] = s.inValues("", fields[top], top == "data")
		}
	}
	return body
}
