package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// isolation judges what happens between two checkpoints, from the first to the last.
type isolation struct {
	h     *history.History
	found *findings
	// before and after are the cluster at from and at to.
	before, after *model.Cluster
	from, to      int
	reference     *equiv.Reference
	// unprompted holds the fields that changed with no input, and so are not a neighbour's doing. A number of
	// objects has no path.
	unprompted sets.Set[fieldOfKind]
}

type fieldOfKind struct {
	kind schema.GroupKind
	path string
}

func judgeIsolated(e Evidence) Outcome {
	h := e.History
	c := isolation{
		h: h, found: newFindings(h), before: model.New(h), after: model.New(h),
		reference: equiv.Measure([]*history.History{h}), unprompted: sets.New[fieldOfKind](),
	}
	checkpoints, judged := model.Checkpoints(h), false
	var actor *model.Record
	var others []*model.Record
	for i := 1; i < len(checkpoints); i++ {
		c.from, c.to = checkpoints[i-1], checkpoints[i]
		c.before.Advance(c.from)
		c.after.Advance(c.to)
		inputs := c.inputs()
		// A restart makes the others reconcile, and so shows what the last input means for them.
		if len(inputs) > 0 || model.FindMark(h, c.from, history.Started) > c.to {
			actor, others = c.parties(inputs)
		}
		if len(others) > 0 {
			c.judgeOwned(actor, others)
			c.judgeShared(actor, others[0])
			c.judgeSelectors(actor, others)
			judged = true
		} else if len(inputs) == 0 {
			c.learn()
		}
	}
	if !judged {
		return nothingToJudge("no step was about one reconciled object while another of its kind lived")
	}
	return Outcome{Findings: c.found.list}
}

func (c *isolation) inputs() (objects []*kube.Object) {
	for i := c.from; i < c.to; i++ {
		if entry := &c.h.Entries[i]; model.IsInput(entry) && len(entry.Input.Writes) > 0 {
			objects = append(objects, entry.Input.Writes[0].Object())
		}
	}
	return objects
}

// parties returns the root that some inputs are about, and the roots of its kind that none of them concerns.
func (c *isolation) parties(inputs []*kube.Object) (actor *model.Record, others []*model.Record) {
	roots := slices.DeleteFunc(slices.Clone(c.after.Records), func(r *model.Record) bool { return !c.after.IsRoot(r) })
	at := slices.IndexFunc(roots, func(root *model.Record) bool {
		return slices.ContainsFunc(inputs, func(input *kube.Object) bool {
			return input.GetUID() == root.Object.GetUID() || input.GetKind() == "Namespace" && input.GetName() == root.Key.Namespace
		})
	})
	if at < 0 {
		return nil, nil
	}
	actor = roots[at]
	for _, root := range roots {
		concerns := func(input *kube.Object) bool {
			if key := kube.KeyOf(input); key.GroupKind() != root.Key.GroupKind() {
				return root.Key.Namespace == "" || key.Namespace == root.Key.Namespace || key.Namespace == "" && (key.Kind != "Namespace" || key.Name == root.Key.Namespace)
			}
			return input.GetUID() == root.Object.GetUID()
		}
		if was := c.before.ByUID[root.Object.GetUID()]; was != nil && was.Live && !model.Terminating(was.Object) &&
			root.Key.GroupKind() == actor.Key.GroupKind() && !slices.ContainsFunc(inputs, concerns) && !isRelated(c.after, root, actor) {
			others = append(others, root)
		}
	}
	return actor, others
}

// isRelated reports whether one of two roots owns or names the other.
func isRelated(cluster *model.Cluster, a, b *model.Record) bool {
	refers := func(from, to *model.Record) bool {
		return cluster.Parent(from.Object) == to || from.Key.Name != to.Key.Name && strings.Contains(diff.JSON(model.Content(from.Object)), diff.JSON(to.Key.Name))
	}
	return refers(a, b) || refers(b, a)
}

