package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// selection holds the flags that choose scenarios and their controllers.
type selection struct {
	config                             string
	substitutes, names, tags, skipTags []string
}

func (s *selection) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.config, "config", "", "project `FILE` (default: the nearest rehearse.yaml above each scenario)")
	flags.StringSliceVar(&s.substitutes, "controller", nil, "run one controller in place of another, as `OLD=NEW`")
	flags.StringArrayVar(&s.names, "name", nil, "only the scenario named `TEXT`, or else those with it in their names")
	flags.StringSliceVar(&s.tags, "tag", nil, "only scenarios with one of these `TAGS`")
	flags.StringSliceVar(&s.skipTags, "skip-tag", nil, "no scenario with one of these `TAGS`")

	completeTags := afterCommas(completeFrom(func(one *scenario.Scenario) []string { return one.Tags }))
	mustRegister(
		command.MarkFlagFilename("config", "yaml", "yml"),
		command.RegisterFlagCompletionFunc("name", completeFrom(func(one *scenario.Scenario) []string { return []string{one.Name} })),
		command.RegisterFlagCompletionFunc("tag", completeTags),
		command.RegisterFlagCompletionFunc("skip-tag", completeTags),
	)
}

// completeFrom offers words from the scenarios that the command line names so far.
func completeFrom(words func(*scenario.Scenario) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, paths []string, _ string) ([]string, cobra.ShellCompDirective) {
		scenarios, _ := scenario.Load(paths...) // What could be read will do.
		offered := map[string]bool{}
		for _, one := range scenarios {
			for _, word := range words(one) {
				offered[word] = true
			}
		}
		return slices.Sorted(maps.Keys(offered)), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) suiteConfig(s selection, paths []string) (suite.Config, error) {
	config := suite.Config{
		Paths: paths, ProjectFile: s.config, Builtin: a.builtin, Substitutes: map[string]string{},
		Names: s.names, Tags: s.tags, SkipTags: s.skipTags,
	}
	for _, pair := range s.substitutes {
		old, substitute, _ := strings.Cut(pair, "=")
		if old == "" || substitute == "" {
			return config, driver.BadUsage("--controller takes OLD=NEW, such as foo=foo-runtime, and was given %q", pair)
		}
		if _, repeated := config.Substitutes[old]; repeated {
			return config, driver.BadUsage("--controller gives %s two substitutes", old)
		}
		config.Substitutes[old] = substitute
	}
	return config, nil
}
