package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Plans holds the flags that choose among an exploration's plans. At most one of Only and ID is set.
type Plans struct {
	Only []string
	ID   string
	// List lists the plans in place of running them.
	List bool
}

// filter is the flag as it was given, or "".
func (p Plans) filter() string {
	switch {
	case p.ID != "":
		return report.Shell("--plan", p.ID)
	case p.Only != nil:
		return report.Shell("--only", strings.Join(p.Only, ","))
	}
	return ""
}

// unplanned reports whether the budget ended before a scenario's plans were made.
func unplanned(result report.Result) bool {
	return len(result.Coverage) > 0 && result.Coverage[0].Plans == 0
}

// label keeps an exploration that was told to run none of its plans from being reported as a pass.
func (p Plans) label(result report.Result, sharded bool) report.Result {
	plans := result.Chosen()
	if p.List {
		result.Coverage = nil
	}
	switch {
	case result.Verdict != verdict.Pass:
	case p.List:
		result.Verdict, result.Reason = verdict.Skip, fmt.Sprintf("%d listed, and none run", plans)
	case p.filter() != "" && plans == 0 && !sharded && !unplanned(result):
		result.Verdict, result.Reason = verdict.Skip, "no plan matches "+p.filter()
	}
	return result
}

// badFilter names what matched no plan of any scenario. The caller holds the mutex.
func (d *Driver) badFilter() string {
	asked := d.config.Plans
	var words []string
	plans, advice := 0, "; --list shows the plans"
	for _, one := range d.results.judged {
		// Its plans are not known, and the command does not pass.
		if reached := one.reported.Verdict; one.usage.Words == nil && (reached == verdict.Fail || reached == verdict.Error) {
			return ""
		}
		if unplanned(one.reported) {
			advice = ", among those that the budget had time to make"
		}
		words, plans = append(words, one.usage.Words...), plans+one.reported.Chosen()
	}
	wanted, what := asked.Only, "word"
	if asked.ID != "" {
		wanted, what = []string{asked.ID}, "ID"
	}
	for _, word := range wanted {
		if !slices.ContainsFunc(words, func(other string) bool { return strings.EqualFold(word, other) }) {
			return fmt.Sprintf("no plan has the %s %q%s", what, word, cmp.Or(suggest.Hint(word, words), advice))
		}
	}
	// Each word may be some plan's, and yet no plan have them together.
	if wanted != nil && plans == 0 && d.config.Shard == nil {
		return "no plan matches " + asked.filter() + advice
	}
	return ""
}
