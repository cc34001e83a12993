package custom

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/backend/apiserver/memo"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

type definition = *apiextensionsv1.CustomResourceDefinition

// Definitions returns the kind CustomResourceDefinition.
func Definitions() *strategy.Kind { return definitions() }

var definitions = sync.OnceValue(func() *strategy.Kind {
	kind := strategy.Typed(apiextensionsv1.SchemeGroupVersion, "customresourcedefinitions", strategy.Rules[definition]{
		NeedsResourceVersion: true,
		Unowned:              strategy.Paths("status"),
		Default:              apiextensionsv1.SetObjectDefaults_CustomResourceDefinition,
		Prepare:              prepareDefinition,
		Changed:              func(d, old definition) bool { return !equality.Semantic.DeepEqual(&d.Spec, &old.Spec) },
		Validate:             validateDefinition,
		Warn:                 definitionWarnings,
		Terminate: func(d definition) {
			if !slices.Contains(d.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) {
				d.Finalizers = append(d.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer)
			}
			setCondition(d, apiextensionsv1.Terminating, true, "InstanceDeletionPending", "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon")
		},
		Parts: []strategy.Part[definition]{{
			Name: "status", Unowned: strategy.Paths("metadata", "spec"),
			Prepare: func(d, old definition) {
				d.Spec = old.Spec
				metav1.ResetObjectMetaForStatus(d, old)
			},
			Validate: func(d, old definition) field.ErrorList {
				return validation.ValidateUpdateCustomResourceDefinitionStatus(context.Background(), internal(d), internal(old))
			},
		}},
	})
	kind.ShortNames, kind.Categories = []string{"crd", "crds"}, []string{"api-extensions"}
	return kind
})

func prepareDefinition(d, old definition) {
	d.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	if old != nil {
		d.Status = *old.Status.DeepCopy()
	}
	if name, err := apihelpers.GetCRDStorageVersion(d); err == nil && !slices.Contains(d.Status.StoredVersions, name) {
		d.Status.StoredVersions = append(d.Status.StoredVersions, name)
	}
}

func internal(d definition) *apiextensions.CustomResourceDefinition {
	out := &apiextensions.CustomResourceDefinition{}
	// It fails only on JSON that does not parse, and this was parsed.
	_ = apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(d.DeepCopy(), out, nil)
	return out
}

// Validation compiles every CEL rule, and runs write the same definitions again and again.
var verdicts = memo.New[string, field.ErrorList](256)

func validateDefinition(d, old definition) field.ErrorList {
	return slices.Clone(verdicts.Get(essence(d)+essence(old), func() field.ErrorList {
		if old == nil {
			return validation.ValidateCustomResourceDefinition(context.Background(), internal(d))
		}
		return validation.ValidateCustomResourceDefinitionUpdate(context.Background(), internal(d), internal(old))
	}))
}

func definitionWarnings(d, old definition) []string {
	rules := customresourcedefinition.NewStrategy(nil)
	if old == nil {
		return rules.WarningsOnCreate(context.Background(), internal(d))
	}
	if d.Generation == old.Generation {
		return nil
	}
	return rules.WarningsOnUpdate(context.Background(), internal(d), internal(old))
}

// essence returns all of a definition that its validation reads.
func essence(d definition) string {
	if d == nil {
		return ""
	}
	copied := *d
	copied.ManagedFields = nil
	encoded, _ := json.Marshal(&copied) // It was decoded, so it encodes.
	return string(encoded)
}

// Established returns a copy of a valid definition as a server would hold it once it is served.
func Established(d *apiextensionsv1.CustomResourceDefinition, now time.Time) *apiextensionsv1.CustomResourceDefinition {
	d = d.DeepCopy()
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(d)
	prepareDefinition(d, nil)
	d.Generation, d.CreationTimestamp = 1, metav1.NewTime(now)
	Accept(d, nil)
	for i := range d.Status.Conditions {
		d.Status.Conditions[i].LastTransitionTime = d.CreationTimestamp
	}
	return d
}

// Accept writes the status that the server's naming and establishing controllers would, given
// the other definitions.
func Accept(d definition, others []definition) {
	var resources, kinds []string
	for _, other := range others {
		if taken := other.Status.AcceptedNames; other.Name != d.Name && other.Spec.Group == d.Spec.Group {
			resources = append(append(resources, taken.Plural, taken.Singular), taken.ShortNames...)
			kinds = append(kinds, taken.Kind, taken.ListKind)
		}
	}
	wanted, accepted := d.Spec.Names, &d.Status.AcceptedNames
	reason, message := "", ""
	free := func(conflict string, taken []string, names ...string) bool {
		i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(taken, name) })
		if i >= 0 {
			reason, message = conflict, `"`+names[i]+`" is already in use`
		}
		return i < 0
	}
	if free("PluralConflict", resources, wanted.Plural) {
		accepted.Plural = wanted.Plural
	}
	if free("SingularConflict", resources, wanted.Singular) {
		accepted.Singular = wanted.Singular
	}
	if free("ShortNamesConflict", resources, wanted.ShortNames...) {
		accepted.ShortNames = wanted.ShortNames
	}
	if free("KindConflict", kinds, wanted.Kind) {
		accepted.Kind = wanted.Kind
	}
	if free("ListKindConflict", kinds, wanted.ListKind) {
		accepted.ListKind = wanted.ListKind
	}
	accepted.Categories = wanted.Categories
	if reason == "" {
		setCondition(d, apiextensionsv1.NamesAccepted, true, "NoConflicts", "no conflicts found")
		setCondition(d, apiextensionsv1.Established, true, "InitialNamesAccepted", "the initial names have been accepted")
		return
	}
	setCondition(d, apiextensionsv1.NamesAccepted, false, reason, message)
	if !apihelpers.IsCRDConditionTrue(d, apiextensionsv1.Established) {
		setCondition(d, apiextensionsv1.Established, false, "NotAccepted", "not all names are accepted")
	}
}

func setCondition(d definition, name apiextensionsv1.CustomResourceDefinitionConditionType, holds bool, reason, message string) {
	status := apiextensionsv1.ConditionFalse
	if holds {
		status = apiextensionsv1.ConditionTrue
	}
	apihelpers.SetCRDCondition(d, apiextensionsv1.CustomResourceDefinitionCondition{Type: name, Status: status, Reason: reason, Message: message})
}

// APIServices returns the kind APIService, whose Go type is in a module of its own. Its objects are
// stored as they come, and nothing is aggregated.
func APIServices() *strategy.Kind { return apiServices() }

var apiServices = sync.OnceValue(func() *strategy.Kind {
	kind := Family(&apiextensionsv1.CustomResourceDefinition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: "apiregistration.k8s.io", Scope: apiextensionsv1.ClusterScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "APIService", Plural: "apiservices", Categories: []string{"api-extensions"}},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
			Name: "v1", Served: true, Storage: true,
			Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}},
			Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
		}},
	}}).Storage
	kind.Verbs = strategy.AllVerbs()
	return kind
})
