package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Waive sets apart the findings that a waiver silences, each with that waiver. Waivers with a path
// silence a finding only if, between them, they cover every field that differs.
func Waive(all []verdict.Finding, waivers func(controller string) []scenario.Waiver, catalog *kube.Catalog) (kept, waived []verdict.Finding) {
	for _, finding := range all {
		if needed := matchingWaivers(finding, waivers(finding.Controller), catalog); needed != nil {
			finding.Waiver, finding.WaivedBy = &needed[len(needed)-1], needed
			waived = append(waived, finding)
		} else {
			kept = append(kept, finding)
		}
	}
	return kept, waived
}

// matchingWaivers returns every waiver that covers some of a finding, or nil if part of it stays uncovered.
func matchingWaivers(finding verdict.Finding, waivers []scenario.Waiver, catalog *kube.Catalog) (matched []scenario.Waiver) {
	if finding.Check == scenario.CheckExpect {
		return nil
	}
	uncovered, silenced := waivablePaths(finding), false
	for _, waiver := range waivers {
		if waiver.Check != finding.Check || !coversKind(waiver.Kind, finding, catalog) || !coversVerb(waiver.Verbs, finding.Verb) {
			continue
		}
		covers := func(path string) bool { return diff.Covers(waiver.Path, path) }
		if waiver.Path != "" && !slices.ContainsFunc(waivablePaths(finding), covers) {
			continue
		}
		uncovered = slices.DeleteFunc(uncovered, covers)
		matched, silenced = append(matched, waiver), silenced || waiver.Path == "" || len(uncovered) == 0
	}
	if !silenced {
		return nil
	}
	return matched
}

// waivablePaths returns the fields that a finding is about: the one that was edited, or else those that differ.
func waivablePaths(finding verdict.Finding) []string {
	if finding.Field != "" {
		return []string{finding.Field}
	}
	return paths(finding.Diff)
}

// UnusedWaivers returns the waivers that matched nothing in these results. It leaves out a waiver that
// might have matched: if a result failed, or its check was not judged.
func UnusedWaivers(waivers []scenario.Waiver, results ...verdict.Result) []scenario.Waiver {
	return slices.DeleteFunc(slices.Clone(waivers), func(waiver scenario.Waiver) bool {
		judged := false
		for _, result := range results {
			if result.Verdict == verdict.Fail || result.Verdict == verdict.Error {
				return true
			}
			for _, outcome := range result.Checks {
				if outcome.Check == waiver.Check && outcome.Status == verdict.NotJudged && !outcome.Routine {
					return true
				}
				judged = judged || outcome.Check == waiver.Check && outcome.Status != verdict.NotJudged
			}
			for _, finding := range result.Waived {
				if slices.ContainsFunc(finding.WaivedBy, SameWaiver(waiver)) {
					return true
				}
			}
		}
		return !judged
	})
}

// WarnOfUnusedWaivers adds a warning for each of a scenario's own waivers that matched nothing.
func WarnOfUnusedWaivers(s *scenario.Scenario, result *verdict.Result) {
	for _, waiver := range UnusedWaivers(s.Allow, *result) {
		if s.HasOtherCases { // Another case may need it, so this must not fail --strict.
			result.Notes = append(result.Notes, "the waiver "+describeWaiver(waiver)+" matched nothing in this case")
			continue
		}
		result.Findings = append(result.Findings, verdict.Finding{
			Check: waiver.Check, Severity: verdict.SeverityWarning, Cause: "unused waiver " + describeWaiver(waiver),
			At: cmp.Or(waiver.At, s.At), Step: history.BeforeSteps, Entry: -1,
			Message: "the waiver " + describeWaiver(waiver) + " matched nothing",
			Detail:  "Correct it or remove it. If only explore or another backend needs it, move it to the controller's own waivers.",
		})
	}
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
	waiver := &scenario.Waiver{Check: finding.Check, Kind: finding.Mock, Path: diff.Common(waivablePaths(finding))}
	if finding.Object != nil && finding.Field == "" {
		waiver.Kind = finding.Object.Kind
	}
	if finding.Verb != "" {
		waiver.Verbs = []string{finding.Verb}
	}
	return waiver
}

// SameWaiver returns a test for waivers that match the same findings as this one.
func SameWaiver(as scenario.Waiver) func(scenario.Waiver) bool {
	return func(other scenario.Waiver) bool { return describeWaiver(other) == describeWaiver(as) }
}

func describeWaiver(waiver scenario.Waiver) string {
	parts := []string{"check: " + string(waiver.Check)}
	for _, field := range [][2]string{{"kind", waiver.Kind}, {"verbs", strings.Join(waiver.Verbs, " ")}, {"path", waiver.Path}} {
		if field[1] != "" {
			parts = append(parts, field[0]+": "+field[1])
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
