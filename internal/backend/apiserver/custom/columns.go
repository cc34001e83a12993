package custom

import (
	"context"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/registry/rest"
)

func printerColumns(defined []apiextensionsv1.CustomResourceColumnDefinition) ([]metav1.TableColumnDefinition, func(object) []any) {
	if len(defined) == 0 {
		defined = []apiextensionsv1.CustomResourceColumnDefinition{{
			Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp", Description: metav1.ObjectMeta{}.SwaggerDoc()["creationTimestamp"],
		}}
	}
	columns := make([]metav1.TableColumnDefinition, len(defined))
	for i, column := range defined {
		columns[i] = metav1.TableColumnDefinition{
			Name: column.Name, Type: column.Type, Format: column.Format, Priority: column.Priority, Description: column.Description,
		}
	}
	// A convertor keeps state while it works.
	convertors := sync.Pool{New: func() any {
		convertor, _ := tableconvertor.New(defined) // It stops at a bad path, whose cells stay empty.
		return convertor
	}}
	return columns, func(o object) []any {
		convertor := convertors.Get().(rest.TableConvertor)
		defer convertors.Put(convertor)
		cells := make([]any, len(columns))
		if table, err := convertor.ConvertToTable(context.Background(), whole(o), nil); err == nil {
			copy(cells, table.Rows[0].Cells[1:])
		}
		return cells
	}
}
