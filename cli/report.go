package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/app/inputs"
	"github.com/rehearse/rehearse/internal/app/report"
)

// reportFlags holds the flags that name the reports to write.
type reportFlags struct {
	driver.Reports
	quiet bool
}

func (r *reportFlags) register(command *cobra.Command) {
	r.AsFlags = true
	flags := command.Flags()
	flags.StringVar(&r.JSON, "json", "", "write the JSON report to `FILE`, or with - to standard output")
	flags.StringVar(&r.JUnit, "junit", "", "write JUnit XML to `FILE`")
	flags.StringVar(&r.HTML, "html", "", "write a self-contained page with timelines to `FILE`")
	flags.BoolVar(&r.quiet, "quiet", false, "print no results or progress, only errors")
}

// textStream keeps the text out of the way of a report on standard output. It is nil for no text.
func (r *reportFlags) textStream() *os.File {
	if r.quiet {
		return nil
	}
	if r.UseStdout() {
		return os.Stderr
	}
	return os.Stdout
}

func (a *app) reportCommand() *cobra.Command {
	var files reportFlags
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
			if err := files.Check(inputs.Named(paths...)); err != nil {
				return err
			}
			// `report --html *.json` would replace the first report with a page.
			if err := files.Protect(func(path string) bool {
				_, unread := report.Read(path)
				return path != files.JSON && unread == nil
			}); err != nil {
				return err
			}
			console := newConsole(files.textStream(), len(merged.Backends) > 1)
			for _, result := range merged.Results {
				console.result(result)
			}
			console.summary(merged)
			a.outcome = merged.Outcome()
			if err := files.Write(merged); err != nil {
				return noVerdict{err}
			}
			return filterError(merged)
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
