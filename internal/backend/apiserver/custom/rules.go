package custom

import (
	"context"
	"fmt"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

type object = *strategy.Custom

// addRules gives a kind the behaviour that its definition asks for. Every object is pruned before
// any rule sees it, so Prune alone reports a schema that does not compile.
func addRules(kind *strategy.Kind, defined *apiextensionsv1.CustomResourceDefinitionVersion) {
	schema := compileOnce(kind, defined)
	kind.Prune = func(o object) ([]string, error) { return schema().prune(o) }
	kind.Schema = func() typed.ParseableType {
		if schema().err != nil {
			return typed.DeducedParseableType
		}
		return schema().merge()
	}
	rules := strategy.Rules[object]{
		NeedsResourceVersion: true,
		Default:              func(o object) { defaulting.Default(o.Content, schema().structural) },
		Changed:              func(o, old object) bool { return !strategy.EqualFields(o.Content, old.Content) },
		Validate:             func(o, old object) field.ErrorList { return schema().validate(o, old) },
		Warn:                 func(o, old object) []string { return schema().warn(o, old) },
		Fields:               selectableFields(defined.SelectableFields),
	}
	rules.Columns, rules.Cells = printerColumns(defined.AdditionalPrinterColumns)
	if subresources := defined.Subresources; subresources != nil {
		if subresources.Status != nil {
			rules.Unowned, rules.Prepare = strategy.Paths("status"), copyStatus
			rules.DefaultedOnRead = func(o object) bool { return o.Content["status"] != nil }
			rules.Parts = []strategy.Part[object]{{
				Name: "status", Unowned: strategy.Paths("metadata", "spec"), Prepare: keepAllButStatus,
				Validate: func(o, old object) field.ErrorList {
					return schema().remembering("status", o, old, func() field.ErrorList {
						return schema().status.ValidateUpdate(context.Background(), whole(o), whole(old))
					})
				},
			}}
		}
		if subresources.Scale != nil {
			rules.Scale = scale(subresources.Scale)
		}
	}
	kind.Rules = rules.Untyped()
}

func (c *compiled) prune(o object) ([]string, error) {
	if c.err != nil {
		return nil, c.err
	}
	unknown := pruning.PruneWithOptions(o.Content, c.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(o.Content, c.structural)
	invalid, embedded := objectmeta.CoerceWithOptions(nil, o.Content, c.structural, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if invalid != nil {
		return nil, invalid
	}
	return append(unknown, embedded...), nil
}

func (c *compiled) validate(o, old object) field.ErrorList {
	if c.err != nil {
		return field.ErrorList{field.InternalError(nil, c.err)}
	}
	return c.remembering("", o, old, func() field.ErrorList {
		if old == nil {
			return c.object.Validate(context.Background(), whole(o))
		}
		return c.object.ValidateUpdate(context.Background(), whole(o), whole(old))
	})
}

// warn objects to new finalizers with no domain.
func (c *compiled) warn(o, old object) []string {
	switch {
	case len(o.Finalizers) == 0:
		return nil
	case old == nil:
		return c.object.WarningsOnCreate(context.Background(), whole(o))
	default:
		return c.object.WarningsOnUpdate(context.Background(), whole(o), whole(old))
	}
}

func whole(o object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: strategy.Fields(o, nil)}
}

func copyStatus(to, from object) {
	delete(to.Content, "status")
	if from == nil {
		return
	}
	if status, found := from.Content["status"]; found {
		to.Content["status"] = status
	}
}

func keepAllButStatus(o, old object) {
	kept := strategy.Copy(old).(object)
	kept.ManagedFields = o.ManagedFields
	copyStatus(kept, o)
	*o = *kept
}

func steps(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }

func selectableFields(selectable []apiextensionsv1.SelectableField) func(object) fields.Set {
	if len(selectable) == 0 {
		return nil
	}
	return func(o object) fields.Set {
		set := fields.Set{}
		for _, one := range selectable {
			name := strings.TrimPrefix(one.JSONPath, ".")
			set[name] = ""
			if value, _, _ := unstructured.NestedFieldNoCopy(o.Content, steps(name)...); value != nil {
				set[name] = fmt.Sprint(value)
			}
		}
		return set
	}
}

func scale(paths *apiextensionsv1.CustomResourceSubresourceScale) *strategy.Scale[object] {
	var replicas fieldpath.Path
	for _, name := range steps(paths.SpecReplicasPath) {
		replicas = append(replicas, fieldpath.PathElement{FieldName: &name})
	}
	return &strategy.Scale[object]{
		Replicas: replicas,
		Get: func(o object) (spec autoscalingv1.ScaleSpec, status autoscalingv1.ScaleStatus, err error) {
			wanted, found, err := unstructured.NestedInt64(o.Content, steps(paths.SpecReplicasPath)...)
			if err != nil {
				return spec, status, err
			}
			present, _, err := unstructured.NestedInt64(o.Content, steps(paths.StatusReplicasPath)...)
			spec.Replicas, status.Replicas = int32(wanted), int32(present)
			if err == nil && paths.LabelSelectorPath != nil {
				status.Selector, _, err = unstructured.NestedString(o.Content, steps(*paths.LabelSelectorPath)...)
			}
			if err == nil && !found {
				err = strategy.NoReplicasError(paths.SpecReplicasPath)
			}
			return spec, status, err
		},
		Set: func(o object, replicas int32) error {
			return unstructured.SetNestedField(o.Content, int64(replicas), steps(paths.SpecReplicasPath)...)
		},
	}
}
