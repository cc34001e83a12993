package simulator_test

import (
	"testing"

	"github.com/rehearse/rehearse/internal/backend/simulator"
)

func TestAJobCountsFailuresAsAClusterDoes(t *testing.T) {
	const failed = "status: {phase: Failed}"
	for name, test := range map[string]func(*fixture){
		"a failed pod that has gone": func(f *fixture) {
			f.job("backoffLimit: 1")
			f.settle()
			first := f.list("pods")[0]
			f.patch(first, "status", failed)
			f.Delete(first, background)
			f.expect("jobs", "run active=1 failed=1")
			f.patch(f.list("pods")[0], "status", failed)
			f.expect("jobs", "run failed=2 Failed FailureTarget")
		},
		"a running pod that is deleted, but not one that a suspension stops": func(f *fixture) {
			job := f.job("backoffLimit: 0")
			f.settle()
			f.patch(f.list("pods")[0], "status", "status: {phase: Running}")
			f.patch(job, "", "spec: {suspend: true}")
			f.expect("jobs pods", "run Suspended")
			f.patch(job, "", "spec: {suspend: false}")
			f.expect("jobs", "run active=1")
			f.Delete(f.list("pods")[0], background)
			f.expect("jobs pods", "run failed=1 Failed FailureTarget")
		},
		"restarts in place": func(f *fixture) {
			f.Create("job", "{metadata: {name: run}, spec: {backoffLimit: 2, template: {spec: {restartPolicy: OnFailure, containers: [{name: task, image: task}]}}}}")
			f.settle()
			for _, step := range [][2]string{{"1", "run active=1"}, {"2", "run failed=1 Failed FailureTarget"}} {
				f.patch(f.list("pods")[0], "status", "status: {phase: Running, containerStatuses: [{name: task, image: task, imageID: '', ready: false, restartCount: "+step[0]+"}]}")
				f.expect("jobs", step[1])
			}
		},
		"each index by itself": func(f *fixture) {
			f.job("completionMode: Indexed, completions: 2, backoffLimitPerIndex: 0")
			f.settle()
			f.patch(f.list("pods")[0], "status", failed)
			f.expect("jobs", "run active=1 failed=1")
			f.patch(f.list("pods")[1], "status", "status: {phase: Succeeded}")
			f.expect("jobs", "run succeeded=1 failed=1 completedIndexes=1 Failed FailureTarget")
			f.wantField("job", "status.failedIndexes", "0")
		},
	} {
		t.Run(name, func(t *testing.T) { test(onFake(t, simulator.Options{ManualWorkloads: true})) })
	}
}
