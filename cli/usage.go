package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/base/suggest"
)

// flagValues says what each type of flag takes, in place of its parser's complaint.
var flagValues = map[string]string{
	"int": "a whole number", "int64": "a whole number", "bool": "true or false", "duration": "a duration with its unit, such as 30s or 5m",
}

func explainFlagError(command *cobra.Command, err error) error {
	if invalid, isInvalid := errors.AsType[*pflag.InvalidValueError](err); isInvalid {
		if flag := invalid.GetFlag(); flagValues[flag.Value.Type()] != "" {
			return driver.BadUsage("--%s takes %s, and was given %q", flag.Name, flagValues[flag.Value.Type()], invalid.GetValue())
		}
	}
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	if !isUnknown {
		return driver.UsageError{Err: err}
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return driver.BadUsage("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), names))
}

// conflicts lists the flags of run and explore that do not go together.
var conflicts = []struct{ flag, other, why string }{
	{"plan", "only", "the ID already chooses the plan"},
	{"plan", "shard", "one plan cannot be split"},
	{"list", "budget", "no plan runs"},
	{"list", "out", "no plan runs"},
	{"list", "update-baseline", "no plan runs"},
	{"update-baseline", "fail-fast", "an update takes every finding for known"},
}

// checkCombination also refuses an empty value, as an unset variable gives, where it would turn a flag off.
func checkCombination(flags *pflag.FlagSet) error {
	given := func(name string) bool {
		return flags.Changed(name) && (flags.Lookup(name).Value.Type() != "bool" || flags.Lookup(name).Value.String() == "true")
	}
	for _, name := range []string{"plan", "baseline"} {
		if given(name) && flags.Lookup(name).Value.String() == "" {
			return driver.BadUsage("--%s was given an empty value", name)
		}
	}
	for _, conflict := range conflicts {
		if given(conflict.flag) && given(conflict.other) {
			return driver.BadUsage("--%s does not go with --%s: %s", conflict.flag, conflict.other, conflict.why)
		}
	}
	return nil
}

// needs refuses a command line with no arguments.
func needs(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return driver.BadUsage("name at least one %s", what)
		}
		if slices.Contains(args, "") {
			return driver.BadUsage("an argument is empty, and should name a %s", what)
		}
		return nil
	}
}

func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return driver.BadUsage("%s takes no arguments, and was given %q", command.Name(), args[0])
	}
	return nil
}

// mustRegister is for cobra's errors about a flag that does not exist, which is a bug here.
func mustRegister(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

// afterCommas completes the last item of a list. A shell offers only words that begin with all that was typed.
func afterCommas(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		items, directive := complete(command, args, typed)
		var words []string
		for _, item := range items {
			words = append(words, typed[:strings.LastIndex(typed, ",")+1]+item)
		}
		return words, directive
	}
}

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script",
		Example: `  source <(rehearse completion bash)
  rehearse completion zsh > "${fpath[1]}/_rehearse"
  rehearse completion fish > ~/.config/fish/completions/rehearse.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(needs("shell: bash, zsh or fish"), cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			switch root, out := command.Root(), command.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			default:
				return root.GenFishCompletion(out, true)
			}
		},
	}
}
