// Package run plays a scenario once: it opens a world, plays the steps, and cleans up. What each step does
// is in package step.
package run

import (
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/check/nearmiss"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// Purpose says why a scenario is played.
type Purpose int

const (
	// Main plays it as written, and then cleans up.
	Main Purpose = iota
	// Probing forces reconciles at each checkpoint. They would hide a missing watch, so this run judges
	// nothing else.
	Probing
	// Baseline plays it without its faults, to compare with.
	Baseline
	// Control plays only its steps, whatever becomes of its expectations.
	Control
	// OneRelease plays it without its upgrade, to see what that release leaves behind by itself.
	OneRelease
)

// Controllers is a set of controllers that run side by side, and what their runs share.
type Controllers struct {
	Operators []*operator.Operator
	CRDs      []*apiextensionsv1.CustomResourceDefinition
	Kinds     *kinds.Kinds
	Mocks     map[string]mock.Definition
	// InProcess says that all of them are Go functions.
	InProcess bool
}

// ReadyConditions returns those that the controllers name.
func (c *Controllers) ReadyConditions() check.ReadyConditions {
	named := check.ReadyConditions{}
	for _, op := range c.Operators {
		named[op.Name] = op.ReadyConditions
	}
	return named
}

// Config describes one run.
type Config struct {
	Backend     backend.Backend
	Controllers *Controllers
	// Quiet overrides the real clock's quiet period.
	Quiet    time.Duration
	Scenario *scenario.Scenario
	// OnPrevious names the controllers that start on their previous release.
	OnPrevious []string
	// Script, if set, gives the steps one by one.
	Script   func(*Live)
	Seed     int64
	Purpose  Purpose
	Baseline *check.Baseline
	// Convergence, if set, is waited for after each edit.
	Convergence *check.Convergence
	// FaultFree says that the run has no fault of its own, and is compared with the baseline to find a race.
	FaultFree bool
	// Patient lets the controller's own timers fire before each probe.
	Patient bool
	// NoShortcuts is the job's.
	NoShortcuts bool
	// Offset starts the run later on the virtual clock, so that times differ between runs.
	Offset time.Duration
}

// Result is what became of a run.
type Result struct {
	Config
	Clock   history.Clock
	History *history.History
	// Roles holds the role of each controller that ships one, and PreviousRoles that of the release that it started on.
	Roles, PreviousRoles map[string]*rbac.Role
	// Findings are the failed steps, which the history alone does not show.
	Findings []verdict.Finding
	Absences []nearmiss.Absence
	Notes    []string
	// Stopped says where the run ended, if that was before its end. Begun counts the steps that it reached.
	Stopped string
	Begun   int
	// AllStepsPlayed may be true of a run that then stopped in its clean-up.
	AllStepsPlayed bool
	// Unfired says that a fault never fired.
	Unfired bool
	// Leaked says that a controller did not return when it was stopped.
	Leaked bool
	// Err means that the run gives no verdict.
	Err error

	// timedOut holds the steps that waited in vain for a recovery on the real clock, and waited how long each did.
	timedOut []int
	waited   time.Duration
}

// Waivers returns those that apply to a controller's findings, or with "" to anyone's.
func (c Config) Waivers(controller string) []scenario.Waiver {
	waivers := c.Scenario.Allow
	for _, op := range c.Controllers.Operators {
		if controller == "" || controller == op.Name {
			waivers = slices.Concat(waivers, op.Allow)
		}
	}
	return waivers
}

func (c Config) mayWaive(name scenario.Check) bool {
	return slices.ContainsFunc(c.Waivers(""), func(waiver scenario.Waiver) bool { return waiver.Check == name })
}
