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
