package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

var (
	annotationData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub renders the workflow commands with which GitHub Actions annotates lines.
type GitHub struct {
	// Workspace is the root of the checkout, which annotated paths must be relative to.
	Workspace string
}

// Result annotates each finding, and a missing verdict.
func (g GitHub) Result(result Result) string {
	var commands strings.Builder
	title := fmt.Sprintf("%s [%s]", result.Scenario, result.Backend)
	if result.Verdict == verdict.Error {
		commands.WriteString(g.annotation(verdict.SeverityError, result.At, title, result.Reason))
	}
	for _, finding := range result.Findings {
		severity := verdict.SeverityWarning
		if failsOn(result, finding) {
			severity = verdict.SeverityError
		}
		lines := []string{fmt.Sprintf("%s: %s", finding.Check, finding.Message)}
		if finding.Replay != nil {
			lines = append(lines, strings.Join(finding.Replay.Story, "; "))
		}
		want, got := diffLabels(finding.Check)
		for _, difference := range finding.Diff[:min(len(finding.Diff), maxDifferences)] {
			lines = append(lines, fmt.Sprintf("%s: %s %s, %s %s", difference.Path, want, shownValue(difference.Want), got, shownValue(difference.Got)))
		}
		commands.WriteString(g.annotation(severity, cmp.Or(finding.At, result.At), title, strings.Join(lines, "\n")))
	}
	return commands.String()
}

// Mistake annotates a mistake in a file.
func (g GitHub) Mistake(at scenario.Position, message string) string {
	return g.annotation(verdict.SeverityError, at, "rehearse", Mask(message))
}

func (g GitHub) annotation(severity verdict.Severity, at scenario.Position, title, message string) string {
	var properties string
	if at.File != "" {
		properties = "file=" + annotationProperty.Replace(Plain(g.relative(at.File))) + ","
	}
	if at.Line > 0 {
		properties += fmt.Sprintf("line=%d,col=%d,", at.Line, max(at.Column, 1))
	}
	return fmt.Sprintf("::%s %stitle=%s::%s\n", severity, properties, annotationProperty.Replace(Plain(title)), annotationData.Replace(Plain(message)))
}

func (g GitHub) relative(file string) string {
	if absolute, err := filepath.Abs(file); err == nil && g.Workspace != "" {
		if relative, err := filepath.Rel(g.Workspace, absolute); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(file)
}
