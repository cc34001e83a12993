package check

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// mismatch is one group of objects that is not as it should be: in number, or else in its fields.
type mismatch struct {
	key       kube.Key
	group     *group
	want, got int
	fields    []verdict.Difference
	// source is the field that the one in fields should repeat, if that is what is wrong.
	source *field
}

// compare lists how got differs from want, beyond the noise.
func (n *noise) compare(want, got snapshot) []mismatch {
	want, got = n.fold(want), n.fold(got)
	both := maps.Clone(want)
	maps.Copy(both, got)
	var all []mismatch
	for _, key := range both.keys() {
		m := mismatch{key: key, group: both[key]}
		wanted, seen := want[key], got[key]
		if wanted != nil {
			m.want = wanted.count
		}
		if seen != nil {
			m.got = seen.count
		}
		switch {
		case m.want != m.got:
			if !m.group.ambient && !n.uncounted[key] {
				all = append(all, m)
			}
		case !wanted.incidental || !seen.incidental:
			if m.fields = n.compareFields(key, wanted.fields, seen.fields); len(m.fields) > 0 {
				all = append(all, m)
			}
		}
	}
	return all
}

func (n *noise) compareFields(object kube.Key, want, got map[string]string) []verdict.Difference {
	if maps.Equal(want, got) {
		return nil
	}
	both := maps.Clone(want)
	maps.Copy(both, got)
	var found []verdict.Difference
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if want[path] != got[path] && !n.excuses(object, path, want[path], got[path]) {
			found = append(found, verdict.Difference{Path: path, Want: want[path], Got: got[path]})
		}
	}
	return found
}

// dropFields removes the differences that excused picks, and the mismatches left with none.
func dropFields(all []mismatch, excused func(kube.Key, verdict.Difference) bool) []mismatch {
	for i := range all {
		m := &all[i]
		m.fields = slices.DeleteFunc(m.fields, func(d verdict.Difference) bool { return excused(m.key, d) })
	}
	return slices.DeleteFunc(all, func(m mismatch) bool { return m.want == m.got && len(m.fields) == 0 })
}

var numbers = regexp.MustCompile(`\d+`)

// dropSwaps excuses objects of a kind that have only traded numbers in a text. A mock numbers its
// effects as they come, and a fault may let one object overtake another.
func dropSwaps(all []mismatch) []mismatch {
	type column struct {
		kind schema.GroupKind
		path string
	}
	balance := map[column]map[string]int{}
	renumbered := func(d verdict.Difference) bool {
		return d.Want != "" && d.Want[0] == '"' && numbers.ReplaceAllString(d.Want, "0") == numbers.ReplaceAllString(d.Got, "0")
	}
	objects := map[column]int{}
	for _, m := range all {
		for _, d := range m.fields {
			if !renumbered(d) {
				continue
			}
			at := column{m.key.GroupKind(), d.Path}
			if objects[at]++; balance[at] == nil {
				balance[at] = map[string]int{}
			}
			for _, number := range numbers.FindAllString(d.Want, -1) {
				balance[at][number]++
			}
			for _, number := range numbers.FindAllString(d.Got, -1) {
				balance[at][number]--
			}
		}
	}
	return dropFields(all, func(object kube.Key, d verdict.Difference) bool {
		at := column{object.GroupKind(), d.Path}
		for _, surplus := range balance[at] {
			if surplus != 0 {
				return false
			}
		}
		return objects[at] > 1 && renumbered(d)
	})
}

// finding words a mismatch. The occasion is such as "after the fault healed", and the yardstick
// such as "without the fault".
func (m mismatch) finding(occasion, yardstick string) verdict.Finding {
	finding := verdict.Finding{Check: scenario.CheckRecovers, Controller: m.group.controller, Object: &m.group.sample}
	switch {
	case m.source != nil:
		finding.Cause, finding.Diff = "disagrees", m.fields
		finding.Message = fmt.Sprintf("%s, %s of %s does not agree with %s of %s, as it did %s",
			occasion, m.fields[0].Path, m.key, m.source.path, m.source.object, yardstick)
	case m.want == m.got:
		place := diff.Ancestors(m.fields[0].Path)
		finding.Cause, finding.Diff = "differs in "+place[min(1, len(place)-1)], diff.Hide(m.key, m.fields)
		finding.Message = fmt.Sprintf("%s, %s is not as it was %s: %s", occasion, m.key, yardstick, fieldList(m.fields))
	case m.got == 0:
		finding.Cause = "too few"
		finding.Message = fmt.Sprintf("%s, %s is missing; it was there %s", occasion, m.key, yardstick)
	case m.want == 0:
		finding.Cause = "too many"
		finding.Message = fmt.Sprintf("%s, %s exists; it did not %s", occasion, m.key, yardstick)
	default:
		if finding.Cause = "too few"; m.got > m.want {
			finding.Cause = "too many"
		}
		finding.Diff = []verdict.Difference{{Path: countPath, Want: strconv.Itoa(m.want), Got: strconv.Itoa(m.got)}}
		finding.Message = fmt.Sprintf("%s, there are %d of %s, against %d %s", occasion, m.got, m.key, m.want, yardstick)
	}
	return finding
}
