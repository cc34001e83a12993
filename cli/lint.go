package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/format/jsonschema"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

func (a *app) lintCommand() *cobra.Command {
	var chosen selection
	command := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Report every mistake in scenarios, without starting a controller",
		Example: `  rehearse lint scenarios
  rehearse lint findings --config operator/rehearse.yaml`,
		Args: needs("scenario file or folder"),
		RunE: func(command *cobra.Command, paths []string) error {
			config, err := a.suiteConfig(chosen, paths)
			if err != nil {
				return err
			}
			loaded, err := suite.Load(command.Context(), config)
			if err != nil {
				return report.MaskMistakes(err, paths)
			}
			printWarnings(loaded.Scenarios, paths)
			noun := "scenarios"
			if len(loaded.Scenarios) == 1 {
				noun = "scenario"
			}
			_, err = fmt.Printf("no mistakes in %d %s\n", len(loaded.Scenarios), noun)
			return err
		},
	}
	chosen.register(command)
	return command
}

// printWarnings prints each once, though the scenarios of a file share some.
func printWarnings(scenarios []*scenario.Scenario, paths []string) {
	var warnings []error
	seen := map[yamlfile.Mistake]bool{}
	for _, s := range scenarios {
		for _, doubt := range s.Warnings {
			if !seen[doubt] {
				seen[doubt] = true
				warnings = append(warnings, &yamlfile.Mistake{At: doubt.At, Message: "warning: " + doubt.Message})
			}
		}
	}
	if len(warnings) > 0 {
		fmt.Fprintln(os.Stderr, report.Plain(report.MaskMistakes(errors.Join(warnings...), paths).Error()))
	}
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenarios and project files, for editors",
		Example: `  rehearse schema > schema.json
  # and then, as the first line of a scenario:
  # yaml-language-server: $schema=../schema.json`,
		Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			_, err := os.Stdout.Write(jsonschema.Document())
			return err
		},
	}
}