func (c *isolation) learn() {
	for _, m := range c.reference.Between(equiv.Snapshot(c.before), equiv.Snapshot(c.after)) {
		if m.Want != m.Got {
			c.unprompted.Insert(fieldOfKind{kind: m.Key.GroupKind()})
		}
		for _, d := range m.Fields {
			c.unprompted.Insert(fieldOfKind{m.Key.GroupKind(), d.Path})
		}
	}
	c.eachDelete(func(_ int, edit model.Edit) { c.unprompted.Insert(fieldOfKind{kind: edit.Key.GroupKind()}) })
}

func (c *isolation) eachDelete(visit func(entry int, edit model.Edit)) {
	for i := c.from; i < c.to; i++ {
		for _, edit := range model.Edits(&c.h.Entries[i]) {
			if kind := edit.Key.GroupKind(); edit.Verb != "create" && edit.Past != "changed" && edit.Before != nil && !model.Finished(edit.Before) &&
				!c.unprompted.Has(fieldOfKind{kind: kind}) && !c.reference.CreatesPeriodically(kind) {
				visit(i, edit)
			}
		}
	}
}

// differences compares two states, without what changes by itself.
func (c *isolation) differences(want, got equiv.State) []equiv.Mismatch {
	return keepFields(c.reference.Between(want, got), func(m equiv.Mismatch, d verdict.Difference) bool {
		return !c.unprompted.Has(fieldOfKind{m.Key.GroupKind(), d.Path})
	})
}

// keepFields removes the differences that fail a test, which gets one with no path for a number of objects.
func keepFields(all []equiv.Mismatch, keep func(equiv.Mismatch, verdict.Difference) bool) (kept []equiv.Mismatch) {
	for _, m := range all {
		m.Fields = slices.DeleteFunc(slices.Clone(m.Fields), func(d verdict.Difference) bool { return !keep(m, d) })
		if len(m.Fields) > 0 || m.Want != m.Got && keep(m, verdict.Difference{}) {
			kept = append(kept, m)
		}
	}
	return kept
}

// event words what the scenario did with a root.
func (c *isolation) event(actor *model.Record) string {
	name := actor.Key.String()
	if actor.Key.Namespace != c.h.Namespace && actor.Key.Namespace != "" {
		name += " in another namespace"
	}
	if !actor.Live || model.Terminating(actor.Object) {
		return "when " + name + " was deleted"
	}
	return "with " + name + " there"
}

// judgeOwned compares the other roots, and all below them, with what they were.
func (c *isolation) judgeOwned(actor *model.Record, others []*model.Record) {
	roots, owned := sets.New[types.UID](), sets.New[types.UID]()
	for _, root := range others {
		roots.Insert(root.Object.GetUID())
	}
	below := func(cluster *model.Cluster) func(*model.Record) bool {
		return func(r *model.Record) bool {
			if root := cluster.RootOf(r); root != nil && roots.Has(root.Object.GetUID()) {
				owned.Insert(r.Object.GetUID())
			}
			return owned.Has(r.Object.GetUID())
		}
	}
	want := equiv.Only(c.before, below(c.before))
	deleted := c.reportDeletes(actor, owned, "belongs to another "+actor.Key.Kind)
	got := equiv.Only(c.after, below(c.after))

	// Two objects may ask for one thing. If the controller says so, the one that waits may rightly change.
	conflict := len(warningReasons(c.h.Entries[:c.to])) > 0 || slices.ContainsFunc(others, func(root *model.Record) bool {
		key := renamedKey(c.h, root.Key)
		return complains(key, want, got) || complains(key, got, want)
	})
	mismatches := slices.DeleteFunc(c.differences(want, got), func(m equiv.Mismatch) bool { return deleted.Has(m.Key.GroupKind()) })
	isRoot := func(m equiv.Mismatch) bool { return m.Key.GroupKind() == actor.Key.GroupKind() }
	// A status follows the children.
	if len(deleted) > 0 || slices.ContainsFunc(mismatches, func(m equiv.Mismatch) bool { return !isRoot(m) }) {
		mismatches = slices.DeleteFunc(mismatches, isRoot)
	}
	for _, m := range mismatches {
		finding := mismatchFinding(m, c.event(actor), "before")
		finding.Check = scenario.CheckIsolated
		if m.Got > m.Want {
			finding.Message = fmt.Sprintf("only %s did another %s get %s", c.event(actor), actor.Key.Kind, m.Key)
		}
		if conflict && (isRoot(m) || m.Got > m.Want) {
			finding.Severity, finding.Cause = verdict.SeverityWarning, "perhaps "+finding.Cause
			finding.Detail = "This is only a warning, because the controller reports a problem, and the two may rightly conflict."
		}
		c.found.add(c.to, finding)
	}
}

