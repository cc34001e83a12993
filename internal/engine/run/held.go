package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/engine/scheduler"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// longestHold is less than the time that test runners give a delete.
const longestHold = 10 * time.Second

// heldDeletes keeps a suite's clean-up from removing the evidence. A delete waits until its namespace is at
// rest, which shows an endless loop. That of a namespace also waits for leftovers to go, which shows a leak.
type heldDeletes struct {
	*Run
	arriving chan heldDelete
	held     []heldDelete
	bursts   *record.Bursts
	cluster  *model.Cluster
	// read counts the entries seen so far, and deleting has the namespaces whose last input was a delete.
	read     int
	deleting map[string]bool
}

type heldDelete struct {
	key     kube.Key
	since   time.Time
	release chan struct{}
}

func newHeldDeletes(r *Run) *heldDeletes {
	return &heldDeletes{
		Run: r, arriving: make(chan heldDelete), bursts: record.NewBursts(r.Timing.Quiet), cluster: record.Query(r.Recorder, model.New), deleting: map[string]bool{},
	}
}

// hold is called on a request's goroutine.
func (d *heldDeletes) hold(ctx context.Context, key kube.Key) error {
	if len(d.Controllers.Operators) == 0 {
		return nil
	}
	held := heldDelete{key: key, since: time.Now(), release: make(chan struct{})}
	d.Recorder.Signal()
	select {
	case d.arriving <- held:
	case <-ctx.Done():
	}
	select {
	case <-held.release:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// review releases the deletes that may go on. It ends the run if some namespace never comes to rest.
func (d *heldDeletes) review() error {
	select {
	case held := <-d.arriving:
		d.held = append(d.held, held)
		d.Recorder.Signal() // Another may be waiting.
	default:
	}
	d.readInputs()
	if len(d.Controllers.Operators) == 0 {
		return nil
	}
	bursts := d.bursts.Update(d.Recorder)
	for namespace, burst := range bursts {
		if burst.Endless() {
			d.Recorder.Mark("", history.Mark{Kind: history.Restless, Key: &kube.Key{Namespace: namespace}})
			return scheduler.ErrRestless
		}
	}
	d.held = slices.DeleteFunc(d.held, func(held heldDelete) bool {
		released := d.mayGoOn(held, bursts[held.key.Scope()])
		if released {
			close(held.release)
		}
		return released
	})
	return nil
}

func (d *heldDeletes) readInputs() {
	news := record.Query(d.Recorder, func(h *history.History) []history.Entry { return slices.Clone(h.Entries[d.read:]) })
	d.read += len(news)
	for i := range news {
		if entry := &news[i]; model.IsInput(entry) {
			d.deleting[entry.Input.Key.Scope()] = entry.Input.Body == nil
			d.Recorder.EndBurst()
		}
	}
}

// mayGoOn takes the burst that is under way in the delete's namespace, or nil.
func (d *heldDeletes) mayGoOn(held heldDelete, burst *record.Burst) bool {
	namespace, overdue := held.key.Scope(), time.Since(held.since) > longestHold
	switch {
	case !held.key.IsNamespace() && (burst == nil || d.deleting[namespace]):
		return true
	case burst != nil:
		if overdue && burst.Churning() {
			d.Findings = append(d.Findings, verdict.Finding{
				Check: scenario.CheckSettles, Severity: verdict.SeverityWarning, Step: d.Step, Entry: -1, Object: new(burst.Hottest),
				Cause:   "settles still changing " + burst.Hottest.GroupKind().String(),
				Message: fmt.Sprintf("%v had changed %d times with no new input, and was still changing when the command went on to delete", burst.Hottest, burst.Changes),
			})
		}
		return overdue
	}
	return d.judgeLeftovers(namespace, overdue)
}

// judgeLeftovers reports whether there is no more to wait for in a namespace.
func (d *heldDeletes) judgeLeftovers(namespace string, overdue bool) bool {
	const unjudged = "the command deleted a namespace while reconciled objects lived, so `cleanup` could not tell whether what has no owner there would have gone with them"
	remains := record.Query(d.Recorder, func(h *history.History) check.Remains {
		return check.RemainsOf(d.cluster.Advance(len(h.Entries)), namespace)
	})
	var leaks []verdict.Finding
	for _, left := range remains.Unowned {
		leaks = append(leaks, verdict.Finding{Check: scenario.CheckCleanup, Severity: verdict.SeverityError, Controller: left.Creator, Object: &left.Key})
	}
	switch {
	case len(leaks) == 0:
	case remains.Living, remains.Going && overdue:
		if !slices.Contains(d.Notes, unjudged) {
			d.Notes = append(d.Notes, unjudged)
		}
	case remains.Going, !overdue && !d.allWaived(leaks...):
		return false
	default:
		d.Recorder.Mark("", history.Mark{Kind: history.NamespaceEmptied, Key: &kube.Key{Namespace: namespace}})
	}
	return true
}
