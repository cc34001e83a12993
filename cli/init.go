package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/scaffold"
	"github.com/rehearse/rehearse/internal/format/jsonschema"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a project file and a first scenario for the operator in this folder",
		Long: `Init reads the kubebuilder or operator-sdk project in this folder, and writes rehearse.yaml,
a lifecycle scenario made from config/samples, and the schema for editors. It overwrites nothing.`,
		Example: `  rehearse init && rehearse run scenarios`,
		Args:    noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			result, err := scaffold.Init(command.Context(), ".", scaffold.Options{Schema: jsonschema.Document()})
			for _, file := range result.Written {
				fmt.Println("wrote", file)
			}
			for _, file := range result.Kept {
				fmt.Println("kept ", file)
			}
			for _, note := range result.Notes {
				fmt.Println(report.Plain(note))
			}
			return err
		},
	}
}
