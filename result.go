package rehearse

import (
	"slices"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Verdict is the outcome of a scenario.
type Verdict string

// The verdicts. Error means that none was reached, as when a backend did not start.
const (
	Pass  Verdict = "pass"
	Fail  Verdict = "fail"
	Error Verdict = "error"
	Skip  Verdict = "skip"
)

// Result is the outcome of one scenario on all of a suite's backends.
type Result struct {
	// Verdict is the worst of theirs. It is Skip only if every backend skipped.
	Verdict  Verdict
	Findings []Finding
	// Known holds the findings that the suite's Baseline lists. They are not in Findings.
	Known []Finding
	// Checks says how each check ended on each backend.
	Checks []CheckOutcome
	// Unplayed counts the steps that were never begun, on the backend that played the fewest.
	Unplayed int
	// Differences are the fields of the end state on which backends with one verdict disagree. They
	// do not change the verdict.
	Differences []Difference
	// Report is the text that the command would print.
	Report string
}

// Finding is one broken promise.
type Finding struct {
	Backend string
	// Check is the name of the check, such as idempotent, or expect for a step of the scenario.
	Check   string
	Message string
	// Warning says that it does not fail the scenario.
	Warning bool
}

// Difference is a part of the end state that differs between backends. With no Path, it is a whole object.
type Difference struct {
	Object, Path string
	// Values holds each backend's value as JSON, or "" where it is absent.
	Values map[string]string
}

// CheckOutcome is how one check ended.
type CheckOutcome struct {
	Backend string
	Check   string
	// Status is "held", "broken", "waived" or "not judged".
	Status string
	// Reason says why it was not judged.
	Reason string
}

// Judge fails or skips a test as the verdict says, with the report.
func (r Result) Judge(t testing.TB) {
	t.Helper()
	switch r.Verdict {
	case Pass:
		t.Log(r.Report)
	case Skip:
		t.Skip(r.Report)
	default:
		t.Fatal("\n" + r.Report)
	}
}

var worstLast = []Verdict{Skip, Pass, Fail, Error}

// resultOf joins one scenario's results on each backend.
func resultOf(results []report.Result) (joined Result) {
	text := report.Text{Backends: len(results) > 1}
	compared := &report.Report{Disagreements: report.Compare(results)}
	for _, result := range results {
		joined.add(result)
		joined.Report += text.Result(result)
		compared.Backends = append(compared.Backends, result.Backend)
	}
	for _, disagreement := range compared.Disagreements {
		for _, field := range disagreement.Fields {
			joined.Differences = append(joined.Differences, Difference(field))
		}
	}
	joined.Report = strings.TrimSpace(joined.Report + text.Disagreements(compared))
	return joined
}

// add folds in one backend's result.
func (r *Result) add(from report.Result) {
	if next := Verdict(from.Verdict); slices.Index(worstLast, next) > slices.Index(worstLast, r.Verdict) {
		r.Verdict = next
	}
	r.Findings = append(r.Findings, findingsOf(from.Backend, from.Findings)...)
	r.Known = append(r.Known, findingsOf(from.Backend, from.Known)...)
	for _, outcome := range from.Checks {
		r.Checks = append(r.Checks, CheckOutcome{Backend: from.Backend, Check: string(outcome.Check), Status: string(outcome.Status), Reason: outcome.Reason})
	}
	r.Unplayed = max(r.Unplayed, from.Unplayed)
}

func findingsOf(backend string, from []report.Finding) (all []Finding) {
	for _, group := range from {
		for _, finding := range group.WithAlso() {
			all = append(all, Finding{
				Backend: backend, Check: string(finding.Check), Message: finding.Message, Warning: finding.Severity == verdict.SeverityWarning,
			})
		}
	}
	return all
}
