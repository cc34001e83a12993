package apiserver

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// table returns objects as kubectl get prints them.
func table(kind *strategy.Kind, items []*store.Version, meta metav1.ListMeta, include metav1.IncludeObjectPolicy) *metav1.Table {
	docs := metav1.ObjectMeta{}.SwaggerDoc()
	columns, cells := kind.Rules.Columns, kind.Rules.Cells
	if cells == nil {
		columns = []metav1.TableColumnDefinition{{Name: "Created At", Type: "date", Description: docs["creationTimestamp"]}}
		cells = func(object strategy.Object) []any {
			return []any{object.GetCreationTimestamp().UTC().Format(time.RFC3339)}
		}
	}
	result := &metav1.Table{
		TypeMeta: metav1.TypeMeta{APIVersion: metaVersion, Kind: asTable}, ListMeta: meta, Rows: make([]metav1.TableRow, len(items)),
		ColumnDefinitions: append([]metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name", Description: docs["name"]}}, columns...),
	}
	for i, item := range items {
		row := &result.Rows[i]
		row.Cells = append([]any{item.Meta().Name}, cells(strategy.Copy(item.Object))...)
		switch include {
		case metav1.IncludeNone:
		case metav1.IncludeObject:
			row.Object.Raw = item.JSON()
		default:
			row.Object.Object = metadataOf(item)
		}
	}
	return result
}
