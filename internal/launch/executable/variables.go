package executable

import (
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/project"
)

// defaultWebhookPort is where controller-runtime listens unless it is told otherwise.
const defaultWebhookPort = 9443

// callersCluster matches the caller's variables that would lead away from the run.
var callersCluster = regexp.MustCompile(`^(KUBECONFIG|KUBERNETES_\w+|POD_NAME|POD_NAMESPACE|PWD|(?i:(https?|all|no)_proxy))=`)

// fixedWebhookPort returns 0 when any free port will do.
func (i *instance) fixedWebhookPort() int {
	if i.launcher.webhookPort != 0 || !i.launcher.servesWebhooks {
		return i.launcher.webhookPort
	}
	settings := slices.Concat(i.launcher.command, i.wiring.Args, slices.Collect(maps.Values(i.wiring.Env)), slices.Collect(maps.Values(i.launcher.files)))
	if strings.Contains(strings.Join(settings, " "), "${WEBHOOK_PORT}") {
		return 0
	}
	return defaultWebhookPort
}

// commandLine returns the process's words, environment and files, with every variable replaced.
func (i *instance) commandLine() (words, env []string, files map[string]string, err error) {
	known := map[string]string{
		"KUBECONFIG": i.folder.kubeconfig(), "NAMESPACE": i.wiring.Namespace, "REPLICA": strconv.Itoa(max(i.wiring.Replica, 1)),
		"WEBHOOK_CERT_DIR": i.folder.certificates(), "WEBHOOK_PORT": strconv.Itoa(i.webhookPort), project.FilesVariable: i.folder.files(),
	}
	if i.launcher.program != nil {
		known[project.BinaryVariable] = i.launcher.program.Path
	}
	if i.wiring.World != nil {
		known["NAMESPACE"] = i.wiring.World.Namespace()
	}
	for name, address := range i.server.MockAddresses {
		known["mocks."+name+".url"], known["mocks."+name+".address"] = "http://"+address, address
	}
	lookup := func(name string) (any, bool, error) {
		if value, found := known[name]; found {
			return value, true, nil
		}
		if label, found := strings.CutPrefix(name, "PORT."); found {
			port, err := i.site.Port("own " + label)
			return port, true, err
		}
		return vars.Env(name)
	}
	var mistakes []error
	expand := func(text string) string {
		expanded, err := vars.Text(text, lookup)
		mistakes = append(mistakes, err)
		return expanded
	}
	for _, word := range slices.Concat(i.launcher.command, i.wiring.Args) {
		words = append(words, expand(word))
	}
	files = map[string]string{}
	for name, text := range i.launcher.files {
		files[name] = expand(text)
	}

	ours := i.server.ProxyEnv(i.folder.ca())
	maps.Copy(ours, map[string]string{
		"KUBECONFIG": i.folder.kubeconfig(), "HOME": i.folder.home(), "TMPDIR": i.folder.tmp(), "PWD": i.launcher.dir,
		"POD_NAMESPACE": i.wiring.Namespace, "PYTHONUNBUFFERED": "1",
	})
	maps.Copy(ours, toolHomes())
	for _, name := range slices.Sorted(maps.Keys(i.wiring.Env)) {
		ours[name] = expand(i.wiring.Env[name])
	}
	env = slices.DeleteFunc(os.Environ(), callersCluster.MatchString)
	for name, value := range ours {
		env = append(env, name+"="+value) // of two with one name, os/exec takes the last
	}
	return words, env, files, errors.Join(mistakes...)
}
