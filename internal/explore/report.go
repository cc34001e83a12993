package explore

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// report turns each failure into a finding with a replay, in the order of the plans.
func (e *exploration) report(ctx context.Context) {
	failures := slices.SortedFunc(maps.Values(e.failures), func(a, b *failure) int {
		first, other := a.occurrences[0], b.occurrences[0]
		return cmp.Or(cmp.Compare(first.order, other.order), cmp.Compare(first.finding.Cause, other.finding.Cause))
	})
	if first := slices.IndexFunc(failures, (*failure).isError); first >= 0 && e.options.FailFast {
		failures = failures[:first+1]
	}
	findings := make([]verdict.Finding, len(failures))
	var workers errgroup.Group
	workers.SetLimit(e.options.Parallel)
	for i, s := range failures {
		workers.Go(func() error {
			findings[i] = e.replay(ctx, s)
			return e.save(findings[i])
		})
	}
	err := workers.Wait()
	e.result.Findings = append(e.result.Findings, findings...)
	if slices.ContainsFunc(failures, (*failure).isError) {
		e.result.Verdict = verdict.Fail
	}
	if err != nil {
		e.giveNoVerdict("a replay could not be saved: " + err.Error())
	}
	slices.SortStableFunc(e.result.Waived, func(a, b verdict.Finding) int { return cmp.Compare(a.Cause, b.Cause) })
}

func (s *failure) isError() bool { return isError(s.occurrences[0].finding) }

// replay reruns a failure to see that it is not flaky, and shrinks the plan that confirmed it.
func (e *exploration) replay(ctx context.Context, s *failure) verdict.Finding {
	first := s.occurrences[0]
	best, confirmed := reproduction{e.pinned(first.plan), first.finding, first.history}, false
	for attempt := 0; attempt < keptOccurrences && !confirmed && ctx.Err() == nil; attempt++ {
		w := s.occurrences[attempt%len(s.occurrences)]
		var again reproduction
		if again, confirmed = e.reproduce(ctx, e.pinned(w.plan), w.finding); confirmed {
			best = e.shrink(ctx, again)
		}
	}
	finding, saved := best.finding, *best.scenario
	story := summarize(best.history, finding)
	saved.Name = fmt.Sprintf("%s (%s %08x)", e.original.Name, finding.Check, e.fingerprint(finding))
	saved.Description = strings.Join(story, "; ")
	finding.Replay = &verdict.Replay{Story: story, Scenario: &saved, Unconfirmed: !confirmed, Plans: s.plans, History: best.history}
	return finding
}

// pinned returns a plan's scenario with the seed that it ran under.
func (e *exploration) pinned(p plan) *scenario.Scenario {
	s := p.scenario()
	s.Seed = cmp.Or(s.Seed, &e.options.Seed)
	return s
}

// fingerprint keeps the replays of different causes, scenarios and backends apart, and lets a later
// exploration replace its own.
func (e *exploration) fingerprint(finding verdict.Finding) uint32 {
	return crc32.ChecksumIEEE(fmt.Appendln(nil, filepath.Base(e.original.At.File), e.original.Name, e.original.Controllers, e.result.Backend, finding.Cause))
}

var notInFileName = regexp.MustCompile(`[^a-z0-9]+`)

func (e *exploration) save(finding verdict.Finding) error {
	const longestStem = 60
	if e.options.Out == "" {
		return nil
	}
	text, err := scenario.Marshal(finding.Replay.Scenario)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(e.options.Out, 0o755); err != nil {
		return err
	}
	stem := notInFileName.ReplaceAllString(strings.ToLower(e.original.Name), "-")
	name := fmt.Sprintf("%s-%s-%08x.yaml", strings.Trim(stem[:min(len(stem), longestStem)], "-"), finding.Check, e.fingerprint(finding))
	path := filepath.Join(e.options.Out, strings.TrimPrefix(name, "-"))
	if err := os.WriteFile(path, text, 0o644); err != nil {
		return err
	}
	finding.Replay.File = path
	return nil
}
