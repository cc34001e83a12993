package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Direct is the runs of a scenario whose roots are created as its edits leave them. It is never changed.
type Direct struct {
	runs []*history.History
	// rested holds each run's state after its steps, and waited its state after the wait that ends it.
	rested, waited []equiv.State
	// failing says that pods were not ready, and empty that the controllers had made nothing.
	failing, empty bool
}

// NewDirect takes runs whose last step is a wait.
func NewDirect(runs ...*history.History) *Direct {
	d := &Direct{runs: runs}
	for _, h := range runs {
		checkpoints, cluster := model.Checkpoints(h), model.New(h)
		d.rested = append(d.rested, equiv.Snapshot(cluster.Advance(checkpoints[len(checkpoints)-1])))
		d.waited = append(d.waited, equiv.Snapshot(cluster.Advance(len(h.Entries))))
		d.failing = slices.ContainsFunc(cluster.Records, func(r *model.Record) bool { return cluster.IsRoot(r) && cluster.HasFailingPods(r) })
		d.empty = d.waited[len(d.waited)-1].IsEmpty(cluster.Installed)
	}
	return d
}

// With adds runs of the same steps that had no time to wait. Either may be nil.
func (d *Direct) With(brief *Direct) *Direct {
	if d == nil || brief == nil {
		return cmp.Or(d, brief)
	}
	both := *d
	both.rested = slices.Concat(d.rested, brief.rested)
	return &both
}

// Moved reports whether the state changed during the wait.
func (d *Direct) Moved() bool { return len(equiv.Measure(nil).Between(d.rested[0], d.waited[0])) > 0 }

// Convergence holds what the edited checkpoints of a run are compared with.
type Convergence struct {
	known     *kinds.Kinds
	ready     ReadyConditions
	direct    map[int]*Direct
	reference *equiv.Reference
	// usual holds the signs of failure that some run gives with no edit, as after a race with its own cache.
	usual sets.Set[string]
	// states keeps those of the judged runs, which are costly and are asked for again and again.
	states map[entryOfRun]equiv.State
}

type entryOfRun struct {
	run   *history.History
	entry int
}

// NewConvergence returns one that has yet to be given runs by With. It serves one goroutine.
func NewConvergence(known *kinds.Kinds, ready ReadyConditions) *Convergence {
	return &Convergence{known: known, ready: ready, states: map[entryOfRun]equiv.State{}}
}

// Fresh returns a copy that holds nothing of the judged runs, for another goroutine.
func (c Convergence) Fresh() *Convergence {
	c.states = map[entryOfRun]equiv.State{}
	return &c
}

// With returns one that has other direct runs, by step. Those of the unedited spec only show what varies from run
// to run. Any may be nil.
func (c *Convergence) With(direct map[int]*Direct, unedited *Direct) *Convergence {
	var runs []*history.History
	var alike [][]equiv.State
	for _, d := range slices.AppendSeq([]*Direct{unedited}, maps.Values(direct)) {
		if d != nil {
			runs, alike = append(runs, d.runs...), append(alike, d.rested, d.waited)
		}
	}
	usual := sets.New[string]()
	for _, h := range cmp.Or(unedited, &Direct{}).runs {
		usual = usual.Union(failures(h.Entries))
	}
	return &Convergence{c.known, c.ready, direct, equiv.Measure(runs, alike...), usual, c.states}
}

// stateAt advances a cluster to an entry, and returns its state there.
func (c *Convergence) stateAt(cluster *model.Cluster, entry int) equiv.State {
	at := entryOfRun{cluster.Advance(entry).History, entry}
	state, known := c.states[at]
	if !known {
		if state = equiv.Snapshot(cluster); entry < len(at.run.Entries) {
			c.states[at] = state
		}
	}
	return state
}

func judgeConverges(e Evidence) Outcome {
	if e.Convergence == nil {
		return nothingToJudge("no step edited a reconciled object")
	}
	found, outcomes := e.Convergence.Judge(e.History)
	if !slices.ContainsFunc(slices.Collect(maps.Values(outcomes)), func(o verdict.EditOutcome) bool { return o != verdict.EditNotCompared }) {
		return Outcome{NotJudged: "no edit gave a state that could be compared", Routine: true, Edits: outcomes}
	}
	return Outcome{Findings: found, Edits: outcomes}
}

