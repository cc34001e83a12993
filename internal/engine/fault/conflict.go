package fault

import (
	"context"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

var conflict = Kind{
	Name: scenario.FaultConflict, Takes: []string{"times", "nth"},
	Hits: func(a *Armed, call *tap.Call) bool {
		if call.Request.Verb != "update" && call.Request.Verb != "patch" {
			return false
		}
		// A server-side apply that creates has no object for a rival to write to. Only the server can tell,
		// since the recorder's view of a real one lags.
		object, _ := a.injector.rival().Get(context.WithoutCancel(call.Context), call.Resource, call.Request.Key.Namespace, call.Request.Key.Name)
		return object != nil
	},
	OnCall: func(a *Armed, call *tap.Call) (*http.Response, error) {
		a.injector.writeAsRival(call)
		return call.Send()
	},
}

func (i *Injector) rival() *kube.Client {
	return &kube.Client{Transport: i.Transport, Manager: "rival"}
}

// writeAsRival moves the object's resourceVersion, as another writer would.
func (i *Injector) writeAsRival(call *tap.Call) {
	ctx, key := context.WithoutCancel(call.Context), call.Request.Key
	rival := i.rival()
	label := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"%d"}}}`, scenario.RivalLabel, i.rivals.Add(1))
	input := &history.Request{Verb: "patch", Key: key, Resource: call.Resource.Plural, Code: http.StatusOK, Fault: scenario.FaultConflict}
	before, _ := rival.Get(ctx, call.Resource, key.Namespace, key.Name)
	after, err := rival.Patch(ctx, call.Resource, key.Namespace, key.Name, kube.Patch{Type: types.MergePatchType, Body: label})
	if err != nil {
		input.Code, input.Error = 0, err.Error()
	} else {
		input.Writes = []history.Write{{Before: before, After: after}}
	}
	i.Recorder.Add(history.Entry{Input: input})
}
