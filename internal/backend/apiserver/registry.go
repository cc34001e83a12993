package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend/apiserver/builtin"
	"github.com/rehearse/rehearse/internal/backend/apiserver/custom"
	"github.com/rehearse/rehearse/internal/backend/apiserver/discovery"
	"github.com/rehearse/rehearse/internal/backend/apiserver/memo"
	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
	"github.com/rehearse/rehearse/internal/base/kube"
)

var (
	namespaces  = corev1.Resource("namespaces")
	definitions = apiextensionsv1.Resource("customresourcedefinitions")
)

// registry is an immutable set of served kinds.
type registry struct {
	// kinds are in discovery's order.
	kinds      []*strategy.Kind
	byResource map[schema.GroupVersionResource]*strategy.Kind
	// defined holds what each established CRD defines, by the CRD's name.
	defined   map[string]definedKind
	catalog   func() *kube.Catalog
	discovery func() *discovery.Documents
}

type definedKind struct {
	definition *apiextensionsv1.CustomResourceDefinition
	family     *strategy.Family
}

func newRegistry(defined map[string]definedKind) *registry {
	var added []*strategy.Kind
	for _, one := range defined {
		for _, kind := range one.family.Versions {
			if kind.Verbs != nil {
				added = append(added, kind)
			}
		}
	}
	slices.SortStableFunc(added, func(a, b *strategy.Kind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Plural, b.Plural))
	})
	r := &registry{byResource: map[schema.GroupVersionResource]*strategy.Kind{}, defined: defined}
	for _, kind := range slices.Concat(builtin.Kinds(), []*strategy.Kind{custom.APIServices(), custom.Definitions()}, added) {
		if resource := kind.GroupVersion().WithResource(kind.Plural); r.byResource[resource] == nil {
			r.byResource[resource] = kind
			r.kinds = append(r.kinds, kind)
		}
	}
	r.catalog = sync.OnceValue(func() *kube.Catalog { return discovery.Catalog(r.kinds) })
	r.discovery = sync.OnceValue(func() *discovery.Documents { return discovery.New(r.kinds) })
	return r
}

// start is what every server with the same CRDs begins with.
type start struct {
	*registry
	objects []*store.Version
	err     error
	// given keeps the addresses that are its key from being used again.
	given []*apiextensionsv1.CustomResourceDefinition
}

var starts = memo.New[string, *start](256)

// dawn is when the first objects were created. No clock, not even a virtual one, reads earlier.
var dawn = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func initialRegistry(crds []*apiextensionsv1.CustomResourceDefinition) *start {
	var key []byte
	for _, crd := range crds {
		key = fmt.Appendf(key, "%p", crd)
	}
	return starts.Get(string(key), func() *start {
		initial, uids := &start{given: slices.Clone(crds)}, newRandom(0)
		defined := map[string]definedKind{}
		for _, crd := range crds {
			if _, repeated := defined[crd.Name]; repeated {
				continue
			}
			if len(crd.Spec.Versions) == 0 {
				initial.err = fmt.Errorf("CustomResourceDefinition %q has no versions", crd.Name)
				continue
			}
			crd = custom.Established(crd, dawn)
			crd.UID = uids.uid(crd.Name)
			defined[crd.Name] = definedKind{definition: crd, family: custom.Family(crd)}
			initial.objects = append(initial.objects, store.Preloaded(custom.Definitions(), crd))
		}
		initial.registry = newRegistry(defined)
		kind := initial.byResource[namespaces.WithVersion("v1")]
		for _, name := range []string{metav1.NamespaceDefault, corev1.NamespaceNodeLease, metav1.NamespacePublic, metav1.NamespaceSystem} {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, UID: uids.uid(name), CreationTimestamp: metav1.NewTime(dawn)}}
			kind.Rules.Prepare(namespace, nil)
			kind.Default(namespace)
			initial.objects = append(initial.objects, store.Preloaded(kind, namespace))
		}
		return initial
	})
}
