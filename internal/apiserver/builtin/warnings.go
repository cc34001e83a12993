package builtin

import (
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
)

// nameWarnings warns of a name that is allowed, and too free for what will be named after it.
func nameWarnings(name, usedIn string) []string {
	faults := validation.IsDNS1123Label(name)
	if len(faults) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("metadata.name: this is used in %s, which can result in surprising behavior; a DNS label is recommended: %v", usedIn, faults)}
}

// templateWarnings returns the Warn rule of a workload, which speaks only when its spec is new.
func templateWarnings[T strategy.Object](namesPods bool, template func(T) *corev1.PodTemplateSpec) func(object, old T) []string {
	return func(object, old T) (warnings []string) {
		if isNew := reflect.ValueOf(old).IsNil(); isNew && namesPods {
			warnings = nameWarnings(object.GetName(), "Pod names and hostnames")
		} else if !isNew && object.GetGeneration() == old.GetGeneration() {
			return nil
		}
		return append(warnings, podSpecWarnings(specPath.Child("template", "spec"), &template(object).Spec)...)
	}
}

func podSpecWarnings(at *field.Path, spec *corev1.PodSpec) (warnings []string) {
	for i, container := range spec.Containers {
		at, seen := at.Child("containers").Index(i), map[string]bool{}
		for _, list := range []struct {
			name      string
			resources corev1.ResourceList
		}{{"limits", container.Resources.Limits}, {"requests", container.Resources.Requests}} {
			if memory := list.resources.Memory(); memory.MilliValue()%1000 != 0 {
				warnings = append(warnings, fmt.Sprintf("%s: fractional byte value %q is invalid, must be an integer",
					at.Child("resources", list.name).Key("memory"), memory))
			}
		}
		for j, variable := range container.Env {
			if seen[variable.Name] {
				warnings = append(warnings, fmt.Sprintf("%s: hides previous definition of %q, which may be dropped when using apply", at.Child("env").Index(j), variable.Name))
			}
			seen[variable.Name] = true
		}
	}
	return warnings
}
