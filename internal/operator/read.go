package operator

import (
	"strings"

	"github.com/rehearse/rehearse/internal/kube"
)

func catalogOf(crds []*crd) *kube.Catalog {
	var resources []kube.Resource
	for _, definition := range crds {
		names := definition.Spec.Names
		resources = append(resources, kube.Resource{Group: definition.Spec.Group, Kind: names.Kind, Plural: names.Plural, Singular: strings.ToLower(names.Kind)})
	}
	return kube.NewCatalog(resources)
}
