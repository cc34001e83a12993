package custom

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rehearse/rehearse/internal/backend/apiserver/memo"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// compiled is everything that follows from one version's schema.
type compiled struct {
	structural *structuralschema.Structural
	merge      func() typed.ParseableType
	object     objectValidator
	status     updateValidator
	// err says why the schema cannot be used.
	err error
}

type updateValidator interface {
	ValidateUpdate(ctx context.Context, object, old runtime.Object) field.ErrorList
}

type objectValidator interface {
	updateValidator
	Validate(ctx context.Context, object runtime.Object) field.ErrorList
	WarningsOnCreate(ctx context.Context, object runtime.Object) []string
	WarningsOnUpdate(ctx context.Context, object, old runtime.Object) []string
}

// Runs install the same definitions again and again, so schemas are remembered by content.
var compiledSchemas = memo.New[string, *compiled](1024)

func compileOnce(kind *strategy.Kind, defined *apiextensionsv1.CustomResourceDefinitionVersion) func() *compiled {
	return sync.OnceValue(func() *compiled {
		content, err := json.Marshal(defined)
		if err != nil {
			return &compiled{err: err}
		}
		return compiledSchemas.Get(fmt.Sprint(kind.GroupVersionKind, kind.Namespaced, string(content)), func() *compiled {
			result := &compiled{}
			if err := result.compile(kind, defined); err != nil {
				return &compiled{err: fmt.Errorf("the schema of %s in %s cannot be used: %w", kind.Kind, kind.APIVersion(), err)}
			}
			return result
		})
	})
}

func (c *compiled) compile(kind *strategy.Kind, defined *apiextensionsv1.CustomResourceDefinitionVersion) error {
	props := &apiextensions.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}
	if defined.Schema != nil && defined.Schema.OpenAPIV3Schema != nil {
		props = &apiextensions.JSONSchemaProps{}
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(defined.Schema.OpenAPIV3Schema, props, nil); err != nil {
			return err
		}
	}
	if err := checkSchema(props); err != nil {
		return err
	}
	structural, err := structuralschema.NewStructural(props)
	if err != nil {
		return err
	}
	c.structural = structural.DeepCopy()
	if err := defaulting.PruneDefaults(c.structural); err != nil {
		return err
	}
	whole, _, err := validation.NewSchemaValidator(props)
	if err != nil {
		return err
	}
	var subresources apiextensions.CustomResourceSubresources
	if defined.Subresources != nil {
		if err := apiextensionsv1.Convert_v1_CustomResourceSubresources_To_apiextensions_CustomResourceSubresources(defined.Subresources, &subresources, nil); err != nil {
			return err
		}
	}
	var status validation.SchemaValidator
	if statusProps, found := props.Properties["status"]; found && subresources.Status != nil {
		if status, _, err = validation.NewSchemaValidator(&statusProps); err != nil {
			return err
		}
	}
	rules := customresource.NewStrategy(nil, kind.Namespaced, kind.GroupVersionKind, whole, status, c.structural, subresources.Status, subresources.Scale, nil)
	c.object, c.status = rules, customresource.NewStatusStrategy(rules)
	c.merge = sync.OnceValue(func() typed.ParseableType { return mergeSchema(c.structural) })
	return nil
}

// checkSchema refuses a schema that a real server would. The definitions that a server starts with
// are judged only here, when their kinds are used, since judging large ones would slow every start.
func checkSchema(props *apiextensions.JSONSchemaProps) error {
	const schemaPath = "spec.validation."
	holder := &apiextensions.CustomResourceDefinition{Spec: apiextensions.CustomResourceDefinitionSpec{
		Validation: &apiextensions.CustomResourceValidation{OpenAPIV3Schema: props}, PreserveUnknownFields: ptr.To(false),
	}}
	return slices.DeleteFunc(crdvalidation.ValidateCustomResourceDefinition(context.Background(), holder), func(problem *field.Error) bool {
		return !strings.HasPrefix(problem.Field, schemaPath)
	}).ToAggregate()
}
