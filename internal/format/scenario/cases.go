package scenario

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// scenarios reads a document once for each of its cases.
func (r *Reader) scenarios(document *yamlfile.Node) []*Scenario {
	rows := r.rows(document)
	template := without(document, "cases")
	weight := 0
	template.Walk("", func(_ string, node *yamlfile.Node) { weight += node.Weight() })
	if r.values+len(rows)*weight > MaxValues {
		r.tooLarge(document.Locate(document.At, "cases"))
		return nil
	}
	var scenarios []*Scenario
	uses := map[string]int{}
	for i := range rows {
		r.row = rows[i]
		r.findCaptures(template)
		filled := r.substitute(template, nil)
		if r.values > MaxValues || r.Full() {
			return nil
		}
		s := r.scenario(filled)
		s.HasOtherCases = len(rows) > 1
		rows[i] = r.hideCase(s, document)
		scenarios = append(scenarios, s)
		uses[s.Name]++
	}
	for i, s := range scenarios {
		if rows[i] != nil && (uses[s.Name] > 1 || s.Name == document.TextOf("name")) {
			description := describeRow(rows[i])
			// Cases may differ only in what is hidden.
			if len(rows) > 1 && s.Source.Get("cases") != nil {
				description += fmt.Sprintf(", case %d", i+1)
			}
			s.Name += " [" + description + "]"
		}
	}
	return scenarios
}

func (r *Reader) tooLarge(at Position) {
	r.Add(at, "with its cases and manifests, the file grows past the limit of %d values", MaxValues)
}

// rows returns the cases of a document, or one nil row if it has none.
func (r *Reader) rows(document *yamlfile.Node) []*yamlfile.Node {
	field, found := document.Field("cases")
	rows := field.Value.Each()
	switch {
	case !found:
		return []*yamlfile.Node{nil}
	case field.Value.Kind != yamlfile.List || len(rows) == 0:
		r.Add(field.At, "cases takes a list with a map of variables for each run, such as [{N: 1}, {N: 3}]")
		return nil
	case len(rows) > MaxCases:
		r.Add(field.At, "%d cases are more than the limit of %d", len(rows), MaxCases)
		return nil
	}
	var names []string
	for _, row := range rows {
		if len(row.Fields) == 0 {
			r.Add(row.At, "a case takes a map with at least one variable, such as {N: 1}")
			return nil
		}
		for _, variable := range row.Fields {
			if !slices.Contains(names, variable.Key) {
				names = append(names, variable.Key)
				r.checkNewVariable(variable.At, variable.Key)
			}
			if len(names) > maxVariables {
				r.Add(variable.At, "the cases have more than the limit of %d variables", maxVariables)
				return nil
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row *yamlfile.Node) bool {
		missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return row.Get(name) != nil })
		if len(missing) > 0 {
			r.Add(row.At, "this case lacks %s, which another case sets", strings.Join(missing, ", "))
		}
		return len(missing) > 0
	})
}

const maxVariables = 100

func describeRow(row *yamlfile.Node) string {
	parts := make([]string, len(row.Fields))
	for i, variable := range row.Fields {
		parts[i] = fmt.Sprintf("%s=%s", variable.Key, spelling(variable.Value))
	}
	return strings.Join(parts, ", ")
}

// spelling is a case's value as it appears inside text: 1.10 stays 1.10.
func spelling(value *yamlfile.Node) string {
	if value.Kind == yamlfile.Scalar {
		return value.Text
	}
	return vars.Format(value.Data())
}

// alwaysText matches the end of the path, with * for a list's item, to a value that can only be text.
var alwaysText = regexp.MustCompile(`(/(labels|annotations|matchLabels|nodeSelector|stringData)/[^/]+` +
	`|(^|/apply|/given|/objects|/items|/match|/merge|/strategic)(/\*)?/data/[^/]+|/metadata/name|/env/\*/value|/(args|command)/\*)$`)

// wantsText reports whether a variable at this path of a scenario or a manifest gives text, whatever its type.
func wantsText(path []string) bool {
	if slices.Contains(path, "expectCalls") || slices.Contains(path, "mock") {
		return false
	}
	var spelt strings.Builder
	for _, key := range path {
		spelt.WriteString("/" + url.PathEscape(key))
	}
	return alwaysText.MatchString(strings.ReplaceAll(spelt.String(), "%2A", "*"))
}

// substitute returns node with the variables of the present case in, and counts its values.
func (r *Reader) substitute(node *yamlfile.Node, path []string) *yamlfile.Node {
	if name, only := vars.Only(node.Text); only {
		_, isCapture := r.captures[name]
		switch value := r.row.Get(name); {
		case value != nil && (value.Kind != yamlfile.Scalar || !wantsText(path)):
			return r.count(value)
		case isCapture && wantsText(path):
			node = &yamlfile.Node{At: node.At, Kind: yamlfile.Scalar, Text: "${" + vars.AsText + name + "}"}
		}
	}
	if r.row == nil && len(r.captures) == 0 || node.Kind != yamlfile.List && node.Kind != yamlfile.Map && !strings.Contains(node.Text, "${") {
		return r.count(node)
	}
	if r.values > MaxValues {
		return r.count(node)
	}
	result := *node
	if node.Kind == yamlfile.Scalar {
		result.Text = r.substituteText(node.At, node.Text)
		result.Value, result.Plain = result.Text, false
	}
	result.Items, result.Fields = slices.Clone(node.Items), slices.Clone(node.Fields)
	for i, item := range node.Items {
		result.Items[i] = r.substitute(item, append(path, "*"))
	}
	for i, field := range node.Fields {
		result.Fields[i].Key, result.Fields[i].Value = r.substituteText(field.At, field.Key), r.substitute(field.Value, append(path, field.Key))
	}
	r.charge(node.At, result.Weight())
	return &result
}

func (r *Reader) substituteText(at Position, text string) string {
	if r.values > MaxValues {
		return text
	}
	replaced, err := vars.Partial(text, func(name string) (any, bool, error) {
		if value := r.row.Get(name); value != nil {
			return spelling(value), true, nil
		}
		return nil, false, nil
	})
	if err != nil {
		r.Include(at, err)
		r.values = MaxValues + 1
	}
	return replaced
}

// count charges for a node that is taken as it is. Past the limit it gives nothing in its place.
func (r *Reader) count(node *yamlfile.Node) *yamlfile.Node {
	if r.values <= MaxValues {
		node.Walk("", func(_ string, below *yamlfile.Node) { r.charge(node.At, below.Weight()) })
	}
	if r.values > MaxValues {
		return &yamlfile.Node{At: node.At, Kind: yamlfile.List}
	}
	return node
}

func (r *Reader) charge(at Position, values int) {
	if r.values <= MaxValues && r.values+values > MaxValues {
		r.tooLarge(at)
	}
	r.values += values
}

// without returns a map with some of its keys left out.
func without(node *yamlfile.Node, keys ...string) *yamlfile.Node {
	rest := *node
	rest.Fields = slices.DeleteFunc(slices.Clone(node.Fields), func(field yamlfile.Field) bool { return slices.Contains(keys, field.Key) })
	return &rest
}
