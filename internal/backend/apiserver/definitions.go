package apiserver

import (
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/backend/apiserver/custom"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// definitionOf returns the CRD behind a kind, or nil.
func (s *Server) definitionOf(kind *strategy.Kind) *apiextensionsv1.CustomResourceDefinition {
	if !kind.IsCustom() {
		return nil
	}
	return s.registry.Load().defined[kind.Plural+"."+kind.Group].definition
}

func (s *Server) isTerminating(kind *strategy.Kind) bool {
	definition := s.definitionOf(kind)
	return definition != nil && definition.DeletionTimestamp != nil
}

// afterWrite does at once what a real server's own controllers do soon after: it establishes CRDs,
// and removes a deleted one with its objects.
func (s *Server) afterWrite(kind *strategy.Kind) {
	if kind != custom.Definitions() && !s.isTerminating(kind) {
		return
	}
	s.definitions.Lock()
	defer s.definitions.Unlock()
	for {
		stored := s.storedDefinitions()
		s.serveDefinitions(stored)
		if !slices.ContainsFunc(stored, func(one *apiextensionsv1.CustomResourceDefinition) bool { return s.advanceDefinition(one, stored) }) {
			return
		}
	}
}

func (s *Server) storedDefinitions() []*apiextensionsv1.CustomResourceDefinition {
	var stored []*apiextensionsv1.CustomResourceDefinition
	for _, object := range (cluster{s}).List(definitions, "") {
		stored = append(stored, object.(*apiextensionsv1.CustomResourceDefinition))
	}
	return stored
}

// serveDefinitions serves the established CRDs, and ends the watches of kinds that changed or went.
func (s *Server) serveDefinitions(stored []*apiextensionsv1.CustomResourceDefinition) {
	before, defined := s.registry.Load().defined, map[string]definedKind{}
	for _, definition := range stored {
		if !apihelpers.IsCRDConditionTrue(definition, apiextensionsv1.Established) {
			continue
		}
		known, found := before[definition.Name]
		if !found || known.definition.UID != definition.UID || known.definition.Generation != definition.Generation {
			known.family = custom.Family(definition)
		}
		defined[definition.Name] = definedKind{definition: definition, family: known.family}
	}
	s.registry.Store(newRegistry(defined))
	for name, old := range before {
		if defined[name].family != old.family {
			s.store.EndCursors(old.family.Storage.Resource())
		}
	}
}

// advanceDefinition takes a CRD one step towards being served or gone, and reports whether it did.
func (s *Server) advanceDefinition(definition *apiextensionsv1.CustomResourceDefinition, all []*apiextensionsv1.CustomResourceDefinition) bool {
	next := strategy.Shallow(definition).(*apiextensionsv1.CustomResourceDefinition)
	next.Status = *definition.Status.DeepCopy()
	own := &call{Server: s, ctx: context.Background(), kind: custom.Definitions(), name: definition.Name, manager: "kube-apiserver", internal: true}
	switch {
	case definition.DeletionTimestamp == nil:
		custom.Accept(next, all)
		if equality.Semantic.DeepEqual(&next.Status, &definition.Status) {
			return false
		}
		own.subresource = "status"
	case slices.Contains(definition.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) && s.deleteInstances(definition):
		next.Finalizers = slices.DeleteFunc(slices.Clone(next.Finalizers), func(name string) bool {
			return name == apiextensionsv1.CustomResourceCleanupFinalizer
		})
	default:
		return false
	}
	result, _, err := own.change(own.replacement(next), false)
	return err == nil && result.Object != strategy.Object(definition) // After a conflict, the write that won comes here too.
}

// deleteInstances reports whether none is left.
func (s *Server) deleteInstances(definition *apiextensionsv1.CustomResourceDefinition) bool {
	family := s.registry.Load().defined[definition.Name].family
	if family == nil {
		return true
	}
	instances, _ := s.store.List(family.Storage.Resource(), "")
	for _, instance := range instances {
		if meta := instance.Meta(); meta.DeletionTimestamp == nil {
			own := &call{Server: s, ctx: context.Background(), kind: instance.Kind, namespace: meta.Namespace, name: meta.Name, internal: true}
			_, _, _ = own.deleteOne(&metav1.DeleteOptions{}) // What stays is counted below.
		}
	}
	return s.store.Count(family.Storage.Resource()) == 0
}
