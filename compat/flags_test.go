package compat

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	subcommandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) `)
	flagLine       = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  .*?(?:\(default ([^)]*)\))?$`)
)

// sampleValues tell the types of flags apart, which the help does not name. The last is no valid
// list, so only a flag that keeps its value whole takes it.
var sampleValues = []string{"true", "4294967296", "90s", "word", `a,"b`}

// listHelp lists what a command's help says, and returns its flags and subcommands.
func listHelp(features listing, name, help string) (flags, subcommands []string) {
	features.add(name, "command")
	_, flagsPart, _ := strings.Cut(help, "\nFlags:\n")
	for _, match := range flagLine.FindAllStringSubmatch(flagsPart, -1) {
		shorthand, flag, value, byDefault := match[1], match[2], match[3], match[4]
		subject := name + " " + flag
		if shorthand != "" {
			features.add(subject, "shorthand %s", shorthand)
		}
		if value == "" {
			features.add(subject, "needs no value")
		}
		features.add(subject, "default %s", cmp.Or(byDefault, "zero"))
		if flag != "--help" {
			flags = append(flags, flag)
		}
	}
	_, commandsPart, _ := strings.Cut(help, "\nAvailable Commands:\n")
	commandsPart, _, _ = strings.Cut(commandsPart, "\n\n")
	for _, match := range subcommandLine.FindAllStringSubmatch(commandsPart, -1) {
		subcommands = append(subcommands, match[1])
	}
	return flags, subcommands
}

// listCommand lists a command and those below it. Given a release's listing, it tries only the values that the release took.
func listCommand(t *testing.T, features, release listing, path ...string) {
	name := strings.Join(append([]string{"rehearse"}, path...), " ")
	// Flags are parsed before --help is obeyed, and nothing runs.
	helpWith := func(args ...string) call { return in(".", slices.Concat(path, args, []string{"--help"})...) }
	flags, subcommands := listHelp(features, name, helpWith().exits(t, 0).stdout)
	for _, value := range sampleValues {
		var args []string
		for _, flag := range flags {
			if release == nil || release[name+" "+flag+": takes "+value] {
				args = append(args, flag+"="+value)
			}
		}
		takesAll := len(args) == 0 || helpWith(args...).run(t).code == 0
		for _, arg := range args {
			if takesAll || helpWith(arg).run(t).code == 0 {
				features.add(name+" "+strings.TrimSuffix(arg, "="+value), "takes %s", value)
			}
		}
	}
	for _, subcommand := range subcommands {
		listCommand(t, features, release, append(slices.Clone(path), subcommand)...)
	}
}

func TestSubcommandsAndFlagsAreKept(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release string) {
		released, today := readListing(t, filepath.Join(release, "command.txt")), listing{}
		listCommand(t, today, released)
		failOn(t, released.lostIn(today))
	})
}

func TestBreaksOfFlagsAreToldFromOtherChanges(t *testing.T) {
	const help = `Usage:
  rehearse run PATH... [flags]

Flags:
      --seed N       N decides the order (default 1)
      --parallel N   N runs at once (default: one a processor)
  -q, --quiet        print nothing
`
	released := listing{}
	listHelp(released, "run", help)
	for name, tc := range map[string]struct {
		edits []string
		want  string
	}{
		"the wording changes":    {[]string{"N decides", "it picks", "--seed N", "--seed NUMBER", "one a", "two a"}, ""},
		"a shorthand is added":   {[]string{"    --seed", "-s, --seed"}, ""},
		"a flag is renamed":      {[]string{"--parallel", "--jobs"}, "run --parallel: default zero"},
		"a default changes":      {[]string{"default 1", "default 2"}, "run --seed: default 1 (now: default 2)"},
		"a default appears":      {[]string{"nothing", "nothing (default true)"}, "run --quiet: default zero"},
		"a shorthand goes":       {[]string{"-q,", "   "}, "run --quiet: shorthand -q"},
		"a switch needs a value": {[]string{"--quiet", "--quiet LEVEL"}, "run --quiet: needs no value"},
	} {
		t.Run(name, func(t *testing.T) {
			today := listing{}
			listHelp(today, "run", edited(t, help, tc.edits...))
			wantBreak(t, released.lostIn(today), tc.want)
		})
	}
}
