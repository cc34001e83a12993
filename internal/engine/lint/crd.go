package lint

import (
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/check/match"
)

type validatorKey struct {
	crd     *apiextensionsv1.CustomResourceDefinition
	version string
}

// validator holds the values of a custom resource to its CRD, with the API server's own code. It
// is nil for a schema that cannot be used, which the server reports when the CRD is installed.
type validator struct {
	structural *structuralschema.Structural
	values     validation.SchemaValidator
	rules      func() *cel.Validator
}

func (c *controllerSet) validator(crd *apiextensionsv1.CustomResourceDefinition, version string) *validator {
	key := validatorKey{crd, version}
	if _, made := c.validators[key]; !made {
		c.validators[key] = newValidator(crd, version)
	}
	return c.validators[key]
}

func newValidator(crd *apiextensionsv1.CustomResourceDefinition, version string) *validator {
	index := slices.IndexFunc(crd.Spec.Versions, func(each apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return each.Name == version && each.Schema != nil && each.Schema.OpenAPIV3Schema != nil
	})
	props := &apiextensions.JSONSchemaProps{}
	if index < 0 || apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[index].Schema.OpenAPIV3Schema, props, nil) != nil {
		return nil
	}
	structural, err := structuralschema.NewStructural(props)
	if err != nil {
		return nil
	}
	values, _, err := validation.NewSchemaValidator(props)
	if err != nil {
		return nil
	}
	return &validator{structural, values, sync.OnceValue(func() *cel.Validator {
		return cel.NewValidator(structural, true, celconfig.PerCallLimit)
	})}
}

// Updates returns a test of whether a CRD allows an object to be changed into another.
func Updates(crd *apiextensionsv1.CustomResourceDefinition, version string) func(old, updated *kube.Object) bool {
	v := newValidator(crd, version)
	return func(old, updated *kube.Object) bool {
		if v == nil {
			return true
		}
		content := updated.DeepCopy().Object
		defaulting.Default(content, v.structural)
		broken, _ := v.rules().Validate(context.Background(), nil, v.structural, content, old.Object, celconfig.RuntimeCELCostBudget)
		// What a variable stands for is known only in a run.
		settled := !strings.Contains(vars.JSON(content), "${")
		return len(v.problems(updated, false, nil)) == 0 && (len(broken) == 0 || !settled)
	}
}

// problems leaves out what is known already, and what a variable may mend. A partial object is
// applied over one that others made, and need not be whole.
func (v *validator) problems(object *kube.Object, partial bool, known []match.Problem) []match.Problem {
	if v == nil {
		return nil
	}
	content := object.DeepCopy().Object
	defaulting.PruneNonNullableNullsWithoutDefaults(content, v.structural)
	defaulting.Default(content, v.structural)
	errs := validation.ValidateCustomResource(nil, content, v.values)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, v.structural, content)...)
	settled := !strings.Contains(vars.JSON(content), "${")
	if len(errs)+len(known) == 0 && settled && !partial {
		errs, _ = v.rules().Validate(context.Background(), nil, v.structural, content, nil, celconfig.RuntimeCELCostBudget)
	}
	var problems []match.Problem
	for _, err := range errs {
		path := strings.FieldsFunc(err.Field, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
		_, placed := match.Field(&kube.Object{Object: content}, err.Field)
		switch {
		case err.Type == field.ErrorTypeRequired && (partial || misspelt(path, known)):
		case err.Type != field.ErrorTypeRequired && !settled && (!placed || holdsVariable(content, err.Field)):
		case err.Type != field.ErrorTypeRequired && len(known) > 0 && !placed:
		case slices.ContainsFunc(known, func(problem match.Problem) bool { return slices.Equal(problem.Path, path) }):
		default:
			problems = append(problems, match.Problem{Path: path, Message: describe(err)})
		}
	}
	return problems
}

func holdsVariable(content map[string]any, path string) bool {
	value, _ := match.Field(&kube.Object{Object: content}, path)
	return strings.Contains(vars.JSON(value), "${")
}

// misspelt reports whether a missing field is there under a name that was reported as unknown.
func misspelt(path []string, known []match.Problem) bool {
	last := len(path) - 1
	return slices.ContainsFunc(known, func(problem match.Problem) bool {
		return last >= 0 && len(problem.Path) == len(path) && slices.Equal(problem.Path[:last], path[:last]) &&
			suggest.Closest(problem.Path[last], path[last:]) != ""
	})
}

func describe(err *field.Error) string {
	if err.Type == field.ErrorTypeRequired {
		return err.Field + " is required by the CRD"
	}
	return strings.Replace(strings.TrimPrefix(err.Error(), "<nil>: "), err.Field+" in body ", "", 1)
}
