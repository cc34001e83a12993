package fault

import (
	"net/http"

	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var pauseLeader = Kind{
	Name: scenario.FaultPauseLeader, Takes: []string{"times", "mock", "nth"}, NeedsStandby: true, Hits: hasStandby,
	OnCall: func(_ *Armed, call *tap.Call) (*http.Response, error) {
		if err := call.PauseLeader(); err != nil {
			call.RecordUnsent()
			return nil, err
		}
		return call.Send()
	},
}
