package project

import (
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Field tells explore what to do with a field of a spec.
type Field struct {
	At     yamlfile.Position
	Kind   string `yaml:"kind" doc:"Only in this kind. The default is each reconciled kind that has the field."`
	Path   string `yaml:"path,required" doc:"The field, such as spec.version. * stands for any item of a list."`
	Skip   bool   `yaml:"skip" doc:"Never edit it, nor anything below it."`
	Values []any  `yaml:"values" doc:"The values to try, in place of made-up ones."`
}

func (r *reader) checkFields(fields []Field) {
	for _, field := range fields {
		if field.Skip == (len(field.Values) > 0) {
			r.Add(field.At, "an entry of fields needs either skip: true or values")
		}
	}
}
