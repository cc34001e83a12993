package check

import (
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/verdict"
)

// rhythm holds what a controller does on a timer, for ever. How far that has got depends on the
// moment of looking, which a fault shifts.
type rhythm map[beat]bool

// beat is an effect on a route, a change of a kind's field, or with no path a create of that kind.
type beat struct {
	route route
	kind  schema.GroupKind
	path  string
}

// roundGap is the pause that ends one round of a controller's work.
const roundGap = time.Second

// learn notes what recurred in some step of a fault-free run, and had not stopped at the step's end.
func (r rhythm) learn(h *history.History) {
	rounds := map[beat][]time.Duration{}
	var began time.Duration
	entries := h.Entries[:findMark(h, 0, history.CleanupBegan)]
	for i := range entries {
		entry := &entries[i]
		if entry.At-began > roundGap {
			for _, b := range beatsOf(entry) {
				if past := rounds[b]; len(past) == 0 || entry.At-past[len(past)-1] >= roundGap {
					rounds[b] = append(past, entry.At)
				}
			}
		}
		if i+1 < len(entries) && entries[i+1].Step == entry.Step {
			continue
		}
		began = h.Entries[min(i+1, len(h.Entries)-1)].At
		for b, at := range rounds {
			if n := len(at); n >= recurring && began-at[n-1] <= (at[n-1]-at[n-2])*3/2 {
				r[b] = true
			}
		}
		clear(rounds)
	}
}

var fromIndex = regexp.MustCompile(`\[\d.*`)

func beatsOf(entry *history.Entry) []beat {
	if call := entry.Call; call != nil && call.IsEffect() {
		return []beat{{route: route{call.Mock, call.Route}}}
	}
	if entry.Request == nil {
		return nil
	}
	var beats []beat
	for _, write := range entry.Request.Writes {
		if !isChange(write) {
			continue
		}
		did := deedOf(entry.Request, write)
		if write.Before == nil {
			beats = append(beats, beat{kind: did.object.GroupKind()})
		}
		for _, d := range did.diff {
			beats = append(beats, beat{kind: did.object.GroupKind(), path: fromIndex.ReplaceAllString(d.Path, "")})
		}
	}
	return beats
}

// excuse drops the differences that the rhythm explains.
func (r rhythm) excuse(all []mismatch) []mismatch {
	all = slices.DeleteFunc(all, func(m mismatch) bool { return m.want != m.got && r[beat{kind: m.key.GroupKind()}] })
	return dropFields(all, func(object kube.Key, d verdict.Difference) bool {
		for b := range r {
			if b.kind == object.GroupKind() && b.path != "" && diff.Covers(b.path, d.Path) {
				return true
			}
		}
		return false
	})
}
