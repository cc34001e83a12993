// Package driver runs a suite of scenarios on its backends and reports on it. The command and the Go
// API are both built on it.
package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/app/baseline"
	"github.com/rehearse/rehearse/internal/app/inputs"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Config says what to run, and how.
type Config struct {
	Suite suite.Config
	// Backends are not yet started.
	Backends                                 []backend.Backend
	Seed                                     int64
	Strict, FailFast, RealClock, NoShortcuts bool
	// Parallel is how many runs go at once. Zero chooses by the number of processors.
	Parallel int
	Shard    *report.Shard
	// Budget is the time to explore for: in all for JudgeAll, and on each backend for Judge.
	Budget time.Duration
	// Out is the folder for replays.
	Out string
	// Plans chooses among the plans of JudgeAll's explorations.
	Plans Plans
	// Baseline is the file of known findings. UpdateBaseline lets the method of that name write it.
	Baseline       string
	UpdateBaseline bool
	Reports        Reports
	// OtherInputs are files beside the suite's that no report may replace.
	OtherInputs []string
	// Workers runs Go controllers in copies of this program, which must call Work when IsWorker.
	Workers bool
}

// UsageError is a mistake in a flag, or in a field of a Suite.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }

// BadUsage formats a UsageError.
func BadUsage(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Driver is a loaded suite. Its backends start when first needed. It is safe for concurrent use.
type Driver struct {
	// Tasks has every selected scenario, whatever its shard.
	Tasks []*Task

	config  Config
	began   time.Time
	suite   *suite.Suite
	inputs  func() *inputs.Files
	targets []*target
	// goGroup holds the Go controllers, for scenarios written in Go.
	goGroup func() (*suite.Group, error)
	results results
	// folders holds a function that returns the scenarios of each folder.
	folders sync.Map
	// baseline is nil when there is none.
	baseline *baseline.Baseline
}

// Task is a scenario with its controllers.
type Task struct {
	Scenario *scenario.Scenario
	index    int
	group    *suite.Group
}

// Open checks the reports' paths, and reads and lints the scenarios.
func Open(ctx context.Context, config Config) (*Driver, error) {
	self, err := os.Executable()
	if err != nil && config.Workers {
		return nil, err
	}
	read := inputs.Named(slices.Concat([]string{self, config.Suite.ProjectFile}, config.OtherInputs, config.Suite.Paths)...)
	if err := config.Reports.Check(read); err != nil {
		return nil, err
	}
	d := &Driver{config: config, began: time.Now(), suite: &suite.Suite{}}
	if err := d.openBaseline(); err != nil {
		return nil, err
	}
	d.results.judged, d.results.asked = map[resultKey]judged{}, map[Mode]map[*Task]bool{}
	d.inputs = sync.OnceValue(func() *inputs.Files { return inputs.Of(config.Suite.Paths, d.suite) })
	d.goGroup = sync.OnceValues(func() (*suite.Group, error) {
		return suite.Resolve(context.WithoutCancel(ctx), config.Suite, d.goControllers())
	})
	for _, b := range config.Backends {
		d.targets = append(d.targets, newTarget(b, config, self))
	}
	if config.Workers {
		d.targets[0].pool.Warm() // The first worker starts up while the files are read.
	}
	if err := d.load(ctx); err != nil {
		_ = d.Close() // No backend has started.
		return nil, err
	}
	return d, nil
}

func (d *Driver) load(ctx context.Context) (err error) {
	paths := d.config.Suite.Paths
	if len(paths) == 0 {
		return nil
	}
	if d.suite, err = suite.Load(ctx, d.config.Suite); err != nil {
		return report.MaskMistakes(err, paths)
	}
	for index, s := range d.suite.Scenarios {
		d.Tasks = append(d.Tasks, &Task{Scenario: s, index: index, group: d.suite.GroupOf(s)})
	}
	// An earlier report may lie among the scenarios.
	return d.config.Reports.Protect(func(path string) bool {
		_, absent := os.Stat(path)
		return absent == nil && !report.IsReport(path) && d.inputs().Has(path)
	})
}

func (d *Driver) goControllers() (names []string) {
	for _, controller := range d.config.Suite.Controllers {
		names = append(names, controller.Name)
	}
	return names
}

// Close stops the workers and the backends.
func (d *Driver) Close() error {
	var problems []error
	for _, on := range d.targets {
		problems = append(problems, on.stop())
	}
	return errors.Join(problems...)
}
