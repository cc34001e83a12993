package check

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// Waive sets apart the findings that a waiver silences, each with that waiver. Waivers with a path
// silence a finding only if, between them, they cover every field that differs.
func Waive(all []verdict.Finding, waivers func(controller string) []scenario.Waiver, catalog *kube.Catalog) (kept, waived []verdict.Finding) {
	for _, finding := range all {
		if waiver := silencer(finding, waivers(finding.Controller), catalog); waiver != nil {
			finding.Waiver = waiver
			waived = append(waived, finding)
		} else {
			kept = append(kept, finding)
		}
	}
	return kept, waived
}

func silencer(finding verdict.Finding, waivers []scenario.Waiver, catalog *kube.Catalog) *scenario.Waiver {
	uncovered := paths(finding.Diff)
	for _, waiver := range waivers {
		if waiver.Check != finding.Check || !coversKind(waiver.Kind, finding, catalog) || !coversVerb(waiver.Verbs, finding.Verb) {
			continue
		}
		uncovered = slices.DeleteFunc(uncovered, func(path string) bool { return diff.Covers(waiver.Path, path) })
		if waiver.Path == "" || len(finding.Diff) > 0 && len(uncovered) == 0 {
			return &waiver
		}
	}
	return nil
}

func coversKind(name string, finding verdict.Finding, catalog *kube.Catalog) bool {
	if name == "" || name == finding.Mock {
		return true
	}
	if finding.Object == nil {
		return false
	}
	kind := finding.Object.GroupKind()
	if strings.EqualFold(name, kind.Kind) || strings.EqualFold(name, kind.String()) {
		return true
	}
	if catalog == nil {
		return false
	}
	resource, err := catalog.Resolve(name)
	return err == nil && resource.GroupKind() == kind
}

func coversVerb(verbs []string, verb string) bool {
	return len(verbs) == 0 || slices.Contains(verbs, verb) || verb == "deletecollection" && slices.Contains(verbs, "delete")
}

// waiverFor returns the narrowest waiver that silences a finding. Its reason is the user's to give.
func waiverFor(finding verdict.Finding) *scenario.Waiver {
	if finding.Check == scenario.CheckExpect {
		return nil
	}
	waiver := &scenario.Waiver{Check: finding.Check, Kind: finding.Mock, Path: diff.Common(paths(finding.Diff))}
	if finding.Object != nil {
		waiver.Kind = finding.Object.Kind
	}
	if finding.Verb != "" {
		waiver.Verbs = []string{finding.Verb}
	}
	return waiver
}
