package fault

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/rehearse/rehearse/internal/engine/tap"
)

// Intercept answers a call: as the server or the mock does, unless a fault is due.
func (i *Injector) Intercept(call *tap.Call) (*http.Response, error) {
	due := i.due(call)
	if due == nil {
		return call.Send()
	}
	call.MarkFaulted(due.Do)
	return due.sort.OnCall(due, call)
}

// due counts a call against every fault that it matches, and fires the first whose turn it is.
func (i *Injector) due(call *tap.Call) (due *Armed) {
	// Hits may ask the server, and so reach a webhook that calls the API in turn. It runs with no lock.
	hit := slices.DeleteFunc(i.selecting(call), func(a *Armed) bool { return a.sort.Hits != nil && !a.sort.Hits(a, call) })
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.suspended || len(hit) == 0 || call.Closed() {
		return nil
	}
	for _, a := range hit {
		if a.matches+1 < a.When.Nth || a.spent() {
			a.matches++
		} else if due == nil {
			// A second fault that is due at the same call waits for the next.
			a.matches++
			due = a
			a.fire(call.Controller, call.Request.Verb, call.String())
		}
	}
	return due
}

// selecting returns the faults that have yet to fire for the last time, and whose `when` matches a call.
func (i *Injector) selecting(call *tap.Call) []*Armed {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(i.armed), func(a *Armed) bool { return i.suspended || a.sort.OnWatch() || a.spent() || !a.selects(call) })
}

func (a *Armed) spent() bool { return a.matches+1 >= max(a.When.Nth, 1)+max(a.Times, 1) }

func (a *Armed) selects(call *tap.Call) bool {
	when, request := a.When, call.Request
	is := func(wanted, got string) bool { return wanted == "" || wanted == got }
	switch {
	case !is(when.Controller, call.Controller):
		return false
	case when.Mock != "" || when.Route != "":
		return call.Mock != "" && is(when.Mock, call.Mock) && is(when.Route, call.Route)
	case call.Mock != "" && (!request.Mocked || when.Subresource == ""):
		// An exec is a create over SPDY and a get over WebSocket, so only its subresource picks it.
		return false
	case request.Lock && when.Name == "":
		return false // Its kind does not set it apart, as a Lease's does.
	}
	verb := when.Verb == request.Verb || (when.Verb == "" && (request.IsWrite() || call.Mock != "")) || (when.Verb == "list" && call.Lists)
	kind := a.Kind == request.Key.GroupKind() || (a.Kind.Empty() && !request.IsEventOrLock()) || (a.Kind.Kind == "Event" && request.Key.IsEvent())
	return verb && kind && is(when.Name, request.Key.Name) && is(when.Subresource, cmp.Or(request.Subresource, "none"))
}

// sendAndLoseReply lets a call take effect.
func sendAndLoseReply(call *tap.Call) {
	if response, err := call.Send(); err == nil {
		_ = response.Body.Close()
	}
}
