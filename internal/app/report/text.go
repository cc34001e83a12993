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

// labelOf keeps "ok" from a result with known findings, and "skip" from a list of plans.
func labelOf(result Result) span {
	switch {
	case result.Verdict == verdict.Pass && len(result.Known) > 0:
		return span{yellow, "known"}
	case result.Verdict == verdict.Skip && len(result.Listed) > 0:
		return span{bold, "plans"}
	}
	return labels[result.Verdict]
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
	label := labelOf(result)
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
	p.line(0, label, name, span{faint, t.backend(result) + " (" + effort(result) + ")"}, spaced(yellow, extent(result)))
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

// spaced is a span that follows another, if it has any text.
func spaced(style style, text string) span {
	if text == "" {
		return span{}
	}
	return span{style, " " + text}
}

// remarks writes all that there is to say of a result beside its verdict.
func (p *page) remarks(result Result) {
	p.findings(result)
	for _, line := range baselineLines(result) {
		p.line(6, span{yellow, line})
	}
	for _, finding := range result.Waived {
		p.line(6, span{faint, waivedLine(finding)})
	}
	for _, line := range unjudgedLines(result) {
		p.line(6, span{yellow, line})
	}
	for _, line := range specLines(result) {
		p.line(6, span{faint, line})
	}
	for _, note := range result.Notes {
		p.block(6, "note: "+note)
	}
	for _, line := range planLines(result) {
		p.line(6, span{text: line})
	}
}

func baselineLines(result Result) (lines []string) {
	for _, finding := range result.Known {
		line := fmt.Sprintf("known %s: %s", finding.Check, finding.Message)
		if len(finding.Also) > 0 {
			line += fmt.Sprintf(" (and %d more like it)", len(finding.Also))
		}
		lines = append(lines, line)
	}
	for _, entry := range result.Mended {
		lines = append(lines, fmt.Sprintf("mended %s: %s", entry.Check, entry.Message))
	}
	return lines
}

func planLines(result Result) (lines []string) {
	idWidth, tierWidth := 0, 0
	for _, plan := range result.Listed {
		idWidth, tierWidth = max(idWidth, len(plan.ID)), max(tierWidth, len(plan.Tier))
	}
	for _, plan := range result.Listed {
		lines = append(lines, fmt.Sprintf("%-*s  %-*s  %s", idWidth, plan.ID, tierWidth, plan.Tier, plan.Name))
	}
	return lines
}

func alsoLines(finding Finding) (lines []string) {
	for _, other := range finding.Also {
		lines = append(lines, fmt.Sprintf("also: %s: %s", other.Check, other.Message))
	}
	return lines
}

// certainty says how often a finding showed, unless that was every time.
func certainty(replay *Replay) string {
	switch {
	case replay == nil:
	case replay.Race && replay.Forced:
		return fmt.Sprintf("a race that needs no fault: shown in %d of %s; the replay's seed forces it", replay.Shown, count(replay.Reruns, "run"))
	case replay.Race:
		return fmt.Sprintf("a race that needs no fault: shown in %d of %s; the replay may not show it", replay.Shown, count(replay.Reruns, "run"))
	case replay.Unconfirmed && replay.Reruns > 1:
		return fmt.Sprintf("unconfirmed: shown in %d of %d reruns", replay.Shown, replay.Reruns)
	case replay.Unconfirmed:
		return "unconfirmed: no rerun has repeated it"
	case !replay.Steady():
		return fmt.Sprintf("flaky: shown in %d of %s", replay.Shown, count(replay.Reruns, "rerun"))
	}
	return ""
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
			p.line(6, span{yellow, "warning "}, span{text: fmt.Sprintf("%s: %s", finding.Check, finding.Message)}, spaced(yellow, parenthesized(certainty(finding.Replay))))
			p.also(8, finding)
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

func parenthesized(text string) string {
	if text == "" {
		return ""
	}
	return "(" + text + ")"
}

func (p *page) also(indent int, finding Finding) {
	lines := alsoLines(finding)
	for _, line := range lines[:min(len(lines), maxFindings)] {
		p.line(indent, span{text: line})
	}
	p.omitted(indent, len(lines)-maxFindings, "more finding")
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
	p.also(4, finding)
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
	if replay := finding.Replay; replay != nil && replay.Plan != "" {
		p.line(4, span{faint, "found by: "}, span{text: Shell("--plan", replay.Plan)})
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
	if text := certainty(replay); text != "" {
		p.line(4, span{yellow, text})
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
	case scenario.CheckExpect, scenario.CheckRecovers, scenario.CheckEffects, scenario.CheckRepairs, scenario.CheckConverges, scenario.CheckTruthful:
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
