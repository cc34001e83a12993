package builtin

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
)

func configMapRules() strategy.Rules[*corev1.ConfigMap] {
	return strategy.Rules[*corev1.ConfigMap]{
		Validate: func(configMap, old *corev1.ConfigMap) field.ErrorList {
			if old == nil {
				return nil
			}
			return validateFrozen(configMap.Immutable, old.Immutable, configMap.Data, old.Data)
		},
	}
}

func secretRules() strategy.Rules[*corev1.Secret] {
	return strategy.Rules[*corev1.Secret]{
		Default: func(secret *corev1.Secret) {
			if secret.Type == "" {
				secret.Type = corev1.SecretTypeOpaque
			}
			for key, value := range secret.StringData {
				if secret.Data == nil {
					secret.Data = map[string][]byte{}
				}
				secret.Data[key] = []byte(value)
			}
			secret.StringData = nil
		},
		Validate: func(secret, old *corev1.Secret) field.ErrorList {
			if old == nil {
				return nil
			}
			return append(apivalidation.ValidateImmutableField(secret.Type, old.Type, field.NewPath("type")),
				validateFrozen(secret.Immutable, old.Immutable, secret.Data, old.Data)...)
		},
		Fields: func(secret *corev1.Secret) fields.Set { return fields.Set{"type": string(secret.Type)} },
	}
}

func validateFrozen[V any](immutable, wasImmutable *bool, data, oldData map[string]V) (errs field.ErrorList) {
	if wasImmutable == nil || !*wasImmutable {
		return nil
	}
	const frozen = "field is immutable when `immutable` is set"
	if immutable == nil || !*immutable {
		errs = append(errs, field.Forbidden(field.NewPath("immutable"), frozen))
	}
	if !equality.Semantic.DeepEqual(data, oldData) {
		errs = append(errs, field.Forbidden(field.NewPath("data"), frozen))
	}
	return errs
}
