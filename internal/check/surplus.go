package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// eachGenerated visits each create of a generated name by a controller, with the number of such
// objects of that kind that there then are.
func eachGenerated(h *history.History, visit func(entry int, made kube.Key, count int)) {
	live := map[schema.GroupKind]sets.Set[types.UID]{}
	gone := sets.New[types.UID]()
	for i := range h.Entries[:endOfSteps(h)] {
		entry := &h.Entries[i]
		if change := entry.Change; change != nil && (change.Type == watch.Deleted || terminating(change.Object)) {
			gone.Insert(change.Object.GetUID())
		}
		if entry.Request == nil || entry.Request.DryRun {
			continue
		}
		for _, write := range entry.Request.Writes {
			if write.Before == nil && stored(write) && GeneratedPrefix(write.After) != "" {
				key := kube.KeyOf(write.After)
				live[key.GroupKind()] = live[key.GroupKind()].Difference(gone).Insert(write.After.GetUID())
				visit(i, key, live[key.GroupKind()].Len())
			}
		}
	}
}

// surplus warns of a controller that makes too many children while its cache lags, and removes them
// later. After a lost reply or a rewind that cannot be helped.
func (b *Baseline) surplus(h *history.History, found *findings) {
	if slices.ContainsFunc(h.Entries, func(entry history.Entry) bool {
		return isMark(&entry, history.FaultFired) && !strings.HasPrefix(entry.Mark.Text, string(scenario.FaultStale))
	}) {
		return
	}
	eachGenerated(h, func(entry int, made kube.Key, count int) {
		if most := b.mostGenerated[made.GroupKind()]; count > most {
			found.add(entry, verdict.Finding{
				Check: scenario.CheckRecovers, Severity: verdict.SeverityWarning, Cause: "surplus", Object: &made, Verb: "create",
				Message: fmt.Sprintf("while its cache lagged, %s created %s, one too many: without the fault it has at most %d at once",
					h.Entries[entry].Controller, made, most),
			})
		}
	})
}
