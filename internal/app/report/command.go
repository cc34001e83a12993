package report

import (
	"strings"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

// MaskCommand hides a run's secrets, and those that its arguments name, in the words of a user's command.
func MaskCommand(words []string, run verdict.Result, origin Origin) []string {
	found := findSecrets(run, origin)
	found.values.AddLaunch(nil, words)
	return found.masker().texts(words)
}

// CommandName puts the words of a command on one short line.
func CommandName(words []string) string {
	const longest = 100
	return clip(strings.Join(strings.Fields(strings.Join(words, " ")), " "), longest)
}
