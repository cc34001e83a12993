package driver

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/app/inputs"
	"github.com/rehearse/rehearse/internal/app/report"
)

// toStdout, as a report's file, means standard output.
const toStdout = "-"

// Reports names the report files to write. An empty path is not wanted.
type Reports struct {
	JSON, JUnit, HTML string
	// AsFlags makes errors speak of --json rather than Suite.JSON.
	AsFlags bool
}

type reportFile struct {
	option, path string
	format       report.Format
}

func (r Reports) wanted() []reportFile {
	option := func(name string) string {
		if r.AsFlags {
			return "--" + strings.ToLower(name)
		}
		return "Suite." + name
	}
	all := []reportFile{{option("JSON"), r.JSON, report.JSON}, {option("JUnit"), r.JUnit, report.JUnit}, {option("HTML"), r.HTML, report.HTML}}
	return slices.DeleteFunc(all, func(file reportFile) bool { return file.path == "" })
}

// UseStdout reports whether a report goes to standard output.
func (r Reports) UseStdout() bool {
	return slices.ContainsFunc(r.wanted(), func(file reportFile) bool { return file.path == toStdout || file.path == "/dev/stdout" })
}

// Check refuses a report that could not be written, or that would replace another of these
// reports or a file that is read.
func (r Reports) Check(read *inputs.Files) error {
	for _, file := range r.wanted() {
		// `run --json *.yaml` would replace the first scenario.
		if extension := strings.ToLower(filepath.Ext(file.path)); extension == ".yaml" || extension == ".yml" || file.path != toStdout && file.path[0] == '-' {
			return BadUsage("%s takes the file to write the report to, and was given %s", file.option, file.path)
		}
		if file.path != toStdout {
			if err := report.CheckPath(file.path); err != nil {
				return err
			}
		}
	}
	// Only now that the folders exist does each path lead where it will.
	optionOf := map[string]string{}
	for _, file := range r.wanted() {
		target := "/dev/stdout"
		if file.path != toStdout {
			target = report.Target(file.path)
		}
		if other, taken := optionOf[target]; taken {
			return BadUsage("%s and %s name the same file", other, file.option)
		}
		optionOf[target] = file.option
	}
	return r.Protect(func(path string) bool { return read.Has(path) || !report.IsReport(path) && inputs.LooksLikeOne(path) })
}

// Protect refuses a report that would replace an input.
func (r Reports) Protect(isInput func(path string) bool) error {
	for _, file := range r.wanted() {
		if file.path != toStdout && !report.IsStream(file.path) && isInput(file.path) {
			return BadUsage("%s takes the file to write the report to, and was given %s, which is an input and would be lost", file.option, file.path)
		}
	}
	return nil
}

// Write saves each report that is wanted.
func (r Reports) Write(from *report.Report) error {
	var problems []error
	for _, file := range r.wanted() {
		if file.path == toStdout {
			problems = append(problems, file.format(os.Stdout, from))
		} else {
			problems = append(problems, report.Save(file.path, file.format, from))
		}
	}
	return errors.Join(problems...)
}
