package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/inputs"
	"github.com/rehearse/rehearse/internal/report"
)

// toStdout, as a report's file, means standard output.
const toStdout = "-"

// reportFiles holds the flags that name the reports to write.
type reportFiles struct {
	json, junit, html string
	quiet             bool
}

type reportFile struct {
	flag, path string
	format     report.Format
}

func (r *reportFiles) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&r.json, "json", "", "write the JSON report to `FILE`, or with - to standard output")
	flags.StringVar(&r.junit, "junit", "", "write JUnit XML to `FILE`")
	flags.StringVar(&r.html, "html", "", "write a self-contained page with timelines to `FILE`")
	flags.BoolVar(&r.quiet, "quiet", false, "print no results or progress, only errors")
}

func (r *reportFiles) wanted() []reportFile {
	all := []reportFile{{"--json", r.json, report.JSON}, {"--junit", r.junit, report.JUnit}, {"--html", r.html, report.HTML}}
	return slices.DeleteFunc(all, func(file reportFile) bool { return file.path == "" })
}

// textStream keeps the text out of the way of a report on standard output. It is nil for no text.
func (r *reportFiles) textStream() *os.File {
	if r.quiet {
		return nil
	}
	if slices.ContainsFunc(r.wanted(), func(file reportFile) bool { return file.path == toStdout || file.path == "/dev/stdout" }) {
		return os.Stderr
	}
	return os.Stdout
}

// check refuses a report that could not be written, or that would replace another report of this
// command or one of the files that it reads.
func (r *reportFiles) check(read *inputs.Files) error {
	for _, file := range r.wanted() {
		// `run --json *.yaml` would replace the first scenario.
		if extension := strings.ToLower(filepath.Ext(file.path)); extension == ".yaml" || extension == ".yml" || file.path != toStdout && file.path[0] == '-' {
			return badUsage("%s takes the file to write the report to, and was given %s", file.flag, file.path)
		}
		if file.path != toStdout {
			if err := report.CheckPath(file.path); err != nil {
				return err
			}
		}
	}
	// Only now that the folders exist does each path lead where it will.
	flagOf := map[string]string{}
	for _, file := range r.wanted() {
		target := "/dev/stdout"
		if file.path != toStdout {
			target = report.Target(file.path)
		}
		if other, taken := flagOf[target]; taken {
			return badUsage("%s and %s name the same file", other, file.flag)
		}
		flagOf[target] = file.flag
	}
	return r.spare(func(path string) bool { return read.Has(path) || !report.IsReport(path) && inputs.LooksLikeOne(path) })
}

// spare refuses a report that would replace an input.
func (r *reportFiles) spare(isInput func(path string) bool) error {
	for _, file := range r.wanted() {
		if file.path != toStdout && !report.IsStream(file.path) && isInput(file.path) {
			return badUsage("%s takes the file to write the report to, and was given %s, which is an input and would be lost", file.flag, file.path)
		}
	}
	return nil
}

func (r *reportFiles) write(from *report.Report) error {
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

func (a *app) reportCommand() *cobra.Command {
	var files reportFiles
	command := &cobra.Command{
		Use:   "report FILE...",
		Short: "Merge the JSON reports of shards, or turn one into another format",
		Long: `Report reads what --json wrote: either one report, or those of all the shards of a run.
It refuses a shard that is missing, repeated, or from another run. Its exit code is the
one that the whole run would have had.`,
		Example: `  rehearse report shard-*.json --junit junit.xml --html report.html
  rehearse report report.json --html report.html`,
		Args: needs("JSON report"),
		RunE: func(_ *cobra.Command, paths []string) error {
			merged, err := merge(paths)
			if err != nil {
				return err
			}
			if err := files.check(inputs.Named(paths...)); err != nil {
				return err
			}
			// `report --html *.json` would replace the first report with a page.
			if err := files.spare(func(path string) bool {
				_, unread := report.Read(path)
				return path != files.json && unread == nil
			}); err != nil {
				return err
			}
			console := newConsole(files.textStream(), len(merged.Backends) > 1)
			for _, result := range merged.Results {
				console.result(result)
			}
			console.summary(merged)
			a.outcome = merged.Outcome()
			if err := files.write(merged); err != nil {
				return noVerdict{err}
			}
			return nil
		},
	}
	files.register(command)
	return command
}

func merge(paths []string) (*report.Report, error) {
	var parts []report.Part
	var problems []error
	for _, path := range paths {
		read, err := report.Read(path)
		parts, problems = append(parts, report.Part{Name: path, Report: read}), append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return report.Merge(parts)
}
