package equiv

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

var (
	timeHint  = regexp.MustCompile(`(time|(Time|Timestamp|Date|At|Expir[a-z]*|Since|Until|[\W_](?i:time|timestamp|date|at|expir[a-z]*|since|until))([A-Z_-]\w*)?)\W*$`)
	durations = regexp.MustCompile(`\b(\d+(\.\d+)?(h|m|s|ms|µs|ns))+\b`)
	counters  = regexp.MustCompile(`(?i)(generation|resource ?version)\W{1,3}\d+`)
	// errorCondition matches the types of condition that usually mean the same when False as when absent.
	errorCondition = regexp.MustCompile(`^.*conditions\[type=(Degraded|Error|Failed|Failing|Reconciling|Stalled)\]`)
	anyCondition   = regexp.MustCompile(`^.*conditions\[type=[^]]*\]`)
)

func maskIDsAndTimes(text string) string {
	return timestamps.ReplaceAllString(uuids.ReplaceAllString(text, "(uuid)"), runTime)
}

// mask replaces the parts of a value that look as if they depend on when and how often it was written.
// A value that is only a counter is masked like one that is only a time.
func mask(path, value string) string {
	text := strings.Trim(value, `"`)
	_, isTime := parseTime(text)
	if _, err := strconv.ParseUint(text, 10, 64); err == nil && (generationHint.MatchString(path) || versionHint.MatchString(path) || isTime && timeHint.MatchString(path)) {
		return `"` + runTime + `"`
	}
	if durationHint.MatchString(path) {
		value = durations.ReplaceAllString(counters.ReplaceAllString(value, "$1 (counter)"), "(duration)")
	}
	return maskIDsAndTimes(value)
}

// guess says what a difference looks like if it looks harmless, or else returns "". Want and got hold
// the other fields of the object.
func guess(d verdict.Difference, want, got map[string]string) string {
	if condition := errorCondition.FindString(d.Path); condition != "" &&
		cmp.Or(want[condition+".status"], `"False"`) == `"False"` && cmp.Or(got[condition+".status"], `"False"`) == `"False"` {
		return "the condition of an error that has passed"
	}
	wanted, seen := mask(d.Path, d.Want), mask(d.Path, d.Got)
	switch {
	case strings.HasSuffix(d.Path, orderSuffix):
		return "the same items in another order"
	case d.Path == "metadata.deletionTimestamp", d.Got == "" && strings.HasPrefix(d.Path, "spec.template.metadata.annotations"):
		return "" // Here it matters that the field is set: it deletes the object, or restarts its pods.
	case wanted == seen, strings.Trim(strings.ReplaceAll(wanted+seen, `"`+runTime+`"`, ""), "[,]") == "":
		return "a time, a counter or a random ID"
	}
	return ""
}

// applyGuesses leaves each mismatch with only its certain differences, or marks it if it has none.
func (p pair) applyGuesses(all []Mismatch) []Mismatch {
	for i := range all {
		if m := &all[i]; len(m.Fields) > 0 {
			looksLike := func(d verdict.Difference) string {
				want, got := p.want.groups[m.Key].fields, p.got.groups[m.Key].fields
				// A restore takes away every status, and a condition that has ended gives no cause to write it again.
				if condition := anyCondition.FindString(d.Path); p.restored && want[condition+".status"] == `"False"` && got[condition+".status"] == "" {
					return "a condition that had ended before the restore"
				}
				return guess(d, want, got)
			}
			if certain := slices.DeleteFunc(slices.Clone(m.Fields), func(d verdict.Difference) bool { return looksLike(d) != "" }); len(certain) > 0 {
				m.Fields = certain
			} else {
				m.Guess = looksLike(m.Fields[0])
			}
		}
	}
	return all
}
