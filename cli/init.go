package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/scaffold"
	"github.com/rehearse/rehearse/internal/format/jsonschema"
)

func initCommand() *cobra.Command {
	var options scaffold.Options
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a project file and first scenarios for the operator in this folder",
		Long: `Init reads the kustomization, Helm chart or bundle that the operator in this folder ships, and
writes rehearse.yaml, a lifecycle scenario for each of its kinds, and the schema for editors. It builds
and runs the operator in memory, and expects the objects that it saw made. It overwrites nothing.`,
		Example: `  rehearse init && rehearse run scenarios
  rehearse init --manifests charts/shop --go ./cmd/manager --sample examples/store.yaml`,
		Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			options.Schema, options.Backend = jsonschema.Document(), fakes.Backend()
			result, err := scaffold.Init(command.Context(), ".", options)
			for _, file := range result.Written {
				fmt.Println("wrote", file)
			}
			for _, file := range result.Kept {
				fmt.Println("kept ", file)
			}
			console := newConsole(os.Stdout, false)
			for _, run := range result.Runs {
				console.result(run)
			}
			for _, note := range result.Notes {
				fmt.Println(report.Plain(note))
			}
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Manifests, "manifests", "", "`PATH` of the kustomization, chart, file or folder that deploys it (default: looked for)")
	flags.StringVar(&options.Go, "go", "", "its main `PACKAGE` (default: looked for)")
	flags.StringArrayVar(&options.Samples, "sample", nil, "manifest `FILE` to make a scenario of (default: one sample of each kind)")
	return command
}
