package equiv

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Changes lists how an object has changed, for an `unchanged` expectation in a run that had a fault or,
// if restored is set, whose last act was a restore. Guessed differences deserve only a warning.
func Changes(h *history.History, before, after *kube.Object, restored bool) (certain, guessed []verdict.Difference) {
	all := slices.DeleteFunc(diff.Objects(before, after), func(d verdict.Difference) bool { return strings.Contains(d.Path, scenario.RivalLabel) })
	if !restored {
		return all, nil
	}
	cluster := model.New(h).Advance(len(h.Entries))
	n, got := newRenamer(cluster), Snapshot(cluster)
	p := pair{want: State{live: map[kube.Key][]model.Record{}, began: got.began, elapsed: got.elapsed}, got: got, restored: true}
	for _, r := range cluster.Records {
		if r.Restored {
			p.want.live[n.key(r.Key)] = append(p.want.live[n.key(r.Key)], *r)
		}
	}
	owned := ownedPaths(cluster.RecordOf(after))
	for _, d := range all {
		renamed := verdict.Difference{Path: d.Path, Want: n.text(d.Want), Got: n.text(d.Got)}
		switch {
		case commonFields.Has(d.Path), isOwned(owned, d.Path, d.Want), renamed.Want == renamed.Got, p.sameCopy(n.key(kube.KeyOf(after)), renamed):
		case !errorCondition.MatchString(d.Path) && guess(renamed, nil, nil) != "":
			guessed = append(guessed, d)
		default:
			certain = append(certain, d)
		}
	}
	return certain, guessed
}

// countsWrites finds CEL that compares a generation with a number, or reads a resource version.
var countsWrites = regexp.MustCompile(`(?s)\b(metadata|status)\b.*([gG]eneration\s*[=!<>]+\s*[\d$]|resourceVersion)`)

// UnderFaults returns an expectation's match and CEL without the parts that count writes, since retries and
// other writers add some. The comparison of states still judges copies of those counters.
func UnderFaults(match map[string]any, cel []string) (map[string]any, []string) {
	return withoutCounters("", match), slices.DeleteFunc(slices.Clone(cel), countsWrites.MatchString)
}

// withoutCounters copies the part of a match that lies below a top-level field. It is nil if nothing is left.
func withoutCounters(top string, match map[string]any) map[string]any {
	kept := maps.Clone(match)
	for name, value := range match {
		if (top == "metadata" || top == "status") && (name == "generation" || name == "observedGeneration" || name == "resourceVersion") {
			delete(kept, name)
			continue
		}
		switch value := value.(type) {
		case map[string]any:
			if inner := withoutCounters(cmp.Or(top, name), value); inner != nil {
				kept[name] = inner
			} else if len(value) > 0 {
				delete(kept, name)
			}
		case []any:
			items := slices.Clone(value)
			for i, item := range items {
				if fields, isMap := item.(map[string]any); isMap && withoutCounters(top, fields) != nil {
					items[i] = withoutCounters(top, fields)
				}
			}
			kept[name] = items
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}
