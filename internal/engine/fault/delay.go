package fault

import (
	"net/http"

	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var delay = Kind{
	Name: scenario.FaultDelay, Takes: []string{"for", "times", "mock", "nth"},
	OnCall: func(a *Armed, call *tap.Call) (*http.Response, error) {
		if err := call.Wait(a.For); err != nil {
			return nil, err
		}
		return call.Send()
	},
}
