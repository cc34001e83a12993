package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// The most that the text shows of one result. The other formats have the rest.
const (
	maxFindings    = 10
	maxDifferences = 12
	maxDetailLines = 40
)

// Text renders reports for a terminal or a log.
type Text struct {
	Color bool
	// Backends names the backend on each result's line.
	Backends bool
}

// style is the parameter of an ANSI graphics escape.
type style string

const (
	unstyled style = ""
	bold     style = "1"
	faint    style = "2"
	red      style = "31"
	green    style = "32"
	yellow   style = "33"
	boldRed  style = "1;31"
)

var labels = map[verdict.Verdict]span{
	verdict.Pass:  {green, "ok"},
	verdict.Fail:  {boldRed, "FAIL"},
	verdict.Error: {boldRed, "ERROR"},
	verdict.Skip:  {yellow, "skip"},
}

// span is a piece of a line.
type span struct {
	style style
	text  string
}

// page gathers lines. All text goes through it, and so is made plain.
type page struct {
	strings.Builder
	color bool
}

func (p *page) line(indent int, spans ...span) {
	p.WriteString(strings.Repeat(" ", indent))
	for i, s := range spans {
		text := plainLine(s.text)
		if i == 0 {
			text = Plain(text)
		}
		if p.color && s.style != unstyled && text != "" {
			text = "\x1b[" + string(s.style) + "m" + text + "\x1b[0m"
		}
		p.WriteString(text)
	}
	p.WriteByte('\n')
}

// block writes text of many lines, up to a limit.
func (p *page) block(indent int, text string) {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for _, line := range lines[:min(len(lines), maxDetailLines)] {
		p.line(indent, span{text: strings.TrimSuffix(line, "\r")})
	}
	p.omitted(indent, len(lines)-maxDetailLines, "more line")
}

func (p *page) omitted(indent, n int, noun string) {
	if n > 0 {
		p.line(indent, span{faint, "… and " + count(n, noun)})
	}
}

func (p *page) section(title string, lines []string) {
	if len(lines) > 0 {
		p.line(4, span{faint, title})
	}
	for _, line := range lines {
		p.line(6, span{text: line})
	}
}

// Result renders one result: a line for a pass, and the evidence for a failure.
func (t Text) Result(result Result) string {
	p := &page{color: t.Color}
	label := labels[result.Verdict]
	name := span{text: strings.Repeat(" ", 6-len(label.text)) + result.Scenario}
	if result.Verdict == verdict.Skip {
		p.line(0, label, name, span{faint, t.backend(result) + ": " + result.Reason})
		p.remarks(result)
		return p.String()
	}
	broken := result.Verdict != verdict.Pass
	if broken {
		name.style = bold
	}
	p.line(0, label, name, span{faint, t.backend(result) + " (" + effort(result) + ")"})
	if broken && result.At.File != "" {
		p.line(6, span{faint, result.At.String()})
	}
	if result.Reason != "" {
		p.block(6, result.Reason)
	}
	p.remarks(result)
	if broken {
		if result.Rerun != "" {
			p.line(2, span{faint, "rerun: "}, span{text: result.Rerun})
		}
		p.line(0)
	}
	return p.String()
}

// remarks writes all that there is to say of a result beside its verdict.
func (p *page) remarks(result Result) {
	p.findings(result)
	for _, finding := range result.Waived {
		p.line(6, span{faint, waivedLine(finding)})
	}
	for _, line := range unjudgedLines(result) {
		p.line(6, span{yellow, line})
	}
	for _, note := range result.Notes {
		p.block(6, "note: "+note)
	}
}

func (t Text) backend(result Result) string {
	if !t.Backends {
		return ""
	}
	return " [" + result.Backend + "]"
}

func effort(result Result) string {
	parts := []string{duration(result.Seconds)}
	if explored := result.Exploration; explored != nil {
		parts = append(parts, fmt.Sprintf("%d of %s ran", explored.Ran, count(explored.Plans, "plan")))
	}
	if result.Clock == history.Unscheduled {
		parts = append(parts, "clock: "+string(result.Clock))
	}
	return strings.Join(parts, ", ")
}

func waivedLine(finding Finding) string {
	line := fmt.Sprintf("waived %s: %s", finding.Check, finding.Message)
	if finding.Waiver != nil {
		line += " (because " + finding.Waiver.Because + ")"
	}
	return line
}

