package scenario

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// This file tells scenarios from the other documents that may lie among them.

var (
	// sureSigns tell a file that was meant as a scenario, though it may not parse.
	sureSigns = regexp.MustCompile(`(?im)apiVersion["']?\s*:\s*["']?rehearse/|kind["']?\s*:\s*["']?Scenario\b|^steps\s*:`)
	// faintSigns tell a file that is worth parsing to find out.
	faintSigns = []string{"steps:", `steps"`, "- expect", "{expect", `"expect`}
)

func meantAsScenario(file, text string) bool {
	// A scenario in an encoding that is not read must get the parser's complaint.
	for line := range strings.Lines(strings.ReplaceAll(text, "\x00", "")) {
		likely := strings.Contains(line, "ehearse") || strings.Contains(line, "cenario") || strings.HasPrefix(line, "steps")
		if likely && sureSigns.MatchString(line) {
			return true
		}
	}
	if !slices.ContainsFunc(faintSigns, func(sign string) bool { return strings.Contains(text, sign) }) {
		return false
	}
	documents, _ := yamlfile.Parse(file, []byte(text), yamlfile.Handwritten) // A template need not parse.
	return slices.ContainsFunc(documents, func(document *yamlfile.Node) bool {
		return isScenario(document) || holdsSteps(document)
	})
}

func groupOf(document *yamlfile.Node) string {
	group, _, _ := strings.Cut(document.TextOf("apiVersion"), "/")
	return group
}

// isScenario is true for a scenario with a mistake in its heading too, which must not be passed over.
func isScenario(document *yamlfile.Node) bool {
	group, kind := groupOf(document), document.TextOf("kind")
	hasSteps, hasController := document.Get("steps") != nil, document.Get("controller") != nil
	if strings.EqualFold(group, "rehearse") {
		return hasSteps || document.Get("controllers") == nil && suggest.Closest(kind, []string{"Project", "Baseline"}) == ""
	}
	if hasSteps && hasController || kind == "Scenario" && (hasSteps || group == "") || holdsSteps(document.Get("steps")) {
		return true
	}
	nearly := suggest.Closest(group, []string{"rehearse"}) != "" || suggest.Closest(kind, []string{"Scenario"}) != ""
	return nearly && (hasSteps || hasController) && document.Get("metadata") == nil
}

func holdsSteps(node *yamlfile.Node) bool { return slices.ContainsFunc(node.Each(), isPlainlyStep) }

// refuseIgnored records a document of a scenario file that is no scenario, and that nothing reads.
// A whole manifest may be there for another tool, so it gets a warning instead.
func (r *Reader) refuseIgnored(document *yamlfile.Node) (warnings []yamlfile.Mistake) {
	onlyAnchors := document.Kind == yamlfile.Map && !slices.ContainsFunc(document.Fields, func(field yamlfile.Field) bool {
		return !strings.HasPrefix(field.Key, "x-")
	})
	switch {
	case onlyAnchors, strings.EqualFold(groupOf(document), "rehearse"), r.hasRead(document):
	case document.Get("apiVersion") != nil && document.Get("kind") != nil:
		message := "this " + document.TextOf("kind") + " stands outside any scenario, and is never applied: put it under given or apply, or in a file of its own"
		if document.At.Column == 1 && !slices.ContainsFunc(document.Fields, isPlainlyVerb) {
			return []yamlfile.Mistake{{At: document.At, Message: message}}
		}
		r.Add(document.At, "%s", message)
	default:
		r.Add(document.At, "this document is no scenario, and would be ignored: delete a stray --- above it, or begin it with %q and %q",
			"apiVersion: "+APIVersion, "kind: Scenario")
	}
	return nil
}

// hasRead reports whether a scenario took the document for a manifest, by naming its own folder.
func (r *Reader) hasRead(document *yamlfile.Node) bool {
	for _, file := range r.manifests {
		if slices.ContainsFunc(file.documents, func(read *yamlfile.Node) bool { return samePlace(read.At, document.At) }) {
			return true
		}
	}
	return false
}

func samePlace(a, b Position) bool {
	return a.Line == b.Line && filepath.Clean(a.File) == filepath.Clean(b.File)
}
