package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/serve"
	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/format/project"
)

func (a *app) serveCommand() *cobra.Command {
	var options serve.Options
	var projectFile string
	var controllers []string
	command := &cobra.Command{
		Use:   "serve --kubeconfig FILE",
		Short: "Serve the in-memory API on loopback, for kubectl and other clients",
		Long: `Serve runs the in-memory API and the simulated cluster until it is interrupted, with the
project's CRDs installed and no controller running. It writes the kubeconfig once it is ready.`,
		Example: `  rehearse serve --kubeconfig fake.kubeconfig &
  kubectl --kubeconfig fake.kubeconfig apply -f config/samples`,
		Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			if options.Kubeconfig == "" {
				return driver.BadUsage("name the file to write with --kubeconfig")
			}
			config := suite.Config{ProjectFile: cmp.Or(projectFile, project.Find(".")), Builtin: a.builtin}
			group, err := suite.Resolve(command.Context(), config, controllers)
			if err != nil {
				return err
			}
			installed := map[string]bool{}
			for _, name := range slices.Sorted(maps.Keys(group.Operators)) {
				for _, crd := range group.Operators[name].CRDs {
					if !installed[crd.Name] {
						installed[crd.Name], options.CRDs = true, append(options.CRDs, crd)
					}
				}
			}
			options.Ready = func(url string) {
				fmt.Printf("serving at %s; try: %s\n", url, report.Shell("kubectl", "--kubeconfig", options.Kubeconfig, "get", "namespaces"))
			}
			if err = serve.Run(command.Context(), options); err != nil && !errors.As(err, new(*serve.InputError)) {
				return noVerdict{err}
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "`FILE` to write the kubeconfig to")
	flags.StringVar(&options.Address, "address", "", "loopback `HOST:PORT` to listen on (default: a free port)")
	flags.StringVar(&projectFile, "config", "", "project `FILE` (default: the nearest rehearse.yaml)")
	flags.StringSliceVar(&controllers, "crds-of", nil, "install the CRDs of these `CONTROLLERS` (default: all of the project's)")
	return command
}
