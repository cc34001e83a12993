package fault

import (
	"cmp"
	"net/http"

	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var errorFault = Kind{
	Name: scenario.FaultError, Takes: []string{"code", "times", "mock", "nth"},
	OnCall: func(a *Armed, call *tap.Call) (*http.Response, error) {
		return call.Refuse(cmp.Or(a.Code, http.StatusInternalServerError))
	},
}
