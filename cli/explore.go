package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/app/report"
)

func (a *app) exploreCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "explore PATH...",
		Short: "Rerun scenarios with faults and variations, to find what they do not mention",
		Long: `Explore runs each scenario, and then again with errors, lost replies, crashes and
conflicts at each write and external call, with stale and dropped watches, and with
variations such as a deleted child. Each finding is confirmed, shrunk and explained step by step.

With no --budget it tries every such plan. With one, it goes on to seeded interleavings
and pairs of faults, and stops when the time is spent.`,
		Example: `  rehearse explore scenarios
  rehearse explore scenarios --budget 5m --out findings
  rehearse explore scenarios/mailgun --controller mailgun=mailgun-tutorial --fail-fast
  rehearse explore scenarios --only crash-after,Deployment --list
  rehearse explore scenarios --baseline known.yaml --update-baseline
  rehearse explore scenarios --shard 0/3 --json shard-0.json`,
		Args: needs("scenario file or folder"),
		RunE: func(command *cobra.Command, paths []string) error {
			if o.Budget < 0 || o.Budget == 0 && command.Flags().Changed("budget") {
				return driver.BadUsage("--budget must be more than zero")
			}
			for i, word := range o.Plans.Only {
				o.Plans.Only[i] = strings.TrimSpace(word)
			}
			if command.Flags().Changed("only") && (len(o.Plans.Only) == 0 || slices.Contains(o.Plans.Only, "")) {
				return driver.BadUsage("--only takes words with commas between them, and was given an empty one")
			}
			if o.Out != "" && !o.Plans.List {
				if err := report.CheckPath(filepath.Join(o.Out, "replay.yaml")); err != nil {
					return fmt.Errorf("--out: %w", err)
				}
			}
			return a.judge(command, driver.Explore, paths, &o)
		},
	}
	command.Flags().DurationVar(&o.Budget, "budget", 0, "`DURATION` to share among the scenarios")
	command.Flags().StringVar(&o.Out, "out", "", "`DIR` in which to save a replayable scenario for each finding")
	command.Flags().BoolVar(&o.Plans.List, "list", false, "list the plans, and run none")
	command.Flags().StringVar(&o.Plans.ID, "plan", "", "run only the plan with this `ID`")
	command.Flags().StringSliceVar(&o.Plans.Only, "only", nil, "only plans with these `WORDS`: tiers, faults, variations, numbers of steps or kinds")
	mustRegister(command.MarkFlagDirname("out"))
	o.register(command)
	return command
}
