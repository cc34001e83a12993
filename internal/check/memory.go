package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// This file holds what rightly depends on the way to a spec, and so is no finding of converges.

// withoutMemory returns the mismatches that count. With a doubt, they give a warning.
func (c *comparison) withoutMemory(all []equiv.Mismatch, want equiv.State) (mismatches []equiv.Mismatch, doubt string) {
	remembers := false
	var ofRoot, ofClaims []equiv.Mismatch
	for _, m := range keepFields(all, func(m equiv.Mismatch, d verdict.Difference) bool {
		keeps := c.earlier.Has(equiv.Field{Object: m.Key, Path: d.Path}) || c.isKept(m, want) || c.isDefaultedOnce(d)
		remembers = remembers || keeps && m.Key != c.root
		return !keeps && !c.recordsChange(m, d)
	}) {
		switch {
		case m.Key == c.root:
			ofRoot = append(ofRoot, m)
		case len(m.Fields) > 0 && !slices.ContainsFunc(m.Fields, func(d verdict.Difference) bool { return !diff.Covers("spec.volumeClaimTemplates", d.Path) }):
			ofClaims = append(ofClaims, m)
		default:
			mismatches = append(mismatches, m)
		}
	}
	switch {
	case len(mismatches) > 0 && c.isReady(c.before) && !c.isReady(c.answer) && c.isReady(want) && !c.failing:
		return mismatches, "the status has stopped saying that it is ready, which may be how the controller refuses the change"
	case len(mismatches) > 0:
		return mismatches, ""
	case len(ofClaims) > 0:
		return ofClaims, "a StatefulSet's claims cannot be changed in place"
	case remembers: // A status follows the children.
		return nil, ""
	}
	return c.judgeStatus(ofRoot)
}

// isKept reports whether objects hold what must outlast an edit: data, a generated secret, or work that is done.
func (c *comparison) isKept(m equiv.Mismatch, want equiv.State) bool {
	switch m.Key.GroupKind().String() {
	case "PersistentVolumeClaim", "PersistentVolume":
		return m.Got >= m.Want
	case "ControllerRevision.apps":
		return true
	}
	return m.Got > m.Want && c.reference.IsGenerated(m.Key) ||
		slices.ContainsFunc(slices.Concat(want.Objects(m.Key), c.got.Objects(m.Key)), func(r model.Record) bool { return model.Finished(r.Object) })
}

// isDefaultedOnce reports a value that the server gives only to a new object, and that the edit did not ask for.
// An unset number of replicas is left to an autoscaler, and a pull policy does not follow a new tag.
func (c *comparison) isDefaultedOnce(d verdict.Difference) bool {
	if d.Path == "spec.replicas" {
		_, isNumber := c.field.value.(int64)
		return d.Want == "1" && !isNumber
	}
	return strings.HasSuffix(d.Path, ".imagePullPolicy") && diff.JSON(c.field.value) != d.Want
}

// recordsChange reports a value that the edit made, in a place where controllers keep history: a status, a
// label or an annotation. Only one that is left from the old spec is wrong there. Elsewhere, it reports a counter.
func (c *comparison) recordsChange(m equiv.Mismatch, d verdict.Difference) bool {
	old := c.before.Value(m.Key, d.Path)
	if diff.Covers("status", d.Path) || strings.Contains(d.Path, "metadata.annotations") || strings.Contains(d.Path, "metadata.labels") {
		lost := d.Got == "" && m.Key != c.root
		return d.Got != old && !lost && !slices.Contains(c.readyPaths(), d.Path)
	}
	count, err := strconv.Atoi(strings.Trim(old, `"`))
	return err == nil && d.Got == diff.JSON(strconv.Itoa(count+1))
}

// judgeStatus judges a root whose children are right. It is an error that a condition has not come true, or
// that one which tells of trouble stays true. Any other old value may be a record of the past.
func (c *comparison) judgeStatus(ofRoot []equiv.Mismatch) (mismatches []equiv.Mismatch, doubt string) {
	isCondition := func(d verdict.Difference) bool { return strings.Contains(d.Path, "onditions[") }
	wrong := keepFields(ofRoot, func(_ equiv.Mismatch, d verdict.Difference) bool {
		return isCondition(d) && strings.HasSuffix(d.Path, "].status") && (d.Want == isTrue && d.Got != "" || d.Got == isTrue && complaint.MatchString(d.Path) ||
			d.Want == isTrue && slices.Contains(c.readyPaths(), d.Path))
	})
	switch {
	case len(wrong) > 0 && c.failing:
		return wrong, "the children are right, and it is their pods that have not recovered"
	case len(wrong) > 0:
		return wrong, ""
	case c.failing || slices.ContainsFunc(c.h.Entries[:c.at], func(entry history.Entry) bool { return entry.Call != nil && entry.Call.IsEffect() }):
		return nil, "" // It tells of old pods, or of what was done outside.
	}
	return keepFields(ofRoot, func(_ equiv.Mismatch, d verdict.Difference) bool {
		return !isCondition(d) || strings.HasSuffix(d.Path, "].status") && d.Got == isTrue
	}), "a status may keep a record of the past"
}
