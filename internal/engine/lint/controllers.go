package lint

import (
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// controllerSet is what the scenarios of one set of controllers share.
type controllerSet struct {
	// Complete says that every controller is known. If not, kinds and mocks that seem unknown may be theirs.
	Complete bool
	members  []*operator.Operator
	api      *api
	Mocks    map[string]mock.Definition
	// allow holds the controllers' own waivers.
	allow []scenario.Waiver
	// mutating are the rules of the webhooks that may mend an object before it is validated.
	mutating   []admissionv1.RuleWithOperations
	validators map[validatorKey]*validator
}

func newControllerSet(names []string, operators map[string]*operator.Operator) *controllerSet {
	c := &controllerSet{Complete: len(names) > 0, Mocks: map[string]mock.Definition{}, validators: map[validatorKey]*validator{}}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, name := range names {
		member := operators[name]
		if member == nil {
			c.Complete = false
			continue
		}
		c.members, crds = append(c.members, member), append(crds, member.CRDs...)
		c.allow = append(c.allow, member.Allow...)
		maps.Copy(c.Mocks, member.Mocks)
		for _, object := range member.Setup {
			if crd := asCRD(object); crd != nil {
				crds = append(crds, crd)
			}
		}
		for _, object := range member.Webhooks {
			var configuration admissionv1.MutatingWebhookConfiguration
			if object.GetKind() == "MutatingWebhookConfiguration" && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &configuration) == nil {
				for _, webhook := range configuration.Webhooks {
					c.mutating = append(c.mutating, webhook.Rules...)
				}
			}
		}
	}
	c.api = newAPI(crds)
	return c
}

func (c *controllerSet) mutates(resource kube.Resource) bool {
	covers := func(list []string, name string) bool {
		return slices.Contains(list, name) || slices.Contains(list, "*") || slices.Contains(list, "*/*")
	}
	return slices.ContainsFunc(c.mutating, func(rule admissionv1.RuleWithOperations) bool {
		return covers(rule.APIGroups, resource.Group) && covers(rule.Resources, resource.Plural)
	})
}

// api is the kinds that a server has at some point of a scenario.
type api struct {
	crds    []*apiextensionsv1.CustomResourceDefinition
	catalog *kube.Catalog
	kinds   *kinds.Kinds
}

// newAPI lets the first of two CRDs of one name count, as the server does.
func newAPI(crds []*apiextensionsv1.CustomResourceDefinition) *api {
	seen := map[string]bool{}
	crds = slices.DeleteFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		repeated := seen[crd.Name]
		seen[crd.Name] = true
		return repeated
	})
	return &api{crds: crds, catalog: apiserver.Catalog(crds), kinds: kinds.New(crds)}
}

func (a *api) with(crd *apiextensionsv1.CustomResourceDefinition) *api {
	return newAPI(append([]*apiextensionsv1.CustomResourceDefinition{crd}, a.crds...))
}

func (a *api) schema(resource kube.Resource) *kinds.Schema {
	return a.kinds.Schema(resource.GroupKind().WithVersion(resource.Version))
}

// definition returns the CRD of a kind, or nil for a built-in one.
func (a *api) definition(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	for _, crd := range a.crds {
		if crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind {
			return crd
		}
	}
	return nil
}

// asCRD returns nil for an object that is no CRD, or is too broken to define a kind.
func asCRD(object *kube.Object) *apiextensionsv1.CustomResourceDefinition {
	if object.GroupVersionKind() != apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		return nil
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd); err != nil || len(crd.Spec.Versions) == 0 {
		return nil
	}
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&crd.Spec)
	return crd
}
