package driver

import (
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// addUnused covers every controller of the suite, even one that this shard did not run, so that
// merging shards is an intersection.
func (d *Driver) addUnused(all *report.Report) {
	for _, group := range d.suite.Groups {
		for _, name := range slices.Sorted(maps.Keys(group.Operators)) {
			var used []int
			usage, cutShort := d.results.of(group, name)
			if cutShort {
				continue
			}
			for _, result := range usage {
				used = append(used, result.UsedRules[name]...)
			}
			if roles, rules := rbac.Unused(group.Operators[name], slices.Compact(slices.Sorted(slices.Values(used)))); len(roles) > 0 {
				all.UnusedRules = append(all.UnusedRules, report.UnusedRules{
					Controller: name, Project: group.ProjectFile, Rules: append([]string{}, rules...), Roles: roles,
				})
			}
			all.UnusedWaivers = append(all.UnusedWaivers, d.unusedWaivers(group, name, usage)...)
		}
	}
}

func (d *Driver) unusedWaivers(group *suite.Group, controller string, usage []verdict.Result) (unused []report.UnusedWaiver) {
	for index, waiver := range group.Operators[controller].Allow {
		one := []scenario.Waiver{waiver}
		judged := len(check.UnusedWaivers(one, usage...)) > 0
		// A shard also lists a waiver that would be unused if another shard judged its check.
		elsewhere := verdict.Result{Checks: []verdict.CheckOutcome{{Check: waiver.Check, Status: verdict.Held}}}
		if judged || d.config.Shard != nil && len(check.UnusedWaivers(one, append(slices.Clip(usage), elsewhere)...)) > 0 {
			unused = append(unused, report.UnusedWaiver{
				Controller: controller, Project: group.ProjectFile, Index: index, At: waiver.At, Waiver: waiver, NotJudged: !judged,
			})
		}
	}
	return unused
}

// of returns the usage of every result that a controller took part in, and whether any of them left
// plans untried or had a known error. The caller holds the mutex.
func (r *results) of(group *suite.Group, controller string) (usage []verdict.Result, cutShort bool) {
	for key, one := range r.judged {
		if (key.task.group == group || key.mode == live) && slices.Contains(key.task.Scenario.Controllers, controller) {
			usage, cutShort = append(usage, one.usage), cutShort || one.reported.Partial() || slices.ContainsFunc(one.reported.Known, isError)
		}
	}
	return usage, cutShort
}

func isError(finding report.Finding) bool { return finding.Severity == verdict.SeverityError }
