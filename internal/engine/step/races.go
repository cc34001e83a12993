package step

import "github.com/rehearse/rehearse/internal/format/scenario"

// Races reports whether a step other than a wait acts before an earlier step has settled.
func Races(s *scenario.Scenario) bool {
	unsettled := false
	for _, step := range s.Steps {
		if step.Acts() {
			if unsettled && !scenario.Is[Wait](step) {
				return true
			}
			unsettled = step.NoSettle
		}
	}
	return false
}
