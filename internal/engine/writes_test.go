package engine_test

import (
	"testing"

	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

func TestWarns(t *testing.T) {
	const service = "- apply: {apiVersion: v1, kind: Service, metadata: {name: s}, spec: {clusterIP: None, sessionAffinity: ClientIP, ports: [{port: 80}]}, warns: "
	wantPass(t, judge(t, copier(copyOnly), service+"headless}"))
	wantFinding(t, judge(t, copier(copyOnly), service+"deprecated}"), verdict.Fail, scenario.CheckExpect, "headless")
	wantFinding(t, judge(t, copier(copyOnly), service+"headless}", "- {delete: service/s, warns: headless}"), verdict.Fail, scenario.CheckExpect, "drew no warning, and")
}
