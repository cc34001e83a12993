package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

// The values of verdict.Coverage.By that the text shows.
const (
	byAll  = "all"
	byTier = "tier"
)

// Partial reports whether an exploration was filtered, or left plans untried.
func (r Result) Partial() bool { return r.Filter != "" || len(r.Coverage) > 0 }

// Chosen counts the plans that were to be run or listed.
func (r Result) Chosen() int {
	if r.Exploration == nil {
		return len(r.Listed)
	}
	return r.Exploration.Plans
}

// extent says, for a verdict's line, how an exploration falls short of all its plans.
func extent(result Result) string {
	var parts []string
	if result.Filter != "" {
		parts = append(parts, "filtered by "+result.Filter)
	}
	if share := incomplete(result.Coverage); share != "" {
		parts = append(parts, share)
	}
	return strings.Join(parts, "; ")
}

// extent is that of all the explorations together.
func (r *Report) extent() string {
	sum := Result{Filter: r.Filter}
	if !slices.ContainsFunc(r.Results, func(result Result) bool { return len(result.Coverage) > 0 }) {
		return extent(sum)
	}
	for _, result := range r.Results {
		sum.Coverage = addCoverage(sum.Coverage, coverageOf(result))
	}
	// A complete exploration does not count its plans by tier.
	if slices.ContainsFunc(r.Results, func(result Result) bool { return result.Exploration != nil && result.Coverage == nil }) {
		sum.Coverage = sum.Coverage[:1]
	}
	return extent(sum)
}

// incomplete is empty if every plan was tried.
func incomplete(coverage []verdict.Coverage) string {
	if len(coverage) == 0 {
		return ""
	}
	all := coverage[0]
	if all.Tried >= all.Plans {
		return fmt.Sprintf("incomplete: %s tried, and the rest never made", count(all.Tried, "plan"))
	}
	percent := min(math.Round(100*float64(all.Tried)/float64(all.Plans)), 99)
	text, separator := fmt.Sprintf("incomplete: %d of %s, %.0f%%", all.Tried, count(all.Plans, "plan"), percent), "; "
	for _, part := range coverage {
		if part.By == byTier {
			text, separator = fmt.Sprintf("%s%s%s %d/%d", text, separator, part.Name, part.Tried, part.Plans), ", "
		}
	}
	return text
}

// coverageOf also has one for an exploration that tried every plan, and so knows only their number.
func coverageOf(result Result) []verdict.Coverage {
	if result.Coverage != nil || result.Exploration == nil || result.Exploration.Plans == 0 {
		return result.Coverage
	}
	plans := result.Exploration.Plans
	return []verdict.Coverage{{By: byAll, Tried: plans, Plans: plans}, {By: byTier, Name: "in complete shards", Tried: plans, Plans: plans}}
}

func addCoverage(a, b []verdict.Coverage) []verdict.Coverage {
	sum := slices.Clone(a)
	for _, part := range b {
		if at := slices.IndexFunc(sum, func(other verdict.Coverage) bool { return other.By == part.By && other.Name == part.Name }); at >= 0 {
			sum[at].Tried, sum[at].Plans = sum[at].Tried+part.Tried, sum[at].Plans+part.Plans
		} else {
			sum = append(sum, part)
		}
	}
	return sum
}
