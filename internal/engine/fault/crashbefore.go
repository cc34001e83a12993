package fault

import (
	"net/http"

	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/tap"
)

var crashBefore = Kind{
	Name: scenario.FaultCrashBefore, Takes: []string{"times", "mock", "nth"},
	OnCall: func(_ *Armed, call *tap.Call) (*http.Response, error) {
		call.RecordUnsent()
		return nil, call.Crash()
	},
}
