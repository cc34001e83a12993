package fault

import (
	"net/http"

	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var lostReply = Kind{
	Name: scenario.FaultLostReply, Takes: []string{"times", "mock", "nth"},
	OnCall: func(_ *Armed, call *tap.Call) (*http.Response, error) {
		sendAndLoseReply(call)
		return nil, tap.ErrReset
	},
}
