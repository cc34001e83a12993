package check

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

// eachRemade visits each delete by a controller that then makes the object again in the same step.
func eachRemade(h *history.History, visit func(entry int, did deed)) {
	deleted := map[kube.Key]int{}
	for i := range h.Entries[:endOfSteps(h)] {
		entry := &h.Entries[i]
		if entry.Request == nil || entry.Request.DryRun {
			continue
		}
		for _, write := range entry.Request.Writes {
			if !isChange(write) {
				continue
			}
			key := kube.KeyOf(write.Object())
			if strings.HasPrefix(entry.Request.Verb, "delete") {
				deleted[key] = i
			} else if at, was := deleted[key]; was && write.Before == nil && h.Entries[at].Step == entry.Step {
				visit(at, deed{verb: "delete", past: "deleted", object: key})
			}
		}
	}
}

// remake is a kind of which some object was deleted and made again in a step.
type remake struct {
	step int
	kind schema.GroupKind
}

// haste reports what a controller destroyed because it took a cache that had not been filled yet for
// an empty one. The state at rest does not show that, since the object is made again.
func (b *Baseline) haste(h *history.History, found *findings) {
	slow := map[int]bool{}
	for i := range h.Entries {
		if entry := &h.Entries[i]; isMark(entry, history.FaultFired) {
			call, delayed := strings.CutPrefix(entry.Mark.Text, string(scenario.FaultDelay)+" at ")
			if !delayed || !strings.HasPrefix(call, "list") && !strings.HasPrefix(call, "watch") {
				return // Another fault may be a sound reason.
			}
			slow[entry.Step] = true
		}
	}
	eachRemade(h, func(at int, did deed) {
		entry, kind := &h.Entries[at], did.object.GroupKind()
		if slow[entry.Step] && !b.remade[remake{b.own(entry.Step), kind}] && !b.rhythm[beat{kind: kind}] {
			found.add(at, did.finding(scenario.CheckRecovers, "haste",
				fmt.Sprintf("while a list was slow, %s %s and then made it again; without the fault it stays", entry.Controller, did)))
		}
	})
}
