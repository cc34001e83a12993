package scenario

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// This file finds steps that were indented too far, and so became part of some free-form value.

var (
	stepLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(?:^ *| )- +(?:name|` + strings.Join(keys(), "|") + `):`)
	})
	// stepsLine shows that a text quotes a whole scenario.
	stepsLine = regexp.MustCompile(`(?m)^ *steps:`)
	plainRef  = regexp.MustCompile(`^[A-Za-z][\w.]*/[^/\s]+$`)
)

// isPlainlyStep reports whether a map is spelt as a step is, and as the data of other programs is not.
func isPlainlyStep(node *yamlfile.Node) bool {
	return slices.ContainsFunc(node.Fields, func(field yamlfile.Field) bool {
		return isPlainlyVerb(field) || len(node.Fields) == 1 && field.Key == "expect" && plainRef.MatchString(field.Value.Text)
	})
}

func isPlainlyVerb(field yamlfile.Field) bool {
	body := field.Value
	switch field.Key {
	case "expectGone":
		return plainRef.MatchString(body.Text) || plainRef.MatchString(body.TextOf("object"))
	case "expectEvent", "expectCalls", "expectMail":
		return body.Kind == yamlfile.Map
	case "expect":
		return plainRef.MatchString(body.TextOf("object")) || body.Get("kind") != nil && (body.Get("count") != nil || body.Get("match") != nil || body.Get("cel") != nil)
	case "patch", "delete", "capture":
		return plainRef.MatchString(body.TextOf("object"))
	case "fault":
		return body.Get("do") != nil && body.Get("when") != nil
	}
	return false
}

// readsAsStep reports whether a node would be a step with no mistake.
func (r *Reader) readsAsStep(node *yamlfile.Node) bool {
	spare := &Reader{Mistakes: &yamlfile.Mistakes{}, folder: r.folder, manifests: r.manifests, row: r.row, captures: maps.Clone(r.captures)}
	_, known := spare.step(node)
	return known && spare.Added() == 0
}

// refuseMisplacedSteps looks inside the steps, and inside the fields that follow them.
func (r *Reader) refuseMisplacedSteps(document *yamlfile.Node) {
	first := slices.IndexFunc(document.Fields, func(field yamlfile.Field) bool { return field.Key == "steps" })
	if first < 0 {
		return
	}
	for _, step := range document.Fields[first].Value.Each() {
		for _, field := range step.Fields {
			r.refuseStepsIn(field)
		}
	}
	for _, field := range document.Fields[first+1:] {
		r.refuseStepsIn(field)
	}
}

func (r *Reader) refuseStepsIn(outer yamlfile.Field) {
	const advice = "and would never run: indent it as the other steps are"
	outer.Value.Walk(outer.Key, func(key string, node *yamlfile.Node) {
		if r.Full() || strings.HasPrefix(outer.Key, "x-") {
			return
		}
		suspects := slices.DeleteFunc(slices.Clone(node.Fields), func(field yamlfile.Field) bool { return !isPlainlyVerb(field) })
		for _, item := range node.Items {
			if len(item.Fields) == 1 && isPlainlyStep(item) && !isPlainlyVerb(item.Fields[0]) {
				suspects = append(suspects, item.Fields[0])
			}
		}
		for _, field := range suspects {
			if r.readsAsStep(&yamlfile.Node{At: field.At, Kind: yamlfile.Map, Fields: []yamlfile.Field{field}}) {
				r.Add(field.At, "this %s step is part of %s, %s", field.Key, key, advice)
			}
		}
		if line := r.stepAtEnd(node); line != "" {
			r.Add(node.At, "the step %q is part of the text of %s, %s, or put the text in quotes", line, key, advice)
		}
	})
}

// stepAtEnd returns the start of a step with which a | or > block ends, or "".
func (r *Reader) stepAtEnd(node *yamlfile.Node) string {
	if !node.Block || stepsLine.MatchString(node.Text) {
		return ""
	}
	found := stepLine().FindAllStringIndex(node.Text, -1)
	if found == nil {
		return ""
	}
	last := found[len(found)-1]
	documents, err := yamlfile.Parse("", []byte(node.Text[last[0]:]), yamlfile.Handwritten)
	if err != nil || len(documents) != 1 || len(documents[0].Items) == 0 || !r.readsAsStep(documents[0].Items[0]) {
		return ""
	}
	// A line such as "- wait: 5s" may well belong to a text that is YAML as a whole.
	folded := last[0] > 0 && node.Text[last[0]-1] != '\n'
	if _, err := yamlfile.Parse("", []byte(node.Text), yamlfile.Handwritten); err == nil && !folded && !isPlainlyStep(documents[0].Items[0]) {
		return ""
	}
	return strings.TrimSpace(node.Text[last[0]:last[1]])
}