// reportDeletes reports the deletes of some objects, even those that come back, and returns their kinds.
func (c *isolation) reportDeletes(actor *model.Record, objects sets.Set[types.UID], whose string) sets.Set[schema.GroupKind] {
	kinds := sets.New[schema.GroupKind]()
	c.eachDelete(func(entry int, edit model.Edit) {
		if objects.Has(edit.Before.GetUID()) {
			kinds.Insert(edit.Key.GroupKind())
			c.found.add(entry, editFinding(edit, scenario.CheckIsolated, "deleted",
				fmt.Sprintf("%s, %s deleted %s, which %s", c.event(actor), c.h.Entries[entry].Controller, edit.Key, whose)))
		}
	})
	return kinds
}

// judgeShared looks, once a root has gone, at the objects with no root that were there before it came. It may
// have added to them, but they must be back as they were.
func (c *isolation) judgeShared(actor, other *model.Record) {
	checkpoints := model.Checkpoints(c.h)
	arrival, _ := slices.BinarySearch(checkpoints, actor.FirstSeen)
	if actor.Live || arrival == 0 || other.FirstSeen > checkpoints[arrival-1] {
		return
	}
	earlier, keys, shared := model.New(c.h).Advance(checkpoints[arrival-1]), sets.New[kube.Key](), sets.New[types.UID]()
	want := equiv.Only(earlier, func(r *model.Record) bool {
		if r.Live && r.Creator != "" && earlier.RootOf(r) == nil {
			keys.Insert(r.Key)
			shared.Insert(r.Object.GetUID())
		}
		return keys.Has(r.Key)
	})
	deleted := c.reportDeletes(actor, shared, "was made before that came")
	lost := func(m equiv.Mismatch, d verdict.Difference) bool {
		replaced := func(name string) bool {
			name = c.h.Portable(name)
			return strings.Contains(d.Got, name) && !strings.Contains(d.Want, name)
		}
		return !deleted.Has(m.Key.GroupKind()) && (d.Path == "" || d.Want != "" && (d.Got == "" || replaced(actor.Key.Name) || replaced(actor.Key.Namespace)))
	}
	for _, m := range keepFields(c.differences(want, equiv.Only(c.after, func(r *model.Record) bool { return keys.Has(r.Key) })), lost) {
		finding := mismatchFinding(m, c.event(actor), "before that came")
		finding.Check = scenario.CheckIsolated
		c.found.add(c.to, finding)
	}
}

// judgeSelectors reports another root's Service that sends its traffic to the pods of this one.
func (c *isolation) judgeSelectors(actor *model.Record, others []*model.Record) {
	for _, service := range c.after.Records {
		selector, _, _ := unstructured.NestedStringMap(service.Object.Object, "spec", "selector")
		if !service.Live || service.Key.GroupKind().String() != "Service" || service.Key.Namespace != actor.Key.Namespace || len(selector) == 0 ||
			!slices.Contains(others, c.after.RootOf(service)) {
			continue
		}
		for _, workload := range c.after.Workloads(actor) {
			if labels.SelectorFromSet(selector).Matches(labels.Set(workload.Pods[0].Object.GetLabels())) {
				c.found.add(c.to, verdict.Finding{
					Check: scenario.CheckIsolated, Cause: "selects", Controller: c.after.Responsible(service), Object: &service.Key,
					Message: fmt.Sprintf("%s, which belongs to %s, selects the pods of %s too", service.Key, c.after.RootOf(service).Key, actor.Key),
				})
			}
		}
	}
}
