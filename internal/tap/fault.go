package tap

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

// Fault is an armed fault.
type Fault struct {
	tap  *Tap
	spec scenario.Fault
	// kind is the trigger's kind, resolved. It is empty when the trigger names none.
	kind schema.GroupKind

	matches int
	fired   bool
	watchFault
}

// Arm sets a fault for the calls that follow.
func (t *Tap) Arm(spec scenario.Fault, kind schema.GroupKind) *Fault {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	fault := &Fault{tap: t, spec: spec, kind: kind}
	t.faults = append(t.faults, fault)
	return fault
}

// Suspend turns the armed faults on calls off, or on again.
func (t *Tap) Suspend(suspended bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.suspended = suspended
}

// Action returns what the fault does.
func (f *Fault) Action() scenario.Action { return f.spec.Do }

// Fired reports whether the fault has struck.
func (f *Fault) Fired() bool {
	f.tap.mutex.Lock()
	defer f.tap.mutex.Unlock()
	return f.fired
}

func (f *Fault) fire(controller, verb, target string) {
	f.fired = true
	f.tap.config.Recorder.Mark(controller, history.Mark{Kind: history.FaultFired, Action: f.spec.Do, Verb: verb, Text: string(f.spec.Do) + " at " + target})
}

// strike counts a call against every fault that it matches, and returns the first one that is due.
func (l *Line) strike(verb, target string, matches func(*Fault) bool) *Fault {
	t := l.tap
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.suspended || l.isCut {
		return nil
	}
	var due *Fault
	for _, fault := range t.faults {
		if fault.spec.Do.OnWatch() || !fault.concerns(l) || !matches(fault) {
			continue
		}
		first := max(fault.spec.When.Nth, 1)
		if fault.matches+1 < first || fault.matches+1 >= first+max(fault.spec.Times, 1) {
			fault.matches++
		} else if due == nil {
			// A second fault that is due at the same call waits for the next.
			fault.matches++
			due = fault
			fault.fire(l.controller, verb, target)
		}
	}
	return due
}

func (f *Fault) concerns(line *Line) bool {
	return f.spec.When.Controller == "" || f.spec.When.Controller == line.controller
}

func (f *Fault) matchesAPI(call *apiCall) bool {
	when, record := f.spec.When, call.record
	verb := when.Verb == record.Verb || (when.Verb == "" && record.IsWrite()) || (when.Verb == "list" && call.lists())
	kind := f.kind == record.Key.GroupKind() || (f.kind.Empty() && !record.Key.IsChatter()) || (f.kind.Kind == "Event" && record.Key.IsEvent())
	return verb && kind && when.Mock == "" && when.Route == "" &&
		(when.Name == "" || when.Name == record.Key.Name) &&
		(when.Subresource == "" || when.Subresource == cmp.Or(record.Subresource, "none")) &&
		(f.spec.Do != scenario.FaultConflict || record.Verb == "update" || record.Verb == "patch")
}

func (l *Line) serveWithFaults(call *apiCall) (*http.Response, error) {
	target := call.record.Verb + " " + call.record.Key.String()
	if call.record.Subresource != "" {
		target += "/" + call.record.Subresource
	}
	fault := l.strike(call.record.Verb, target, func(fault *Fault) bool {
		// A server-side apply that creates has nothing for a rival to write to.
		return fault.matchesAPI(call) && (fault.spec.Do != scenario.FaultConflict || l.tap.config.Recorder.Object(call.record.Key) != nil)
	})
	if fault == nil {
		return l.forward(call)
	}
	call.record.Fault = fault.spec.Do
	l.tap.mutex.Lock()
	l.leaseFault = l.leaseFault || call.record.Key.IsLease()
	l.tap.mutex.Unlock()

	switch fault.spec.Do {
	case scenario.FaultError:
		return l.refuse(call, injectedError(fault.code(), call)), nil
	case scenario.FaultConflict:
		l.tap.writeAsRival(context.WithoutCancel(call.http.Context()), call)
	case scenario.FaultCrashBefore:
		l.record(history.Entry{Request: call.record})
	}
	return l.suffer(call.http.Context(), fault, func() (*http.Response, error) { return l.forward(call) })
}

// suffer makes a call under the faults that are the same for the API and for mocks.
func (l *Line) suffer(ctx context.Context, fault *Fault, send func() (*http.Response, error)) (*http.Response, error) {
	switch fault.spec.Do {
	case scenario.FaultCrashBefore:
		l.sever(true)
		return nil, errReset
	case scenario.FaultLostReply, scenario.FaultCrashAfter:
		if response, err := send(); err == nil {
			_ = response.Body.Close()
		}
		if fault.spec.Do == scenario.FaultCrashAfter {
			l.sever(true)
		}
		return nil, errReset
	case scenario.FaultDelay:
		if err := l.delay(ctx, fault.spec.For); err != nil {
			return nil, err
		}
	}
	return send()
}

func (l *Line) delay(ctx context.Context, length time.Duration) error {
	defer l.tap.config.Recorder.Signal()
	defer l.tap.count(&l.tap.delayed)()
	defer l.tap.config.Recorder.Provoke()
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-l.cut:
		return errReset
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *Fault) code() int { return cmp.Or(f.spec.Code, http.StatusInternalServerError) }

const injectedMessage = "refused by an injected fault"

func injectedError(code int, call *apiCall) *apierrors.StatusError {
	refusal := apierrors.NewGenericServerResponse(code, call.http.Method, call.groupResource(), call.record.Key.Name, "", 0, false)
	refusal.ErrStatus.Message = injectedMessage
	return refusal
}

// writeAsRival moves the object's resourceVersion, as another writer would.
func (t *Tap) writeAsRival(ctx context.Context, call *apiCall) {
	t.mutex.Lock()
	t.rivals++
	label := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"%d"}}}`, scenario.RivalLabel, t.rivals)
	t.mutex.Unlock()

	key := call.record.Key
	input := &history.Request{Verb: "patch", Key: key, Resource: call.resource.Plural, Code: http.StatusOK, Fault: scenario.FaultConflict}
	before := t.read(ctx, call.resource, key)
	rival := kube.Client{Transport: t.config.Client.Transport, Manager: "rival"}
	after, err := rival.Patch(ctx, call.resource, key.Namespace, key.Name, kube.Patch{Type: types.MergePatchType, Body: label})
	if err != nil {
		input.Code, input.Error = 0, err.Error()
	} else {
		input.Writes = []history.Write{{Before: before, After: after}}
	}
	t.config.Recorder.Add(history.Entry{Input: input})
}
