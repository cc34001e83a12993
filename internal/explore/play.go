package explore

import (
	"context"
	"reflect"
	"slices"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// play runs a plan, or the one that stands in for it, and returns the one that it ended with.
func (e *exploration) play(ctx context.Context, p plan) (plan, verdict.Result) {
	job := verdict.Job{Scenario: p.scenario(), Seed: e.options.Seed, SkipProbes: !p.probes}
	result := e.run(ctx, job)
	if undecided(result) && ctx.Err() == nil {
		result = e.run(ctx, job)
	}
	if p.instead != nil && slices.ContainsFunc(result.Findings, p.isAvoidableRefusal) {
		return e.play(ctx, p.replacedBy(*p.instead))
	}
	if p.ifWarned != nil && slices.ContainsFunc(result.Findings, func(f verdict.Finding) bool { return slices.Contains(p.checks, f.Check) && !f.IsError() }) {
		if next, further := e.play(ctx, p.replacedBy(*p.ifWarned)); further.Verdict == verdict.Fail && !next.misfired(further) {
			found := e.newFindings(next, further.Findings)
			if slices.ContainsFunc(found, func(f verdict.Finding) bool { return f.Check == scenario.CheckIdempotent && f.IsError() }) {
				return next, further
			}
			e.keepBesides(next, found, further.History)
		}
	}
	return p, result
}

// keepBesides records what a further run met that does not explain its plan's warning, such as a race.
func (e *exploration) keepBesides(p plan, found []verdict.Finding, h *history.History) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, finding := range found {
		e.recordFailure(occurrence{p, finding, h})
	}
}

func (p plan) isAvoidableRefusal(finding verdict.Finding) bool {
	at, others := finding.Step-p.keep, p.instead.ending
	return finding.Check == scenario.CheckExpect && finding.IsError() && at >= 0 && at < len(p.ending) &&
		(at >= len(others) || !reflect.DeepEqual(p.ending[at], others[at]))
}

func (p plan) replacedBy(other plan) plan {
	other.name, other.tier, other.order = p.name, p.tier, p.order
	return other
}

// badGuess returns the sign that a tentative plan asked for what the scenario is not set up for: a call that no
// mock answers, or one field of two controllers.
func badGuess(result verdict.Result) string {
	for _, finding := range result.Findings {
		fights := func(other verdict.Finding) bool {
			return other.Check == scenario.CheckSettles && other.IsError() && other.Controller != finding.Controller
		}
		if check.IsUnanswered(finding) || finding.Check == scenario.CheckSettles && finding.IsError() && slices.ContainsFunc(result.Findings, fights) {
			return finding.Message
		}
	}
	return ""
}

// noteBadGuess says why a tentative plan was not judged. The caller holds the mutex.
func (e *exploration) noteBadGuess(p plan, result verdict.Result) {
	if sign := badGuess(result); sign != "" {
		note := "it was not judged, since " + sign
		e.notes[note] = append(e.notes[note], p.name)
	}
}
