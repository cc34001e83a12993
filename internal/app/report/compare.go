package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Disagreement is a scenario that came out differently on two backends. It has Verdicts or Fields.
type Disagreement struct {
	Index    int                        `json:"index"`
	Scenario string                     `json:"scenario"`
	Verdicts map[string]verdict.Verdict `json:"verdicts,omitempty"`
	Fields   []Field                    `json:"fields,omitempty"`
}

// Field is a part of the end state that differs. With no Path, it is a whole object.
type Field struct {
	Object string `json:"object"`
	Path   string `json:"path,omitempty"`
	// Values holds each backend's JSON, or "" where it is absent.
	Values map[string]string `json:"values"`
}

// Compare finds the disagreements among converted results. A backend that skipped a scenario, or
// reached no verdict, has no say in it.
func Compare(results []Result) []Disagreement {
	var disagreements []Disagreement
	for _, group := range byScenario(results) {
		disagreement := Disagreement{Index: group[0].Index, Scenario: group[0].Scenario}
		verdicts := map[string]verdict.Verdict{}
		var ended []Result
		for _, result := range group {
			if result.Verdict == verdict.Pass || result.Verdict == verdict.Fail {
				verdicts[result.Backend] = result.Verdict
				if result.endState != nil {
					ended = append(ended, result)
				}
			}
		}
		if differ(verdicts) {
			disagreement.Verdicts = verdicts
		} else if disagreement.Fields = differingFields(ended); disagreement.Fields == nil {
			continue
		}
		disagreements = append(disagreements, disagreement)
	}
	return disagreements
}

func differingFields(results []Result) []Field {
	paths := map[string]map[string]string{}
	for _, result := range results {
		for object, fields := range result.endState {
			if paths[object] == nil {
				paths[object] = map[string]string{}
			}
			maps.Copy(paths[object], fields)
		}
	}
	var differing []Field
	for _, object := range slices.Sorted(maps.Keys(paths)) {
		presence := map[string]string{}
		for _, result := range results {
			presence[result.Backend] = ""
			if _, found := result.endState[object]; found {
				presence[result.Backend] = `"present"`
			}
		}
		if differ(presence) {
			differing = append(differing, Field{Object: object, Values: presence})
			continue
		}
		for _, path := range slices.Sorted(maps.Keys(paths[object])) {
			values := map[string]string{}
			for _, result := range results {
				values[result.Backend] = result.endState[object][path]
			}
			if !differ(values) {
				continue
			}
			for _, result := range results {
				values[result.Backend] = result.mask.value(path, values[result.Backend], secretName.MatchString(object))
			}
			differing = append(differing, Field{Object: object, Path: path, Values: values})
		}
	}
	return differing
}

func differ[V cmp.Ordered](values map[string]V) bool {
	return len(slices.Compact(slices.Sorted(maps.Values(values)))) > 1
}

// byScenario groups results, in the order of their scenarios.
func byScenario(results []Result) [][]Result {
	groups := map[int][]Result{}
	for _, result := range results {
		groups[result.Index] = append(groups[result.Index], result)
	}
	var ordered [][]Result
	for _, index := range slices.Sorted(maps.Keys(groups)) {
		ordered = append(ordered, groups[index])
	}
	return ordered
}
