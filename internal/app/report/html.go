package report

import (
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/page.js
	pageJS string
)

// htmlPage is what the template shows. Findings are markup, so that they can be read where scripts
// are forbidden. Timelines are data, which the script draws as they come into view.
type htmlPage struct {
	*Report
	Totals    string
	Passed    bool
	Idle      string
	Rules     []ruleGroup
	Waivers   []string
	Problems  []htmlProblem
	Warnings  []htmlProblem
	Runs      []htmlRun
	Timelines []htmlTimeline
	Policy    string
	Style     template.CSS
	Script    template.JS
}

// htmlProblem is a finding, or with none a result that has no verdict.
type htmlProblem struct {
	Result   Result
	Finding  *Finding
	Timeline *timelineLink
	// Open shows the timeline at once.
	Open bool
}

type htmlRun struct {
	Result
	Timeline *timelineLink
}

type timelineLink struct {
	Index int
	// Focus is the event to scroll to, or -1.
	Focus int
}

type htmlTimeline struct {
	Events []Event `json:"events"`
	// Offending lists the events that findings point at.
	Offending []int `json:"offending"`
}

// HTML writes one page that needs no other file and no network.
func HTML(w io.Writer, report *Report) error {
	page := &htmlPage{
		Report: report, Totals: report.totals(), Passed: report.Outcome() == Passed, Timelines: []htmlTimeline{},
		Idle: report.idleLine(), Rules: report.ruleGroups(), Waivers: report.unusedWaiverLines(),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:", digest(pageCSS), digest(pageJS)),
		Style:  template.CSS(pageCSS), Script: template.JS(pageJS),
	}
	for _, result := range report.Results {
		page.add(result)
	}
	if len(page.Problems) > 0 {
		page.Problems[0].Open = true
	}
	parsed, err := template.New("page").Funcs(template.FuncMap{
		"effort":    effort,
		"extent":    extent,
		"baseline":  baselineLines,
		"plans":     planLines,
		"specs":     specLines,
		"also":      func(finding *Finding) []string { return alsoLines(*finding) },
		"certainty": certainty,
		"value":     shownValue,
		"unjudged":  unjudgedLines,
		"waived":    waivedLine,
		"waiver":    func(waiver *scenario.Waiver) string { return waiverYAML(*waiver) },
		"promise":   promiseOf,
		"sides":     func(check scenario.Check) []string { want, got := diffLabels(check); return []string{want, got} },
		"lines":     func(lines []string) string { return Plain(strings.Join(lines, "\n")) },
		"source":    func(finding *Finding) []string { return finding.numberedSource() },
		"plain":     Plain,
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	return parsed.Execute(w, page)
}

func (p *htmlPage) add(result Result) {
	run := p.addTimeline(result.Timeline)
	p.Runs = append(p.Runs, htmlRun{Result: result, Timeline: p.link(run, nil)})
	if result.Verdict == verdict.Error {
		p.Problems = append(p.Problems, htmlProblem{Result: result, Timeline: p.link(run, nil)})
	}
	for _, finding := range result.Findings {
		timeline := run
		if finding.Replay != nil {
			timeline = p.addTimeline(finding.Replay.Timeline)
		}
		problem := htmlProblem{Result: result, Finding: &finding, Timeline: p.link(timeline, finding.Event)}
		if failsOn(result, finding) {
			p.Problems = append(p.Problems, problem)
		} else {
			p.Warnings = append(p.Warnings, problem)
		}
	}
}

// addTimeline returns the timeline's index, or -1 if it is empty.
func (p *htmlPage) addTimeline(events []Event) int {
	if len(events) == 0 {
		return -1
	}
	p.Timelines = append(p.Timelines, htmlTimeline{Events: events, Offending: []int{}})
	return len(p.Timelines) - 1
}

// link points at a timeline, and marks the offending event in it.
func (p *htmlPage) link(timeline int, offending *int) *timelineLink {
	switch {
	case timeline < 0:
		return nil
	case offending == nil:
		return &timelineLink{Index: timeline, Focus: -1}
	}
	if marked := &p.Timelines[timeline].Offending; !slices.Contains(*marked, *offending) {
		*marked = append(*marked, *offending)
	}
	return &timelineLink{Index: timeline, Focus: *offending}
}

// digest lets a content security policy allow one inline script or style sheet, and no other.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
