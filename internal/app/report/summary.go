package report

import (
	"fmt"
	"strings"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Summary renders what follows the results: the comparison of backends, the unused rules and
// waivers, the scenarios that did not pass, and the totals.
func (t Text) Summary(report *Report) string {
	p := &page{color: t.Color}
	if len(report.Backends) > 1 && len(report.Results) > 0 {
		p.table(report)
	}
	p.WriteString(t.Disagreements(report))
	for _, group := range report.ruleGroups() {
		p.line(0)
		p.line(0, span{faint, group.Title + ":"})
		for _, line := range group.Rules {
			p.line(2, span{faint, line})
		}
	}
	for i, line := range report.unusedWaiverLines() {
		if i == 0 {
			p.line(0)
			p.line(0, span{faint, "waivers that matched nothing in this run:"})
		}
		p.line(2, span{faint, line})
	}
	p.line(0)
	if len(report.Results) > 1 {
		for _, result := range report.Results {
			if result.Verdict == verdict.Fail || result.Verdict == verdict.Error && !report.Interrupted {
				label := labelOf(result)
				p.line(0, label, span{text: strings.Repeat(" ", 6-len(label.text)) + result.Scenario},
					span{faint, t.backend(result) + " (" + result.At.String() + ")"})
			}
		}
	}
	total := span{green, report.totals()}
	idle := report.idleLine()
	if report.Outcome() != Passed {
		total.style = boldRed
	} else if idle != "" || report.extent() != "" || report.tally().known > 0 {
		total.style = yellow
	}
	// The command prints a bad filter as its error.
	if idle != "" && report.BadFilter == "" {
		p.line(0, span{total.style, idle})
	}
	p.line(0, total)
	return p.String()
}

// Disagreements renders only that part of the summary.
func (t Text) Disagreements(report *Report) string {
	p := &page{color: t.Color}
	for _, disagreement := range report.Disagreements {
		p.disagreement(disagreement, report.Backends)
	}
	return p.String()
}

func (r *Report) totals() string {
	counts := r.tally()
	parts := []string{fmt.Sprintf("%d passed", counts.verdicts[verdict.Pass])}
	if r.List {
		parts = []string{count(counts.listed, "plan") + " listed"}
	}
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	failures, errors, skips := counts.verdicts[verdict.Fail], counts.verdicts[verdict.Error], counts.verdicts[verdict.Skip]
	add(failures, fmt.Sprintf("%d failed", failures))
	add(errors, fmt.Sprintf("%d with no verdict", errors))
	if !r.List {
		add(skips, fmt.Sprintf("%d skipped", skips))
	}
	add(counts.warnings, count(counts.warnings, "warning"))
	add(counts.waived, count(counts.waived, "finding")+" waived")
	add(counts.known, count(counts.known, "known finding"))
	add(counts.mended, fmt.Sprintf("%d mended", counts.mended))
	text := fmt.Sprintf("%s (%s in %s", strings.Join(parts, ", "), count(counts.runs, "run"), duration(r.Seconds))
	if r.Shard != nil {
		text += fmt.Sprintf(", shard %d/%d", r.Shard.Index, r.Shard.Count)
	}
	if r.Interrupted {
		text += ", interrupted"
	}
	return text + ")" + spaced(unstyled, r.extent()).text
}

func (p *page) table(report *Report) {
	cell := func(column int, s span) span {
		s.text = fmt.Sprintf("%-*s", max(len(report.Backends[column]), len("ERROR"))+2, s.text)
		return s
	}
	var header []span
	for column, backend := range report.Backends {
		header = append(header, cell(column, span{bold, backend}))
	}
	p.line(0)
	p.line(0, append(header, span{bold, "scenario"})...)
	for _, results := range byScenario(report.Results) {
		var row []span
		for column, backend := range report.Backends {
			label := span{faint, "-"}
			for _, result := range results {
				if result.Backend == backend {
					label = labelOf(result)
				}
			}
			row = append(row, cell(column, label))
		}
		p.line(0, append(row, span{text: results[0].Scenario})...)
	}
}

func (p *page) disagreement(disagreement Disagreement, backends []string) {
	p.line(0)
	if disagreement.Verdicts != nil {
		var verdicts []string
		for _, backend := range backends {
			if reached, found := disagreement.Verdicts[backend]; found {
				verdicts = append(verdicts, fmt.Sprintf("%s on %s", reached, backend))
			}
		}
		p.line(0, span{boldRed, "verdicts differ: "}, span{text: disagreement.Scenario})
		p.line(2, span{text: strings.Join(verdicts, ", ")})
		return
	}
	p.line(0, span{yellow, "end states differ: "}, span{text: disagreement.Scenario})
	for _, field := range disagreement.Fields[:min(len(disagreement.Fields), maxDifferences)] {
		p.line(2, span{text: strings.TrimSpace(field.Object + " " + field.Path)})
		for _, backend := range backends {
			if value, found := field.Values[backend]; found {
				p.line(4, span{faint, fmt.Sprintf("%-9s", backend+":")}, span{text: shownValue(value)})
			}
		}
	}
	p.omitted(2, len(disagreement.Fields)-maxDifferences, "more field")
}
