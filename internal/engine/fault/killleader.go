package fault

import (
	"net/http"

	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var killLeader = Kind{
	Name: scenario.FaultKillLeader, Takes: []string{"times", "mock", "nth"}, NeedsStandby: true, Hits: hasStandby,
	OnCall: func(_ *Armed, call *tap.Call) (*http.Response, error) {
		sendAndLoseReply(call)
		return nil, call.KillLeader()
	},
}

func hasStandby(_ *Armed, call *tap.Call) bool { return call.HasStandby() }
