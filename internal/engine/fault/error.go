package fault

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var errorFault = Kind{
	Name: scenario.FaultError, Takes: []string{"code", "retryAfter", "times", "mock", "nth"},
	OnCall: func(a *Armed, call *tap.Call) (*http.Response, error) {
		response, err := call.Refuse(cmp.Or(a.Code, http.StatusInternalServerError))
		if err == nil && a.RetryAfter > 0 {
			response.Header.Set("Retry-After", strconv.Itoa(int(a.RetryAfter.Seconds())))
		}
		return response, err
	},
}
