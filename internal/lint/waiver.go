package lint

import (
	"strings"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/match"
	"github.com/rehearse/rehearse/internal/scenario"
)

// countPath is where the checks report a different number of objects.
const countPath = "(objects)"

func (l *linter) waivers() {
	for _, waiver := range l.scenario.Allow {
		if _, isMock := l.mocks[waiver.Kind]; isMock {
			continue
		}
		if resource, known := l.kind(waiver.At, waiver.Kind); known {
			l.waivedPath(waiver, resource)
		}
	}
	// A controller's own waivers serve other scenarios too, which may have more kinds and mocks.
	for _, waiver := range l.allow {
		if _, isMock := l.mocks[waiver.Kind]; isMock || unsettled(waiver.Kind) {
			continue
		}
		if waiver.At.File == "" {
			waiver.At = l.scenario.At
		}
		if resource, err := l.api.catalog.Resolve(waiver.Kind); err == nil {
			l.waivedPath(waiver, resource)
		} else if misspelt := strings.Contains(err.Error(), "did you mean"); misspelt && !isBuiltIn(waiver.Kind) || strings.ContainsAny(waiver.Kind, "*/ ") {
			l.unknownKind(waiver.At, waiver.Kind, err)
		}
	}
}

// waivedPath takes a path that any version of the kind has.
func (l *linter) waivedPath(waiver scenario.Waiver, resource kube.Resource) {
	if unsettled(waiver.Path) || waiver.Path == countPath {
		return
	}
	err := match.ValidatePattern(l.api.schema(resource), waiver.Path)
	if crd := l.api.definition(resource.GroupKind()); crd != nil {
		for _, version := range crd.Spec.Versions {
			if resource.Version = version.Name; match.ValidatePattern(l.api.schema(resource), waiver.Path) == nil {
				return
			}
		}
	}
	if err != nil {
		l.Add(waiver.At, "the waiver's path names no field of a %s: %v", resource.Kind, err)
	}
}
