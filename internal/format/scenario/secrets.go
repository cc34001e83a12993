package scenario

import (
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/base/secret"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// AddSecrets adds what the scenario puts into Secrets, expects of them or gives its controllers as
// credentials to values, and the names of its objects to public.
func (s *Scenario) AddSecrets(values secret.Values, public secret.Names) {
	public.Add(s.Controllers...)
	values.AddLaunch(s.Env, s.Args)
	if s.Source != nil {
		values.AddDocument(textData(s.Source))
		for _, variable := range s.Source.Get("cases").Entries() {
			if variable.Value.Kind == yamlfile.Scalar {
				values.Add(variable.Value.Text)
			}
		}
	}
	manifests := slices.Clone(s.Given)
	for _, step := range s.Steps {
		if writer, writes := step.Verb.(interface{ Written() []Manifest }); writes {
			manifests = append(manifests, writer.Written()...)
		}
	}
	for _, manifest := range manifests {
		if object := manifest.Object; object != nil {
			values.AddDocument(object.Object)
			public.Add(object.GetAPIVersion(), object.GetKind(), object.GetName(), object.GetNamespace())
		}
	}
}

// textData is a node's data with each scalar as text, which is how a complaint would quote it.
func textData(node *yamlfile.Node) any {
	switch node.Kind {
	case yamlfile.Scalar:
		return node.Text
	case yamlfile.List:
		var items []any
		for _, item := range node.Items {
			items = append(items, textData(item))
		}
		return items
	case yamlfile.Map:
		fields := map[string]any{}
		for _, field := range node.Fields {
			fields[field.Key] = textData(field.Value)
		}
		return fields
	}
	return nil
}

// secretVariables returns the variables of a case whose values the scenario keeps secret.
func (s *Scenario) secretVariables(row *yamlfile.Node) []yamlfile.Field {
	values, public := secret.Values{}, secret.Names{}
	s.AddSecrets(values, public)
	for _, variable := range row.Entries() {
		values.AddVariable(variable.Key, spelling(variable.Value))
	}
	// A few characters are a part of some name by chance.
	isPart := public.Cover()
	isPublic := func(text string) bool { return public[text] || len(text) > 3 && isPart(text) }
	maps.DeleteFunc(values, func(value string, _ bool) bool { return isPublic(value) })
	return slices.DeleteFunc(slices.Clone(row.Entries()), func(variable yamlfile.Field) bool {
		text := spelling(variable.Value)
		return !values.Overlaps([]any{variable.Value.Data(), text}) || isPublic(text)
	})
}

// hideCase returns a case as names may show it, and spells the scenario's name with that. It keeps
// the secret variables in the scenario's Source, since one may be only a part of a Secret's value.
func (r *Reader) hideCase(s *Scenario, document *yamlfile.Node) *yamlfile.Node {
	if r.row == nil {
		return nil
	}
	hidden := &yamlfile.Node{At: r.row.At, Kind: yamlfile.Map, Fields: s.secretVariables(r.row)}
	if len(hidden.Fields) == 0 {
		return r.row
	}
	source, shown := *s.Source, *r.row
	source.Fields = append(slices.Clip(source.Fields), yamlfile.Field{At: hidden.At, Key: "cases", Value: hidden})
	shown.Fields = slices.Clone(shown.Fields)
	for i, variable := range shown.Fields {
		if hidden.Get(variable.Key) != nil {
			shown.Fields[i].Value = &yamlfile.Node{At: variable.Value.At, Kind: yamlfile.Scalar, Text: secret.Masked, Value: secret.Masked}
		}
	}
	r.row = &shown
	s.Source, s.Name = &source, r.substituteText(s.At, document.TextOf("name"))
	return &shown
}
