package baseline

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

const kind = "Baseline"

type document struct {
	APIVersion string  `yaml:"apiVersion,required"`
	Kind       string  `yaml:"kind,required"`
	Findings   []entry `yaml:"findings"`
}

// entry is one known cause in one scenario.
type entry struct {
	Scenario    string   `yaml:"scenario,required"`
	Controllers []string `yaml:"controllers,required"`
	Check       string   `yaml:"check,required"`
	Message     string   `yaml:"message"`
	Cause       string   `yaml:"cause,required"`
	// Warning keeps the entry from covering an error.
	Warning bool `yaml:"warning"`
	// Backends and FoundBy say which results could show it.
	Backends []string `yaml:"backends,required"`
	FoundBy  finder   `yaml:"foundBy,required"`
	// Because is the user's, and outlasts updates.
	Because string `yaml:"because"`
}

// finder says what it took to show a finding.
type finder string

const (
	byRun finder = "run"
	// byBudget may have been a seeded plan, which another exploration need not reach.
	byBudget  finder = "budget"
	byExplore finder = "explore"
	// byChance is a race or a flaky finding, whose absence proves nothing.
	byChance finder = "chance"
)

// Enum lists the finders. Of two that showed one finding, the later in the list is kept.
func (finder) Enum() []string {
	return []string{string(byRun), string(byBudget), string(byExplore), string(byChance)}
}

func (f finder) or(other finder) finder {
	if slices.Index(f.Enum(), string(other)) > slices.Index(f.Enum(), string(f)) {
		return other
	}
	return f
}

func compare(a, b entry) int {
	return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), slices.Compare(a.Controllers, b.Controllers), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Cause, b.Cause))
}

func (e entry) same(other entry) bool { return compare(e, other) == 0 }

// Entries gives the order of the fields in the file.
func (e entry) Entries() []yamlfile.Entry {
	return slices.DeleteFunc([]yamlfile.Entry{
		{Key: "scenario", Value: e.Scenario}, {Key: "controllers", Value: e.Controllers}, {Key: "check", Value: e.Check},
		{Key: "message", Value: e.Message}, {Key: "cause", Value: e.Cause}, {Key: "warning", Value: e.Warning},
		{Key: "backends", Value: e.Backends}, {Key: "foundBy", Value: string(e.FoundBy)}, {Key: "because", Value: e.Because},
	}, func(field yamlfile.Entry) bool {
		return field.Value == false || field.Key == "because" && e.Because == ""
	})
}

// Entries gives the order of the fields in the file.
func (d document) Entries() []yamlfile.Entry {
	return []yamlfile.Entry{{Key: "apiVersion", Value: d.APIVersion}, {Key: "kind", Value: d.Kind}, {Key: "findings", Value: d.Findings}}
}

// read refuses a file that holds anything but one baseline, so an update never replaces another input.
func read(path string) ([]entry, error) {
	content, err := yamlfile.ReadFile(nil, path, yamlfile.Handwritten)
	if err != nil {
		return nil, err
	}
	documents, err := yamlfile.Parse(path, content, yamlfile.Handwritten)
	if err != nil {
		return nil, err
	}
	var mistakes yamlfile.Mistakes
	var file document
	switch {
	case len(documents) == 0 || documents[0].TextOf("kind") != kind || documents[0].TextOf("apiVersion") != scenario.APIVersion:
		mistakes.Add(yamlfile.Position{File: path}, "no baseline here: one begins with %q and %q", "apiVersion: "+scenario.APIVersion, "kind: "+kind)
	case len(documents) > 1:
		mistakes.Add(documents[1].At, "a baseline file holds one %s, and nothing else", kind)
	default:
		yamlfile.Decode(documents[0], "baseline", &file, &mistakes)
	}
	return file.Findings, mistakes.Err()
}

func write(path string, entries []entry) error {
	text, err := yamlfile.Marshal(document{scenario.APIVersion, kind, slices.SortedStableFunc(slices.Values(entries), compare)})
	if err != nil {
		return err
	}
	return report.Save(path, func(w io.Writer, _ *report.Report) error {
		_, err := fmt.Fprintf(w, "# Known findings, written by Rehearse. An update keeps each entry's `because`, but no comments.\n%s", text)
		return err
	}, nil)
}

// Digest is equal for baselines with the same entries.
func (b *Baseline) Digest() string {
	sum := sha256.Sum256(fmt.Append(nil, slices.SortedStableFunc(slices.Values(b.entries), compare)))
	return fmt.Sprintf("%x", sum[:8])
}
