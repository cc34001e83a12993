package lint

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Fields lists the entries of a controller's fields that name no field of a kind that it reconciles.
func Fields(of *operator.Operator, fields []project.Field) error {
	var mistakes yamlfile.Mistakes
	known := kinds.New(of.CRDs)
	for _, field := range fields {
		var names []string
		var problems []error
		for _, crd := range of.CRDs {
			kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
			if !slices.Contains(of.Reconciles, kind) {
				continue
			}
			names = append(names, kind.Kind)
			for _, version := range crd.Spec.Versions {
				if field.Kind == "" || strings.EqualFold(field.Kind, kind.Kind) {
					problems = append(problems, match.ValidatePattern(known.Schema(kind.WithVersion(version.Name)), field.Path))
				}
			}
		}
		switch {
		case !diff.Covers("spec", field.Path):
			mistakes.Add(field.At, "only a spec is edited, so path begins with spec, as in spec.%s", strings.TrimPrefix(field.Path, "."))
		case len(names) == 0:
			mistakes.Add(field.At, "%s reconciles no kind that has a CRD, so no spec is edited", of.Name)
		case len(problems) == 0:
			mistakes.Add(field.At, "%s", yamlfile.Unknown("reconciled kind", field.Kind, names))
		case !slices.Contains(problems, nil):
			mistakes.Add(field.At, "%v", problems[0])
		}
	}
	return mistakes.Err()
}
