package fault

import (
	"net/http"

	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var crashAfter = Kind{
	Name: scenario.FaultCrashAfter, Takes: []string{"times", "mock", "nth"},
	OnCall: func(_ *Armed, call *tap.Call) (*http.Response, error) {
		sendAndLoseReply(call)
		return nil, call.Crash()
	},
}
