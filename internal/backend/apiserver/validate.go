package apiserver

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// validate judges a prepared object. old is nil for a new one.
func (c *call) validate(object, old strategy.Object) error {
	rules := &c.kind.Rules
	validate, warn := rules.Validate, rules.Warn
	if part := c.kind.Part(c.subresource); part != nil {
		validate, warn = part.Validate, nil
	}
	problems := c.validateMetadata(object, old)
	if validate != nil {
		for _, problem := range validate(object, old) {
			if !slices.ContainsFunc(problems, func(known *field.Error) bool { return known.Field == problem.Field && known.Error() == problem.Error() }) {
				problems = append(problems, problem)
			}
		}
	}
	if len(problems) > 0 {
		// Both Event APIs are refused under the group that stores them.
		kind := schema.GroupKind{Group: c.kind.Family.Storage.Group, Kind: object.GetObjectKind().GroupVersionKind().Kind}
		return apierrors.NewInvalid(kind, object.GetName(), problems)
	}
	if warn != nil {
		c.warn(warn(object, old)...)
	}
	return nil
}

func (c *call) validateMetadata(object, old strategy.Object) field.ErrorList {
	path, validName := field.NewPath("metadata"), c.kind.Rules.ValidName
	if validName == nil {
		validName = apivalidation.NameIsDNSSubdomain
	}
	if old != nil {
		validName = func(string, bool) []string { return nil }
	}
	problems := apivalidation.ValidateObjectMetaAccessor(object, c.kind.Namespaced, validName, path)
	if old != nil {
		problems = append(problems, apivalidation.ValidateObjectMetaAccessorUpdate(object, old, path)...)
	}
	if c.kind.IsCustom() || c.kind.Rules.BareFinalizers || c.kind.Group == definitions.Group || c.kind.Group == admissionv1.GroupName {
		return problems
	}
	standard := []string{string(corev1.FinalizerKubernetes), metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}
	for i, finalizer := range object.GetFinalizers() {
		if !strings.Contains(finalizer, "/") && !slices.Contains(standard, finalizer) {
			problems = append(problems, field.Invalid(path.Child("finalizers").Index(i), finalizer, "name is neither a standard finalizer name nor is it fully qualified"))
		}
	}
	return problems
}

// dropRepeatedOwners removes owner references that repeat an earlier one, and warns of them.
func (c *call) dropRepeatedOwners(object strategy.Object) {
	if len(object.GetOwnerReferences()) < 2 {
		return
	}
	var kept []metav1.OwnerReference
	var repeated []string
	for _, owner := range object.GetOwnerReferences() {
		if slices.ContainsFunc(kept, func(other metav1.OwnerReference) bool { return reflect.DeepEqual(owner, other) }) {
			repeated = append(repeated, string(owner.UID))
		} else {
			kept = append(kept, owner)
		}
	}
	if repeated != nil {
		object.SetOwnerReferences(kept)
		c.warn(fmt.Sprintf(".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, "+
			"and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: %s", strings.Join(repeated, ", ")))
	}
}