// findings opens those that fail the scenario. Other warnings take a line each.
func (p *page) findings(result Result) {
	shown := result.Findings[:min(len(result.Findings), maxFindings)]
	var previous Finding
	for _, finding := range shown {
		if !failsOn(result, finding) {
			p.line(6, span{yellow, "warning "}, span{text: fmt.Sprintf("%s: %s", finding.Check, finding.Message)})
			continue
		}
		if previous.Check == "" {
			p.line(0)
		}
		p.finding(finding, previous)
		p.line(0)
		previous = finding
	}
	p.omitted(6, len(result.Findings)-len(shown), "more finding")
}

// failsOn reports whether a finding is why a result failed. A warning is when no error is.
func failsOn(result Result, finding Finding) bool {
	return finding.Severity == verdict.SeverityError ||
		result.Verdict == verdict.Fail && result.Findings[0].Severity == verdict.SeverityWarning
}

func (p *page) finding(finding, previous Finding) {
	check := span{boldRed, string(finding.Check) + ": "}
	if finding.Severity == verdict.SeverityWarning {
		check = span{yellow, string(finding.Check) + " (warning): "}
	}
	p.line(2, check, span{bold, finding.Message})
	if promise := promiseOf(finding.Check); promise != "" {
		p.line(4, span{faint, "promise: " + promise})
	}
	if finding.At.File != "" {
		p.line(4, span{faint, "at "}, span{text: finding.At.String()})
	}
	for _, line := range finding.numberedSource() {
		p.line(6, span{text: line})
	}
	if finding.Replay != nil {
		p.story(finding.Replay)
	}
	p.differences(finding)
	if finding.Detail != "" {
		p.block(6, finding.Detail)
	}
	if !slices.Equal(finding.Requests, previous.Requests) {
		p.section("last requests:", finding.Requests)
	}
	if !slices.Equal(finding.Logs, previous.Logs) {
		p.section("last log lines:", finding.Logs)
	}
	if finding.Waiver != nil {
		p.section("if this is intended:", []string{waiverYAML(*finding.Waiver)})
	}
	if replay := finding.Replay; replay != nil && replay.Rerun != "" {
		p.line(4, span{faint, "replay: "}, span{text: replay.Rerun})
	} else if replay != nil && replay.File != "" {
		p.line(4, span{faint, "saved as "}, span{text: replay.File})
	}
}

func (p *page) story(replay *Replay) {
	title := "how it happened"
	if replay.Plans > 1 {
		title += fmt.Sprintf(" (the simplest of %d plans with this cause)", replay.Plans)
	}
	var lines []string
	for i, line := range replay.Story {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, line))
	}
	p.section(title+":", lines)
	if replay.Unconfirmed {
		p.line(4, span{yellow, "unconfirmed: a rerun did not repeat it"})
	}
}

func (p *page) differences(finding Finding) {
	want, got := diffLabels(finding.Check)
	for _, difference := range finding.Diff[:min(len(finding.Diff), maxDifferences)] {
		p.line(4, span{text: difference.Path})
		width := max(len(want), len(got))
		p.line(6, span{green, fmt.Sprintf("%-*s %s", width+1, want+":", shownValue(difference.Want))})
		p.line(6, span{red, fmt.Sprintf("%-*s %s", width+1, got+":", shownValue(difference.Got))})
	}
	p.omitted(4, len(finding.Diff)-maxDifferences, "more field")
}

// diffLabels names the two sides of a check's diff.
func diffLabels(check scenario.Check) (want, got string) {
	switch check {
	case scenario.CheckExpect, scenario.CheckRecovers, scenario.CheckEffects, scenario.CheckRepairs:
		return "want", "got"
	}
	return "before", "after"
}

func shownValue(encoded string) string {
	if encoded == "" {
		return "(absent)"
	}
	return clip(encoded, maxLine)
}

// waiverYAML writes a waiver as it is pasted into a scenario.
func waiverYAML(waiver scenario.Waiver) string {
	fields := []string{"check: " + string(waiver.Check)}
	if waiver.Kind != "" {
		fields = append(fields, "kind: "+flowScalar(waiver.Kind))
	}
	if len(waiver.Verbs) > 0 {
		fields = append(fields, "verbs: ["+strings.Join(waiver.Verbs, ", ")+"]")
	}
	if waiver.Path != "" {
		fields = append(fields, "path: "+flowScalar(waiver.Path))
	}
	because := "..."
	if waiver.Because != "" {
		because = flowScalar(waiver.Because)
	}
	return "allow: [{" + strings.Join(fields, ", ") + ", because: " + because + "}]"
}

func flowScalar(text string) string {
	var read map[string]any
	if yaml.Unmarshal([]byte("{key: "+text+"}"), &read) == nil && len(read) == 1 && read["key"] == text {
		return text
	}
	return strconv.Quote(text)
}
