package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// GitHub keeps so many annotations of each severity in a step, and so many UTF-16 units of each.
const (
	maxAnnotations      = 10
	maxAnnotationLength = 4096
)

var (
	annotationData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub renders the workflow commands with which GitHub Actions annotates lines.
type GitHub struct {
	// Workspace is the root of the checkout, which annotated paths must be relative to.
	Workspace string
	// Tally, if set, keeps all that one process prints within GitHub's limit on annotations.
	Tally *Tally
}

// Tally counts annotations. Its zero value is ready, and it is safe for concurrent use.
type Tally struct {
	mutex sync.Mutex
	given map[verdict.Severity]int
	// leftOut has a line for each annotation past the limit.
	leftOut []string
}

// admit counts an annotation, and reports whether GitHub would keep it.
func (t *Tally) admit(severity verdict.Severity, line string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.given[severity] == maxAnnotations {
		t.leftOut = append(t.leftOut, line)
		return false
	}
	if t.given == nil {
		t.given = map[verdict.Severity]int{}
	}
	t.given[severity]++
	return true
}

// LeftOut returns a notice that lists what got no annotation since the last call, or "".
func (g GitHub) LeftOut() string {
	if g.Tally == nil {
		return ""
	}
	g.Tally.mutex.Lock()
	defer g.Tally.mutex.Unlock()
	lines := g.Tally.leftOut
	if g.Tally.leftOut = nil; len(lines) == 0 {
		return ""
	}
	heading := fmt.Sprintf("%d more without an annotation, since GitHub keeps %d errors and %[2]d warnings of a step:\n", len(lines), maxAnnotations)
	return "::notice title=rehearse::" + annotationText(heading+strings.Join(lines, "\n")) + "\n"
}

// Result annotates each finding, a missing verdict, and an exploration that left plans out.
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
		if text := certainty(finding.Replay); text != "" {
			lines = append(lines, text)
		}
		lines = append(lines, alsoLines(finding)...)
		want, got := diffLabels(finding.Check)
		for _, difference := range finding.Diff[:min(len(finding.Diff), maxDifferences)] {
			lines = append(lines, fmt.Sprintf("%s: %s %s, %s %s", difference.Path, want, shownValue(difference.Want), got, shownValue(difference.Got)))
		}
		commands.WriteString(g.annotation(severity, cmp.Or(finding.At, result.At), title, strings.Join(lines, "\n")))
	}
	if text := extent(result); text != "" && result.Verdict != verdict.Skip {
		commands.WriteString(g.annotation(verdict.SeverityWarning, result.At, title, text))
	}
	return commands.String()
}

// Mistake annotates a mistake in a file.
func (g GitHub) Mistake(at scenario.Position, message string) string {
	return g.annotation(verdict.SeverityError, at, "rehearse", Mask(message))
}

func (g GitHub) annotation(severity verdict.Severity, at scenario.Position, title, message string) string {
	if g.Tally != nil && !g.Tally.admit(severity, g.mention(severity, at, title, message)) {
		return ""
	}
	var properties string
	if at.File != "" {
		properties = "file=" + annotationProperty.Replace(Plain(g.relative(at.File))) + ","
	}
	if at.Line > 0 {
		properties += fmt.Sprintf("line=%d,col=%d,", at.Line, max(at.Column, 1))
	}
	return fmt.Sprintf("::%s %stitle=%s::%s\n", severity, properties, annotationProperty.Replace(Plain(title)), annotationText(message))
}

// mention names an annotation in one line.
func (g GitHub) mention(severity verdict.Severity, at scenario.Position, title, message string) string {
	first, _, _ := strings.Cut(message, "\n")
	line := fmt.Sprintf("%s: %s: %.120s", severity, title, first)
	if at.File == "" {
		return line
	}
	return fmt.Sprintf("%s:%d: %s", g.relative(at.File), max(at.Line, 1), line)
}

// annotationText escapes a message. It cuts a long one itself, since GitHub would not say that it did.
func annotationText(message string) string {
	const ending = "\n(cut here; the log has the rest)"
	message = Plain(message)
	if units := utf16.Encode([]rune(message)); len(units) > maxAnnotationLength {
		// Half of a pair of units decodes as the replacement character.
		message = strings.TrimSuffix(string(utf16.Decode(units[:maxAnnotationLength-len(ending)])), "\uFFFD") + ending
	}
	return annotationData.Replace(message)
}

func (g GitHub) relative(file string) string {
	if absolute, err := filepath.Abs(file); err == nil && g.Workspace != "" {
		if relative, err := filepath.Rel(g.Workspace, absolute); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(file)
}
