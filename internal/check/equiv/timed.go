package equiv

import (
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// timed is what a cluster has done only because time passed. A fault shifts the time of a checkpoint, so two
// runs may differ in it, and then also in what their controllers report of it.
type timed struct {
	// events counts, by kind, scheduled runs, restarts and missed deadlines.
	events map[string]int
	// expired holds the renamed keys of the Jobs that outlived their time to live.
	expired map[kube.Key]bool
}

func (t *timed) add(kind string, events int) {
	if events == 0 {
		return
	}
	if t.events == nil {
		t.events, t.expired = map[string]int{}, map[kube.Key]bool{}
	}
	t.events[kind] += events
}

// note takes account of an object, which may have been deleted.
func (t *timed) note(r *model.Record, n *renamer) {
	at := func(path ...string) []string { return valuesAt(r.Object.Object, path) }
	switch kind := r.Key.Kind; {
	case kind == "Pod" && r.Key.Group == "" && r.Live && !r.StatusGiven:
		for _, text := range append(at("status", "containerStatuses", "*", "restartCount"), at("status", "initContainerStatuses", "*", "restartCount")...) {
			restarts, _ := strconv.Atoi(text)
			t.add(kind, restarts)
		}
	case kind == "Deployment" && r.Key.Group == "apps" && r.Live && !r.StatusGiven:
		if slices.Contains(at("status", "conditions", "*", "reason"), "ProgressDeadlineExceeded") {
			t.add(kind, 1)
		}
	case kind == "Job" && r.Key.Group == "batch":
		if owner := metav1.GetControllerOfNoCopy(r.Object); owner != nil && owner.Kind == "CronJob" && Derived(r) {
			t.add(owner.Kind, 1)
		}
		ttl, ends := at("spec", "ttlSecondsAfterFinished"), at("status", "conditions", "*", "type")
		finished := slices.Contains(ends, "Complete") || slices.Contains(ends, "Failed")
		if !r.Live && !r.DeleteAsked && finished && len(ttl) > 0 && ttl[0] != "0" {
			t.add(kind, 1)
			t.expired[n.key(r.Key)] = true
		}
	}
}

// dropTimed removes the mismatches that follow from one cluster having had more time than the other.
func dropTimed(all []Mismatch, want, got timed) []Mismatch {
	if maps.Equal(want.events, got.events) {
		return all
	}
	all = slices.DeleteFunc(all, func(m Mismatch) bool {
		return m.Got < m.Want && got.expired[m.Key] || m.Got > m.Want && want.expired[m.Key]
	})
	return dropFields(all, func(_ kube.Key, d verdict.Difference) bool { return diff.Covers("status", d.Path) })
}