// Judge compares each edited checkpoint of a run, and says by step what came of its edit.
func (c *Convergence) Judge(h *history.History) ([]verdict.Finding, map[int]verdict.EditOutcome) {
	found, outcomes := newFindings(h), map[int]verdict.EditOutcome{}
	c.each(h, EditedCheckpoints(h), func(one *comparison) {
		if outcomes[one.Step] = one.outcome; one.outcome == verdict.EditDiverged {
			found.add(one.at, one.finding())
		}
	})
	return found.list, outcomes
}

// Differs reports whether a run that is under way has yet to reach the state that its latest edit calls for.
func (c *Convergence) Differs(h *history.History, step int) (differs bool) {
	edited := editedAt(h, append(model.Checkpoints(h), len(h.Entries)))
	if last := len(edited) - 1; last >= 0 && edited[last].at == len(h.Entries) {
		edited[last].Step = step
	}
	c.each(h, edited, func(one *comparison) {
		differs = one.at == len(h.Entries) && one.outcome == verdict.EditDiverged
	})
	return differs
}

func (c *Convergence) each(h *history.History, all []Edited, visit func(*comparison)) {
	earlier := sets.New[equiv.Field]()
	for _, edited := range all {
		one := &comparison{Convergence: c, Edited: edited, h: h, earlier: earlier}
		one.outcome = one.compare()
		visit(one)
	}
}

// comparison is the judging of one edited checkpoint.
type comparison struct {
	*Convergence
	Edited
	h *history.History
	// earlier holds the differences that earlier edits left. They are not this one's doing.
	earlier sets.Set[equiv.Field]

	root  kube.Key
	field editedField
	// before is the state before the edit, answer that at the entry rested, the first rest after it,
	// and got that at the checkpoint.
	before, answer, got equiv.State
	rested              int
	// failing says that the root has pods that are not ready, and failedBefore that it had before the edit.
	failing, failedBefore bool

	outcome verdict.EditOutcome
	// mismatches are those with the nearest state that would be right. doubt, if set, makes them a warning.
	mismatches []equiv.Mismatch
	doubt      string
}

func (c *comparison) compare() verdict.EditOutcome {
	edit, cluster, direct := c.last(), model.New(c.h), c.direct[c.Step]
	c.root, c.field = renamedKey(c.h, kube.KeyOf(edit.After)), fieldOf(edit, c.known)
	var wants []equiv.State
	if c.Undoes() {
		wants = append(wants, c.stateAt(cluster, c.undone))
	}
	if direct != nil {
		wants = slices.Concat(direct.waited, direct.rested, wants)
	}
	c.before = c.stateAt(cluster, c.from)
	root := cluster.RecordOf(edit.After)
	over := cluster.HasFinished(root)
	c.failedBefore, c.rested = cluster.HasFailingPods(root), min(model.FindMark(c.h, edit.Entry, history.Rest), c.at)
	c.answer = c.stateAt(cluster, c.rested)
	c.got, c.failing = c.stateAt(cluster, c.at), cluster.HasFailingPods(root)
	if len(wants) == 0 {
		return verdict.EditNotCompared
	}

	want, all := c.nearest(wants)
	for _, m := range all {
		if m.Want != m.Got {
			c.earlier.Insert(equiv.Field{Object: m.Key})
		}
		for _, d := range m.Fields {
			c.earlier.Insert(equiv.Field{Object: m.Key, Path: d.Path})
		}
	}
	switch {
	case len(c.mismatches) == 0 && len(c.withoutSpec(c.reference.Between(c.before, c.got))) > 0:
		return verdict.EditConverged
	case len(all) == 0:
		return verdict.EditHadNoEffect
	case len(c.mismatches) == 0:
		return verdict.EditNotCompared
	case over || !root.Live || !c.Undoes() && c.isStuck(direct, want):
		return verdict.EditNotCompared
	case c.isRefused(want):
		return verdict.EditDeclined
	}
	return verdict.EditDiverged
}

