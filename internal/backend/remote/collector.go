package remote

import (
	"context"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// awaitCollector returns once the real garbage collector watches every kind served so far. It looks
// for new kinds twice a minute and ignores their objects until then, so this defines one more kind
// and waits for the collector to finish deleting an object of it.
func (s *server) awaitCollector(ctx context.Context) (err error) {
	probes := kube.Resource{Group: rand.String(8) + ".rehearse.invalid", Version: "v1", Kind: "CollectorProbe", Plural: "collectorprobes"}
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: probes.Plural + "." + probes.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: probes.Group,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: probes.Kind, Plural: probes.Plural},
			Scope: apiextensionsv1.ClusterScoped,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: probes.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	}
	definition, err := asInstalled(crd)
	if err != nil {
		return err
	}
	s.watchdog.Update(func(left *leftovers) {
		left.CRDs, left.Made = append(left.CRDs, crd.Name), []createdObject{{Resource: probes, Name: "probe"}}
	})
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
		err = errors.Join(err, s.purge(ctx, []target{{resource: probes, area: area{name: "probe"}}}), s.removeUnusedCRD(ctx, crd.Name))
	}()
	if _, err := s.client.Create(ctx, crds, definition); err != nil {
		return err
	}
	if err := s.awaitServed(ctx, crd); err != nil {
		return err
	}
	if _, err := s.client.Create(ctx, probes, newObject(probes, "probe")); err != nil {
		return err
	}
	if err := s.client.Delete(ctx, probes, "", "probe", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}); err != nil {
		return err
	}
	return s.awaitGone(ctx, probes, "probe")
}

func newObject(resource kube.Resource, name string) *kube.Object {
	object := &kube.Object{}
	object.SetAPIVersion(resource.APIVersion())
	object.SetKind(resource.Kind)
	object.SetName(name)
	return object
}
