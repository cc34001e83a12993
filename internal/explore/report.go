package explore

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// report turns the failures into findings with replays, the most harmful first.
func (e *exploration) report(ctx context.Context) {
	groups := e.groupFailures()
	findings := make([][]verdict.Finding, len(groups))
	var workers errgroup.Group
	workers.SetLimit(e.options.Parallel)
	for i, group := range groups {
		workers.Go(func() error {
			findings[i] = e.confirm(ctx, group)
			return nil
		})
	}
	_ = workers.Wait() // No worker returns an error.
	var unsaved error
	for _, finding := range e.rerunIfRacy(ctx, slices.Concat(findings...)) {
		// One race may be behind several failures.
		if at := slices.IndexFunc(e.result.Findings, sameCause(finding)); at < 0 {
			e.result.Findings = append(e.result.Findings, finding)
		} else if finding.IsError() && !e.result.Findings[at].IsError() {
			e.result.Findings[at] = finding
		} else {
			continue
		}
		finding.Replay.Scenario.Description = describe(finding.Replay)
		unsaved = cmp.Or(unsaved, e.save(finding))
		if finding.IsError() {
			e.result.Verdict = verdict.Fail
		}
	}
	if unsaved != nil {
		e.giveNoVerdict("a replay could not be saved: " + unsaved.Error())
	}
	slices.SortStableFunc(e.result.Waived, func(a, b verdict.Finding) int { return cmp.Compare(a.Cause, b.Cause) })
}

// withReplay returns a reproduction's finding, told as a story and with its scenario ready to be saved.
func (e *exploration) withReplay(shown reproduction, replay verdict.Replay) verdict.Finding {
	finding, saved := shown.finding, *shown.scenario
	if replay.Race {
		finding.Cause += verdict.RaceSuffix
	}
	added := scenario.Each(saved.Steps, func(step scenario.Step) scenario.Step {
		if step.At != saved.At {
			step.Name = "" // The scenario's own names need not say what a step does.
		}
		return step
	})
	replay.Story, replay.Scenario, replay.History = summarize(shown.history, finding, added...), &saved, shown.history
	// The history does not tell an object that a plan put there from the scenario's own.
	for _, given := range saved.Given {
		if !slices.ContainsFunc(e.original.Given, func(own scenario.Manifest) bool { return own.Object == given.Object }) {
			replay.Story = slices.Insert(replay.Story, 0, "a foreign "+kube.KeyOf(given.Object).String()+" exists")
		}
	}
	if len(e.original.FailingPods) == 0 && len(saved.FailingPods) > 0 && saved.FailingPods[0].Image == "*" {
		replay.Story = slices.Insert(replay.Story, 0, "no image can be pulled")
	}
	saved.Name = fmt.Sprintf("%s (%s %08x)", e.original.Name, finding.Check, e.fingerprint(finding))
	finding.Replay = &replay
	return finding
}

// describe is the description of a saved replay, which says so if it may not fail.
func describe(replay *verdict.Replay) string {
	story := strings.Join(replay.Story, "; ")
	switch {
	case replay.Race:
		return fmt.Sprintf("a race that needs no fault, shown in %d of %d runs: %s", replay.Shown, replay.Reruns, story)
	case replay.Unconfirmed:
		return "unconfirmed, and perhaps a race: " + story
	case replay.Shown < replay.Reruns:
		return fmt.Sprintf("a race, shown in %d of %d reruns: %s", replay.Shown, replay.Reruns, story)
	}
	return story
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
