// Package baseline keeps a file of known findings, so that only new ones fail. It works on converted
// results, whose secrets are masked.
package baseline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Options say how the results came about.
type Options struct {
	// Update takes every finding for known, and lets the file be missing.
	Update bool
	// Strict says that warnings fail, and so need entries.
	Strict bool
	// Budgeted and Sharded describe the explorations.
	Budgeted, Sharded bool
}

// Baseline is a file of known findings, and what results have shown of them. It is safe for concurrent use.
type Baseline struct {
	path    string
	options Options
	entries []entry

	mu sync.Mutex
	// shown and absent have an entry, with one backend, for each thing that a result showed or could have.
	shown, absent []entry
}

// Open reads a baseline. A missing one is fs.ErrNotExist, unless it is to be updated.
func Open(path string, options Options) (b *Baseline, err error) {
	b = &Baseline{path: path, options: options}
	if _, err = os.Stat(path); err == nil {
		b.entries, err = read(path)
	} else if options.Update && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return b, err
}

// causeOf is the same whether or not reruns went on to show that the finding is a race.
func causeOf(finding report.Finding) string {
	return strings.TrimSuffix(finding.Cause, verdict.RaceSuffix)
}

func entryOf(result report.Result, finding report.Finding) entry {
	return entry{
		Scenario: result.Scenario, Controllers: result.Controllers, Check: string(finding.Check), Message: finding.Message, Cause: causeOf(finding),
		Warning: finding.Severity == verdict.SeverityWarning, Backends: []string{result.Backend},
	}
}

// Knows reports whether the file has the cause of one of a result's findings, and that of each of its Also.
func (b *Baseline) Knows(result report.Result, finding report.Finding) bool {
	return !slices.ContainsFunc(finding.WithAlso(), func(one report.Finding) bool {
		wanted := entryOf(result, one)
		return !slices.ContainsFunc(b.entries, func(e entry) bool { return e.same(wanted) && (wanted.Warning || !e.Warning) })
	})
}

func (b *Baseline) fails(finding report.Finding) bool {
	return b.options.Strict || finding.Severity == verdict.SeverityError
}

// Apply moves a result's known findings aside, judges it by the rest, and names the entries that are mended.
func (b *Baseline) Apply(result report.Result) report.Result {
	b.mu.Lock()
	defer b.mu.Unlock()
	all, unfinished := result.Findings, whyUnfinished(result)
	absent := b.absentFrom(result, unfinished == "")
	result.Findings = []report.Finding{}
	for _, finding := range all {
		if b.Knows(result, finding) || b.options.Update && b.fails(finding) && finding.Cause != "" {
			b.noteShown(result, finding)
			result.Known = append(result.Known, finding.Outline())
		} else {
			result.Findings = append(result.Findings, finding)
		}
	}
	if result.Exploration != nil && b.options.Sharded {
		result.Unseen = absent
	} else {
		result.Mended = absent
	}
	if result.Verdict != verdict.Fail || !slices.ContainsFunc(result.Known, b.fails) || slices.ContainsFunc(result.Findings, b.fails) {
		return result
	}
	result.Verdict, result.Checks = verdict.Pass, withProbesOwed(result.Checks)
	if unfinished != "" {
		result.Verdict, result.Reason = verdict.Error, "its findings are known, but the rest was not judged: "+unfinished
	}
	return result
}

func (b *Baseline) noteShown(result report.Result, finding report.Finding) {
	by := byExplore
	switch {
	case strings.HasSuffix(finding.Cause, verdict.RaceSuffix):
		by = byChance
	case finding.Replay == nil:
		by = byRun
	case b.options.Budgeted && finding.Replay.Unconfirmed: // There may have been no time for a rerun.
		by = byBudget
	case !finding.Replay.Steady():
		by = byChance
	case b.options.Budgeted && !result.Partial(): // Seeded plans follow all the others.
		by = byBudget
	}
	for _, one := range finding.WithAlso() {
		shown := entryOf(result, one)
		shown.FoundBy = by
		b.shown = append(b.shown, shown)
	}
}

// absentFrom lists the entries that a result could have shown and did not.
func (b *Baseline) absentFrom(result report.Result, finished bool) (absent []report.Absent) {
	if !finished || result.Verdict != verdict.Pass && result.Verdict != verdict.Fail {
		return nil
	}
	causes := map[string]bool{}
	for _, finding := range slices.Concat(result.Findings, result.Waived) {
		for _, one := range finding.WithAlso() {
			causes[causeOf(one)] = true
		}
	}
	for _, e := range b.entries {
		if !causes[e.Cause] && couldShow(result, e) {
			e.Backends = []string{result.Backend}
			b.absent = append(b.absent, e)
			absent = append(absent, report.Absent{Check: scenario.Check(e.Check), Message: e.Message, Cause: e.Cause})
		}
	}
	return absent
}

// Update writes the file, if anything has changed. It keeps every entry that no result could judge.
func (b *Baseline) Update() (added, dropped int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// Another suite may have written its own entries since.
	current, err := Open(b.path, b.options)
	if err != nil {
		return 0, 0, err
	}
	entries := slices.Clone(current.entries)
	for i, e := range entries {
		entries[i].Backends = slices.DeleteFunc(slices.Clone(e.Backends), func(backend string) bool {
			return slices.ContainsFunc(b.absent, func(absent entry) bool { return absent.same(e) && absent.Backends[0] == backend })
		})
	}
	for _, shown := range b.shown {
		at := slices.IndexFunc(entries, shown.same)
		if at < 0 {
			entries, added = append(entries, shown), added+1
			continue
		}
		e := &entries[at]
		e.Backends = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Backends, shown.Backends))))
		e.Warning, e.FoundBy = e.Warning && shown.Warning, e.FoundBy.or(shown.FoundBy)
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return len(e.Backends) == 0 })
	dropped = len(current.entries) + added - len(entries)
	if _, missing := os.Stat(b.path); missing == nil && reflect.DeepEqual(entries, current.entries) {
		return 0, 0, nil
	}
	if err := write(b.path, entries); err != nil {
		return 0, 0, fmt.Errorf("the baseline was not updated: %w", err)
	}
	return added, dropped, nil
}
