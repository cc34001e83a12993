package equiv

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// pair is two states under comparison. It recognises the renamings that take both to see: a small
// number is a copy of a generation only if it follows that generation from one state to the other.
type pair struct {
	want, got State
	// restored says that got is want after a restore.
	restored bool
}

var (
	words   = regexp.MustCompile(timeSyntax + `|\(time\)|[\wµ]+(?:[.-][\wµ]+)*`)
	numbers = regexp.MustCompile(`\d+`)
	// These match the end of a field's path, or of the text before a value. Each only narrows a
	// renaming that the values must bear out.
	generationHint = regexp.MustCompile(`(?i)generation\w*\W*$`)
	versionHint    = regexp.MustCompile(`(?i)resource\W?version\W*$`)
	revisionHint   = regexp.MustCompile(`(?i)(version|revision|rv)\W*$`)
	durationHint   = regexp.MustCompile(`(?i)^status.*(message|duration|elapsed)`)
)

// sameCopy reports whether two values differ only in parts that each copy the same thing in their own state.
func (p pair) sameCopy(object kube.Key, d verdict.Difference) bool {
	if d.Want == "" || d.Got == "" {
		return false
	}
	if p.isCopy(object, d.Path, "", strings.Trim(d.Want, `"`), strings.Trim(d.Got, `"`)) {
		return true
	}
	return slices.ContainsFunc([]*regexp.Regexp{words, numbers}, func(part *regexp.Regexp) bool {
		between := part.Split(d.Want, -1)
		if !slices.Equal(between, part.Split(d.Got, -1)) {
			return false
		}
		got := part.FindAllString(d.Got, -1)
		for i, at := range part.FindAllStringIndex(d.Want, -1) {
			if want := d.Want[at[0]:at[1]]; i >= len(got) || want != got[i] && !p.isCopy(object, d.Path, d.Want[:at[0]], want, got[i]) {
				return false
			}
		}
		return true
	})
}

func (p pair) isCopy(object kube.Key, path, preceding, want, got string) bool {
	hints := func(hint *regexp.Regexp) bool { return hint.MatchString(path) || hint.MatchString(preceding) }
	generation := func(r model.Record) []string { return []string{strconv.FormatInt(r.Object.GetGeneration(), 10)} }
	follows := func(values func(model.Record) []string) bool {
		for key := range p.want.live {
			if p.want.has(key, want, values) && p.got.has(key, got, values) {
				return true
			}
		}
		return false
	}
	switch {
	case strings.HasSuffix(path, ".observedGeneration") && p.got.has(object, got, generation),
		(hints(generationHint) || p.restored && strings.Contains(path, "metadata.")) && follows(generation),
		hints(versionHint) && follows(func(r model.Record) []string { return r.Versions }),
		hints(revisionHint) && follows(func(r model.Record) []string { return []string{r.Object.GetResourceVersion()} }),
		follows(ownedValues):
		return true
	}
	// A time that lies as far ahead in both runs, such as an expiry, was computed from the clock.
	longest := max(p.want.elapsed, p.got.elapsed) + clockSlack
	wantTime, isTime := p.want.parseTime(want)
	if gotTime, alsoTime := p.got.parseTime(got); isTime && alsoTime {
		ahead := wantTime.Sub(p.want.began)
		return ahead > -time.Hour-clockSlack && (gotTime.Sub(p.got.began)-ahead).Abs() <= longest && (strings.Contains(want+got, ":") || timeHint.MatchString(path))
	}
	wantLength, wantErr := time.ParseDuration(want)
	gotLength, gotErr := time.ParseDuration(got)
	return wantErr == nil && gotErr == nil && durationHint.MatchString(path) && max(wantLength, gotLength) <= longest
}

// parseTime also reads a renamed time, as the start of the run.
func (s State) parseTime(text string) (time.Time, bool) {
	if text == runTime {
		return s.began, true
	}
	return parseTime(text)
}

// has reports whether a value is among those of the live objects under a key.
func (s State) has(key kube.Key, value string, values func(model.Record) []string) bool {
	return slices.ContainsFunc(s.live[key], func(r model.Record) bool { return slices.Contains(values(r), value) })
}

func ownedValues(r model.Record) (all []string) {
	for _, path := range ownedPaths(&r) {
		all = append(all, valuesAt(r.Object.Object, strings.Split(path, "."))...)
	}
	return slices.DeleteFunc(all, func(value string) bool { return value == "None" })
}

// dropSwappedSerials ignores objects of a kind that have only traded numbers in a text. A mock numbers
// its effects as they come, and a fault may let one object overtake another.
func dropSwappedSerials(all []Mismatch) []Mismatch {
	column := func(object kube.Key, d verdict.Difference) (at Field, renumbered bool) {
		return Field{kube.Key{Group: object.Group, Kind: object.Kind}, d.Path},
			strings.HasPrefix(d.Want, `"`) && numbers.ReplaceAllString(d.Want, "0") == numbers.ReplaceAllString(d.Got, "0")
	}
	objects, want, got := map[Field]int{}, map[Field][]string{}, map[Field][]string{}
	for _, m := range all {
		for _, d := range m.Fields {
			if at, renumbered := column(m.Key, d); renumbered {
				objects[at]++
				want[at], got[at] = append(want[at], numbers.FindAllString(d.Want, -1)...), append(got[at], numbers.FindAllString(d.Got, -1)...)
			}
		}
	}
	return dropFields(all, func(object kube.Key, d verdict.Difference) bool {
		at, renumbered := column(object, d)
		slices.Sort(want[at])
		slices.Sort(got[at])
		return renumbered && objects[at] > 1 && slices.Equal(want[at], got[at])
	})
}
