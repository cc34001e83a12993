package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// countPath is where the checks report a different number of objects.
const countPath = "(objects)"

func (l *Linter) waivers() {
	for _, waiver := range l.scenario.Allow {
		if _, isMock := l.Mocks[waiver.Kind]; isMock {
			continue
		}
		if resource, known := l.Kind(waiver.At, waiver.Kind); known {
			l.waivedPath(waiver, resource)
		}
	}
	// A controller's own waivers serve other scenarios too, which may have more kinds and mocks.
	for _, waiver := range l.allow {
		if _, isMock := l.Mocks[waiver.Kind]; isMock || Unsettled(waiver.Kind) {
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
func (l *Linter) waivedPath(waiver scenario.Waiver, resource kube.Resource) {
	if Unsettled(waiver.Path) || waiver.Path == countPath {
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
	// Such a waiver hides nothing, so it is no reason to refuse the scenario.
	doubt := yamlfile.Mistake{At: waiver.At, Message: fmt.Sprintf("the waiver's path names no field of a %s: %v", resource.Kind, err)}
	if err != nil && !slices.Contains(l.scenario.Warnings, doubt) {
		l.scenario.Warnings = append(l.scenario.Warnings, doubt)
	}
}
