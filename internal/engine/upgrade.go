package engine

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// onPrevious names the controllers that a scenario starts on their previous release.
func (c *controllerSet) onPrevious(s *scenario.Scenario) (names []string) {
	for _, op := range c.Operators {
		if op.StartsOnPrevious(s) {
			names = append(names, op.Name)
		}
	}
	return names
}

// chooseControllers finds the controllers of a scenario. If it upgrades, their previous releases are built, and have
// a say in the choice of clock.
func (j *judgement) chooseControllers(s *scenario.Scenario) (err error) {
	if j.controllers, err = j.engine.controllersOf(s, nil); err != nil {
		return err
	}
	names := j.controllers.onPrevious(s)
	for _, name := range names {
		if err := j.engine.config.Operators[name].Previous.Launcher.Prepare(j.ctx); err != nil {
			return fmt.Errorf("the previous release of controller %s: %w", name, err)
		}
	}
	if names != nil {
		j.controllers, err = j.engine.controllersOf(s, names)
	}
	return err
}

// replayOnPrevious plays a script again, which has turned out to upgrade.
func (j *judgement) replayOnPrevious(main run.Result) run.Result {
	upgrading := *j.job.Scenario
	upgrading.Steps = []scenario.Step{{Verb: step.Upgrade{}}}
	if main.Err = j.chooseControllers(&upgrading); main.Err != nil {
		return main
	}
	config := j.configure(j.job.Scenario, run.Main)
	config.Script, config.OnPrevious = main.Script, j.controllers.onPrevious(&upgrading)
	return j.play(config)
}

// skipsInFreshInstall returns a test for the steps that the baseline of a scenario leaves out so as to be a fresh
// install: the upgrades, and what is expected of the previous release. With a fault, it is the fault that is
// judged, against runs that upgrade too.
func skipsInFreshInstall(s *scenario.Scenario) func(index int) bool {
	last := -1
	for i, each := range s.Steps {
		if scenario.Is[step.Fault](each) {
			return func(int) bool { return false }
		}
		if each.Upgrades() {
			last = i
		}
	}
	return func(index int) bool { return index <= last && (s.Steps[index].Upgrades() || s.Steps[index].Expects()) }
}

// judgeReleases keeps from the new release's findings what is not its doing, and notes what the previous one did wrong.
func (j *judgement) judgeReleases(main *run.Result, findings []verdict.Finding) []verdict.Finding {
	if len(main.OnPrevious) == 0 {
		return findings
	}
	earlier, _ := waive(*main, check.OfPrevious(main.History, main.PreviousRoles)...)
	if slices.ContainsFunc(findings, isErrorOf(scenario.CheckCleanup)) {
		previousOnly := j.playWithout(main.OnPrevious, main.Scenario, func(each scenario.Step) bool {
			return each.Upgrades() || each.Expects() || scenario.Is[step.Fault](each)
		})
		bare := *main.Scenario
		bare.Given = nil
		startUp := j.playWithout(nil, &bare, func(scenario.Step) bool { return true })
		findings = slices.DeleteFunc(findings, func(finding verdict.Finding) bool {
			inherited := check.IsInherited(main.History, finding, previousOnly)
			if inherited {
				earlier = append(earlier, finding)
			}
			return inherited || check.IsInstallation(main.History, finding, startUp)
		})
	}
	for _, finding := range earlier {
		main.Notes = append(main.Notes, fmt.Sprintf("the previous release fails %s, which is not held against the new one: %s", finding.Check, finding.Message))
	}
	return findings
}

// playWithout plays a scenario without some of its steps. The history is empty if the run could not begin.
func (j *judgement) playWithout(onPrevious []string, s *scenario.Scenario, drop func(scenario.Step) bool) *history.History {
	shorter := *s
	shorter.Steps = slices.DeleteFunc(slices.Clone(s.Steps), drop)
	config := j.configure(&shorter, run.OneRelease)
	config.OnPrevious = onPrevious
	if played := j.play(config); played.History != nil {
		return played.History
	}
	return &history.History{}
}
