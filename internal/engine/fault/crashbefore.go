package fault

import (
	"net/http"

	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var crashBefore = Kind{
	Name: scenario.FaultCrashBefore, Takes: []string{"times", "mock", "nth"},
	OnCall: func(_ *Armed, call *tap.Call) (*http.Response, error) {
		call.RecordUnsent()
		return nil, call.Crash()
	},
}
