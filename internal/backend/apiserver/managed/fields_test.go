package managed

import (
	"encoding/json"
	"math/rand"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"github.com/rehearse/rehearse/internal/backend/apiserver/builtin"
	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
	"github.com/rehearse/rehearse/internal/base/kube"
)

func TestFieldsAgreeWithJSONWhateverTheyShare(t *testing.T) {
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), serializer.NewCodecFactory(runtime.NewScheme())).NilChance(0.3).NumElements(0, 2).Funcs(
		func(raw *runtime.RawExtension, _ randfill.Continue) { raw.Raw = []byte(`{"a":[1,null]}`) },
		func(port *intstr.IntOrString, c randfill.Continue) {
			*port = []intstr.IntOrString{intstr.FromInt32(1), intstr.FromString("a")}[c.Intn(2)]
		},
	)
	for _, kind := range builtin.Kinds() {
		var previous map[string]any
		for range 6 {
			object := kind.New()
			filler.Fill(object)
			object.SetManagedFields(nil)
			want := store.Must(kube.Decode(store.Must(json.Marshal(object)))).Object
			for _, similar := range []map[string]any{nil, previous, want} {
				if got := strategy.Fields(object, similar); !strategy.EqualFields(want, got) {
					t.Fatalf("%s (-JSON +Fields)\n%s", kind.Kind, cmp.Diff(want, got))
				}
			}
			previous = want
		}
	}
}
