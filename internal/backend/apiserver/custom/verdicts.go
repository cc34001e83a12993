package custom

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/memo"
)

type judged struct {
	schema *compiled
	digest [sha256.Size]byte
}

var valid = memo.New[judged, bool](1 << 14)

// remembering skips a validation that an earlier run passed. The server checks by itself the
// metadata that is left out of the key.
func (c *compiled) remembering(part string, o, old object, validate func() field.ErrorList) (problems field.ErrorList) {
	given := metav1.ObjectMeta{
		Name: o.Name, GenerateName: o.GenerateName, Labels: o.Labels, Annotations: o.Annotations, OwnerReferences: o.OwnerReferences, Finalizers: o.Finalizers,
	}
	metadata, _ := given.Marshal() // It holds only strings and booleans.
	seen := []any{part, o.APIVersion, o.Kind, string(metadata), o.Content}
	if old != nil {
		seen = append(seen, old.GenerateName, old.Content)
	}
	key := judged{schema: c, digest: sha256.Sum256(appendValue(make([]byte, 0, 512), seen))}
	if !valid.Get(key, func() bool { problems = validate(); return len(problems) == 0 }) && problems == nil {
		problems = validate()
	}
	return problems
}

// appendValue spells unstructured data so that no two values, not even 2 and 2.0, read the same.
func appendValue(text []byte, value any) []byte {
	switch value := value.(type) {
	case map[string]any:
		text = append(text, '{')
		for _, key := range slices.Sorted(maps.Keys(value)) {
			text = appendValue(strconv.AppendQuote(text, key), value[key])
		}
		return append(text, '}')
	case []any:
		text = append(text, '[')
		for _, item := range value {
			text = appendValue(text, item)
		}
		return append(text, ']')
	case string:
		return strconv.AppendQuote(text, value)
	default:
		return fmt.Appendf(text, "%T(%[1]v)", value)
	}
}
