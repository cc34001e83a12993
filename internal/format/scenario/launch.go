package scenario

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// This file checks how a controller is launched, which scenarios and project files both say.

// CheckWords refuses a whole command line in one string under a key, which no shell is there to split.
func CheckWords(source *yamlfile.Node, key string, mistakes *yamlfile.Mistakes) {
	if node := source.Get(key); node != nil && node.Kind == yamlfile.Scalar && strings.ContainsAny(node.Text, " \t\n") {
		mistakes.Add(node.At, "%s takes a list of words, since no shell splits it: [%s]", key, strings.Join(strings.Fields(node.Text), ", "))
	}
}

// CheckEnv refuses variables that a process cannot have, or that would lead it to another cluster.
func CheckEnv(env *yamlfile.Node, mistakes *yamlfile.Mistakes) {
	for _, variable := range env.Entries() {
		switch {
		case variable.Key == "" || strings.Contains(variable.Key, "="):
			mistakes.Add(variable.At, "%q cannot name an environment variable: write NAME: value", variable.Key)
		case variable.Key == "KUBECONFIG" && variable.Value.Text != "" && variable.Value.Text != "${KUBECONFIG}":
			mistakes.Add(variable.At, "KUBECONFIG is set for the controller, and another would lead it away from the run: leave it out")
		}
	}
}

// UnknownLaunchVariable says why a controller's command, args or env cannot hold a variable, or
// returns "". The caller checks the names of mocks.
func UnknownLaunchVariable(name string) string {
	_, isMock := MockOf(name)
	if isMock || name == "NAMESPACE" || slices.Contains(launchNames, name) || strings.HasPrefix(name, "PORT.") || strings.HasPrefix(name, "env.") {
		return ""
	}
	if name == "PORT" {
		return "unknown variable ${PORT}; a free port has a name, as in ${PORT.health}"
	}
	return unknownVariable(name, append([]string{"NAMESPACE", "PORT.name", "env." + name}, launchNames...))
}

func (r *Reader) checkLaunchVariables(node *yamlfile.Node) {
	r.eachVariable(node, func(node *yamlfile.Node, name string) {
		if complaint := UnknownLaunchVariable(name); complaint != "" {
			r.Add(node.At, "%s", complaint)
		}
	})
}
