package builtin

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const none = "<none>"

// columns defines a table's columns by name. A leading + marks one that only a wide table shows,
// and a trailing # or ? one that holds integers or booleans.
func columns(names ...string) []metav1.TableColumnDefinition {
	definitions := make([]metav1.TableColumnDefinition, len(names))
	for i, name := range names {
		name, wide := strings.CutPrefix(name, "+")
		name, integer := strings.CutSuffix(name, "#")
		name, boolean := strings.CutSuffix(name, "?")
		definitions[i] = metav1.TableColumnDefinition{Name: name, Type: "string", Priority: int32(countTrue(wide))}
		if integer {
			definitions[i].Type = "integer"
		} else if boolean {
			definitions[i].Type = "boolean"
		}
	}
	return definitions
}

func age(object metav1.Object) string {
	return table.ConvertToHumanReadableDateType(object.GetCreationTimestamp())
}

func orNone(text string) string { return cmp.Or(text, none) }

func fraction[N int | int32](part, whole N) string { return fmt.Sprintf("%d/%d", part, whole) }

func joined[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ",")
}

// withContainers ends a workload's row with the names and images of its containers.
func withContainers(template *corev1.PodTemplateSpec, cells ...any) []any {
	return append(cells,
		joined(template.Spec.Containers, func(container corev1.Container) string { return container.Name }),
		joined(template.Spec.Containers, func(container corev1.Container) string { return container.Image }))
}
