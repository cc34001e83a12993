package engine

import (
	"fmt"
	"time"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// mismatch says how the world differs from an expectation.
type mismatch struct {
	object  *kube.Key
	message string
	diff    []verdict.Difference
	// final says that no wait can mend it, as when there have been too many calls.
	final bool
}

func mismatchf(object *kube.Key, format string, args ...any) *mismatch {
	return &mismatch{object: object, message: fmt.Sprintf(format, args...)}
}

// expectation looks at the world once. It returns nil when that is as expected.
type expectation func() (*mismatch, error)

func (r *run) expectationOf(step scenario.Step) (expectation, error) {
	switch {
	case step.Expect != nil:
		return r.expectObjects(step.Expect)
	case step.ExpectGone != nil:
		return r.expectGone(*step.ExpectGone)
	case step.ExpectEvent != nil:
		return r.expectEvents(step.ExpectEvent)
	case step.ExpectCalls != nil:
		return r.expectCalls(step.ExpectCalls)
	}
	return r.expectMail(step.ExpectMail)
}

func (r *run) expect(step scenario.Step) error {
	look, err := r.expectationOf(step)
	if err != nil {
		return err
	}
	var wrong *mismatch
	met := func() (bool, error) {
		var err error
		wrong, err = look()
		return wrong == nil, err
	}
	decided := func() (bool, error) {
		isMet, err := met()
		return isMet || wrong.final, err
	}
	if _, err := r.awaitPatiently(step, decided); err != nil {
		return err
	}
	switch patience := r.patience(step); {
	case r.purpose == probing && r.bubble == nil:
		return nil
	case r.purpose == probing:
		return r.elapse(step.Holds)
	case wrong != nil && wrong.final:
		return r.fail(wrong.object, wrong.diff, "%s", wrong.message)
	case wrong != nil && step.Within != nil && *step.Within > patience:
		return fmt.Errorf("%v: %s after %v, the longest wait on the real clock; its `within` of %v needs the virtual clock",
			step.At, wrong.message, patience, *step.Within)
	case wrong != nil:
		return r.fail(wrong.object, wrong.diff, "%s (waited %v)", wrong.message, patience)
	case step.Holds == 0:
		return nil
	}

	began := time.Now()
	for deadline := began.Add(step.Holds); ; {
		seen := r.recorder.Activity().Version
		if _, err := met(); err != nil {
			return err
		}
		if wrong != nil {
			return r.fail(wrong.object, wrong.diff, "%s (it held for %v of %v)", wrong.message, time.Since(began).Round(time.Millisecond), step.Holds)
		}
		if err := r.awaitNews(seen, deadline); err != nil {
			return err
		}
		if !time.Now().Before(deadline) && r.recorder.Activity().Version == seen {
			return nil
		}
	}
}

// miscount compares a number with a count, where nil stands for one or more.
func miscount(found int, count *int, what string) *mismatch {
	switch {
	case count == nil && found == 0:
		return mismatchf(nil, "found no %s", what)
	case count != nil && found != *count:
		wrong := mismatchf(nil, "the number of %s is %d, not %d", what, found, *count)
		wrong.diff = []verdict.Difference{{Path: "count", Want: fmt.Sprint(*count), Got: fmt.Sprint(found)}}
		return wrong
	}
	return nil
}
