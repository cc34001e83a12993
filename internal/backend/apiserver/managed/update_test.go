package managed

import (
	"encoding/json"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/rehearse/rehearse/internal/backend/apiserver/builtin"
	"github.com/rehearse/rehearse/internal/backend/apiserver/custom"
	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

type generator = *rapid.Generator[any]

func oneOf(values ...any) generator { return rapid.SampledFrom(values) }

// some draws an object with any of the named fields.
func some(names []string, values ...generator) generator {
	return rapid.Custom(func(t *rapid.T) any {
		fields := map[string]any{}
		for i, name := range names {
			if rapid.IntRange(0, 3).Draw(t, name) > 0 {
				fields[name] = values[i].Draw(t, name)
			}
		}
		return fields
	})
}

func listOf(item generator) generator { return rapid.SliceOfN(item, 0, 3).AsAny() }

// deployments draws atomic and granular maps, sets, and atomic and keyed lists, repeated keys included.
func deployments() generator {
	word := oneOf("a/a", "a/b")
	labels := some([]string{"x", "y"}, word, word)
	container := some([]string{"name", "image", "args", "ports"}, word, word, listOf(word), listOf(some([]string{"containerPort", "protocol"}, oneOf(1, 2), oneOf("TCP", "UDP"))))
	return some([]string{"metadata", "spec", "status"},
		some([]string{"labels", "finalizers", "ownerReferences"}, labels, listOf(word), listOf(some([]string{"uid", "name"}, word, word))),
		some([]string{"replicas", "selector", "template"}, oneOf(1, 2), some([]string{"matchLabels"}, labels),
			some([]string{"spec"}, some([]string{"containers"}, listOf(container)))),
		some([]string{"replicas", "conditions"}, oneOf(1, 2), listOf(some([]string{"type", "status"}, word, word))))
}

type write struct {
	body                 []byte
	manager, subresource string
	pause                time.Duration
}

func TestDirectUpdatesAgreeWithTheLibrary(t *testing.T) {
	deployment := builtin.Kinds()[slices.IndexFunc(builtin.Kinds(), func(kind *strategy.Kind) bool { return kind.Kind == "Deployment" })]
	histories := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) write {
		return write{
			body:    store.Must(json.Marshal(deployments().Draw(t, "body"))),
			manager: rapid.SampledFrom([]string{"", "one", "two"}).Draw(t, "manager"), subresource: rapid.SampledFrom([]string{"", "", "status"}).Draw(t, "subresource"),
			pause: rapid.SampledFrom([]time.Duration{0, time.Second}).Draw(t, "pause"),
		}
	}), 2, 8)
	synctest.Test(t, func(t *testing.T) {
		direct := 0
		for seed := range 100 {
			for _, kind := range []*strategy.Kind{deployment, custom.APIServices()} {
				direct += replay(t, kind, histories.Example(seed))
			}
		}
		if direct < 400 {
			t.Errorf("only %d writes took the direct way", direct)
		}
	})
}

func replay(t *testing.T, kind *strategy.Kind, writes []write) (direct int) {
	var live *store.Version
	for _, write := range writes {
		time.Sleep(write.pause)
		want, _, err := kind.Decode(write.body)
		if err != nil {
			t.Fatal(err)
		}
		want.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		want.SetUID("uid")
		got, manager := strategy.Copy(want), Manager{Kind: kind, Subresource: write.subresource}
		manager.updateByLibrary(live, want, write.manager)
		if manager.updateDirectly(live, got, write.manager) {
			direct++
			if diff := cmp.Diff(want.GetManagedFields(), got.GetManagedFields(), cmp.Transformer("text", (*metav1.FieldsV1).GetRawString)); diff != "" {
				t.Fatalf("%s after %+v\n(-library +direct)\n%s", write.body, live, diff)
			}
		}
		live = store.NewVersion(kind, want)
	}
	return direct
}
