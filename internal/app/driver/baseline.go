package driver

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/rehearse/rehearse/internal/app/baseline"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func (d *Driver) openBaseline() (err error) {
	config, path := d.config, d.config.Baseline
	option, update, shard := "Suite.Baseline", "Suite.UpdateBaseline", "Suite.Shard"
	if config.Reports.AsFlags {
		option, update, shard = "--baseline", "--update-baseline", "--shard"
	}
	switch {
	case path == "" && config.UpdateBaseline:
		return BadUsage("%s needs %s, to name the file", update, option)
	case path == "":
		return nil
	case path[0] == '-' || filepath.Base(path) == project.FileName || config.UpdateBaseline && report.IsStream(path):
		return BadUsage("%s takes the file of known findings, and was given %s", option, path)
	case config.UpdateBaseline && config.Shard != nil:
		return BadUsage("%s does not go with %s: one shard would replace what another wrote", update, shard)
	}
	d.baseline, err = baseline.Open(path, baseline.Options{
		Update: config.UpdateBaseline, Strict: config.Strict, Budgeted: config.Budget > 0, Sharded: config.Shard != nil,
	})
	if errors.Is(err, fs.ErrNotExist) {
		return BadUsage("the baseline %s does not exist; %s writes it", path, update)
	} else if err != nil {
		return report.MaskMistakes(err, nil)
	}
	if config.UpdateBaseline {
		if err := report.CheckPath(path); err != nil {
			return fmt.Errorf("%s: %w", option, err)
		}
	}
	return config.Reports.Protect(func(other string) bool { return report.Target(other) == report.Target(path) })
}

// known returns the test of whether a task's finding is in the baseline. There is none for an update,
// which needs every finding confirmed.
func (d *Driver) known(task *Task) func(verdict.Finding) bool {
	if d.baseline == nil || d.config.UpdateBaseline {
		return nil
	}
	var answers sync.Map
	return func(finding verdict.Finding) bool {
		key := fmt.Sprint(finding.Cause, finding.Severity, len(finding.Also))
		answer, asked := answers.Load(key)
		if !asked {
			// The file has causes as reports have them, with secrets masked.
			s := task.Scenario
			alone := report.Convert(verdict.Result{Scenario: s.Name, Controllers: s.Controllers, Findings: []verdict.Finding{finding}}, d.origin(task))
			answer = d.baseline.Knows(alone, alone.Findings[0])
			answers.Store(key, answer)
		}
		return answer == true
	}
}

// UpdateBaseline writes the baseline if that was asked for, and then returns a line that says so.
func (d *Driver) UpdateBaseline() (string, error) {
	if !d.config.UpdateBaseline {
		return "", nil
	}
	added, dropped, err := d.baseline.Update()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("baseline %s: %d added, %d dropped", d.config.Baseline, added, dropped), nil
}
