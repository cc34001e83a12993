// Package specs runs scenarios under Ginkgo, and has Gomega matchers for what controllers make.
package specs

import (
	"context"
	"regexp"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/internal/app/report"
)

// Run declares one spec for each of the runner's scenarios, labelled with its tags. Call it inside a
// container such as Describe, and close the runner when RunSpecs has returned, which writes
// its reports.
func Run(runner *rehearse.Runner) { declare(runner, runner.Run) }

// Explore is like Run, but each spec explores its scenario.
func Explore(runner *rehearse.Runner) { declare(runner, runner.Explore) }

// notInLabels matches what Ginkgo reserves for its label filters.
var notInLabels = regexp.MustCompile(`[&|!,()/]`)

func declare(runner *rehearse.Runner, judge func(context.Context, rehearse.Scenario) rehearse.Result) {
	for _, scenario := range runner.Scenarios() {
		var labels ginkgo.Labels
		for _, tag := range scenario.Tags {
			labels = append(labels, notInLabels.ReplaceAllString(tag, "-"))
		}
		scenario.Rerun = report.Shell("go", "test", ".", "-ginkgo.focus", regexp.QuoteMeta(scenario.Name)+"$")
		place := types.CodeLocation{FileName: scenario.File, LineNumber: scenario.Line}
		ginkgo.It(scenario.Name, labels, place, func(ctx ginkgo.SpecContext) {
			result := judge(ctx, scenario)
			// Ginkgo has no node that follows a container's specs, so the last spec to run says this.
			if notice, fails := runner.NothingRan(); fails {
				ginkgo.Fail(result.Report + "\n" + notice)
			} else if notice != "" {
				ginkgo.AddReportEntry(notice)
			}
			switch result.Verdict {
			case rehearse.Pass:
				ginkgo.GinkgoWriter.Println(result.Report)
			case rehearse.Skip:
				ginkgo.Skip(result.Report)
			default:
				ginkgo.Fail(result.Report)
			}
		})
	}
}
