package step

import (
	"fmt"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

type counting struct {
	Count *yamlfile.Node `yaml:"count" shape:"count" doc:"Exactly how many there are. Without it, one or more."`
}

// count returns a count that is known now. One that waits for a variable goes to step.CountFrom.
func (f counting) count(step *scenario.Step, r *scenario.Reader) *int {
	if f.Count == nil {
		return nil
	}
	if _, only := vars.Only(f.Count.Text); only {
		step.CountFrom = f.Count.Text
		return nil
	}
	count := new(int)
	yamlfile.Decode(f.Count, "count", count, r.Mistakes)
	return count
}

func isZero(count *int) bool { return count != nil && *count == 0 }

// miscount compares a number with a count, where nil stands for one or more.
func miscount(found int, count *int, what string) *run.Failure {
	switch {
	case count == nil && found == 0:
		return run.Failf(nil, "found no %s", what)
	case count != nil && found != *count:
		wrong := run.Failf(nil, "the number of %s is %d, not %d", what, found, *count)
		wrong.Diff = []verdict.Difference{{Path: "count", Want: fmt.Sprint(*count), Got: fmt.Sprint(found)}}
		return wrong
	}
	return nil
}

// tally counts the things, such as calls, that match an expectation and cannot be taken back. It keeps the
// differences of the nearest miss.
type tally struct {
	found   int
	nearest []verdict.Difference
}

func (t *tally) add(differences []verdict.Difference) {
	if len(differences) == 0 {
		t.found++
	} else if t.nearest == nil || len(differences) <= len(t.nearest) {
		t.nearest = differences
	}
}

func (t *tally) against(count *int, what string) *run.Failure {
	wrong := miscount(t.found, count, what)
	if wrong == nil {
		return nil
	}
	if wrong.Final = count != nil && t.found > *count; !wrong.Final && t.nearest != nil {
		wrong.Message += "; the nearest miss differs"
		wrong.Diff = append(wrong.Diff, t.nearest...)
	}
	return wrong
}
