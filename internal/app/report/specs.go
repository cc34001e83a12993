package report

import (
	"fmt"
	"strings"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

// specLines says which fields of each spec were edited. The text names a few for each outcome, and JSON has them all.
func specLines(result Result) (lines []string) {
	const mostNamed = 12
	for _, spec := range result.Specs {
		lines = append(lines, fmt.Sprintf("edited %d of %s of %s", len(spec.Tried), count(spec.Fields, "spec field"), spec.Kind))
		for _, outcome := range verdict.EditOutcomes {
			var paths []string
			for _, field := range spec.Tried {
				if field.Outcome == outcome {
					paths = append(paths, strings.TrimPrefix(field.Path, "spec."))
				}
			}
			if len(paths) > mostNamed {
				paths = append(paths[:mostNamed], fmt.Sprintf("and %d more", len(paths)-mostNamed))
			}
			if len(paths) > 0 {
				lines = append(lines, fmt.Sprintf("  %s: %s", outcome, strings.Join(paths, ", ")))
			}
		}
	}
	return lines
}