// nearest picks the state that the run differs least from, and returns it with every difference.
func (c *comparison) nearest(wants []equiv.State) (nearest equiv.State, all []equiv.Mismatch) {
	for i, want := range wants {
		differences := c.withoutSpec(c.reference.Between(want, c.got))
		mismatches, doubt := c.withoutMemory(differences, want)
		if i == 0 || len(mismatches) == 0 || doubt != "" && c.doubt == "" {
			nearest, all, c.mismatches, c.doubt = want, differences, mismatches, doubt
		}
		if len(mismatches) == 0 {
			break
		}
	}
	return nearest, all
}

// withoutSpec leaves out the root's own content, and the copies of its generation.
func (c *comparison) withoutSpec(all []equiv.Mismatch) []equiv.Mismatch {
	return keepFields(all, func(m equiv.Mismatch, d verdict.Difference) bool {
		return m.Key != c.root || d.Path == "" || diff.Covers("status", d.Path) || diff.Covers("metadata", d.Path)
	})
}

// isStuck reports whether the spec is one that the controller cannot or must not act on, as when it names
// something that is missing, or pauses it. Keeping what the old spec made is then right.
func (c *comparison) isStuck(direct *Direct, want equiv.State) bool {
	usual := c.usual.Union(failures(c.h.Entries[:c.from]))
	if !usual.IsSuperset(failures(direct.runs[0].Entries)) || direct.failing && c.failing || complains(c.root, want, c.before) {
		return true
	}
	hasMore := slices.ContainsFunc(c.mismatches, func(m equiv.Mismatch) bool { return m.Want == 0 })
	hasLess := slices.ContainsFunc(c.mismatches, func(m equiv.Mismatch) bool { return m.Got == 0 })
	return hasMore && !hasLess && (direct.empty || direct.failing || c.field.isText || c.isReady(c.before) && !c.isReady(want))
}

// isRefused reports whether the controller answered the edit with a complaint. Where pods were failing already,
// a late one is about them.
func (c *comparison) isRefused(want equiv.State) bool {
	entries, answer := c.h.Entries[:c.at], c.got
	if c.failedBefore {
		entries, answer = c.h.Entries[:c.rested], c.answer
	}
	return len(warningReasons(entries[c.from:]).Difference(warningReasons(entries[:c.from]))) > 0 || complains(c.root, answer, c.before, want)
}

func (c *comparison) isReady(state equiv.State) bool {
	return slices.ContainsFunc(c.readyPaths(), func(path string) bool { return state.Value(c.root, path) == isTrue })
}

func (c *comparison) readyPaths() (paths []string) {
	for _, name := range c.ready.of(model.New(c.h).Reconciler(c.root.GroupKind())) {
		paths = append(paths, diff.Item("status.conditions", "type", name)+".status")
	}
	return paths
}

func (c *comparison) finding() verdict.Finding {
	root := kube.KeyOf(c.last().After)
	when, reference, cause := fmt.Sprintf("after an edit of %s of %s", c.field.path, root), "in a run that began with the new spec", "edit "
	if c.Undoes() {
		when, reference, cause = fmt.Sprintf("after an edit of %s of %s was undone", c.field.path, root), "before", "undo "
	}
	finding := mismatchFinding(c.mismatches[0], when, reference)
	finding.Check, finding.Cause, finding.Field = scenario.CheckConverges, cause+root.Kind+" "+c.field.path, c.field.path
	var details []string
	if c.doubt != "" {
		finding.Severity, finding.Cause = verdict.SeverityWarning, "perhaps "+finding.Cause
		details = append(details, "This is only a warning, because "+c.doubt+".")
	}
	for _, m := range c.mismatches[1:min(len(c.mismatches), mostLikewise+1)] {
		details = append(details, likewise+strings.TrimPrefix(mismatchFinding(m, "", reference).Message, ", "))
	}
	finding.Detail = strings.Join(details, "\n")
	return finding
}
