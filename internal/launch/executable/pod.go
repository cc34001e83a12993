package executable

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"github.com/rehearse/rehearse/internal/launch/loopback"
)

// Leader election and in-cluster clients read files at a fixed path. A process that needs them gets
// a mount namespace of its own, in which its private folder stands at /var/run.
const (
	serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"
	mountAndRun       = `PATH=/usr/bin:/bin:$PATH mount -n --bind "$0" /var/run && exec "$@"`

	// One that needs files at other fixed paths also gets a root of its own, made of links to the machine's.
	privateRoot = ".root"
	changeRoot  = `tools=/usr/sbin:/sbin:/usr/bin:/bin:$PATH; PATH=$tools mount -n --rbind / "$0/` + hostRoot + `" && ` +
		`exec "$(PATH=$tools command -v chroot)" "$0" /bin/sh -c 'cd "$0" && exec "$@"' "$PWD" "$@"`

	allowNamespaces = "On Linux, allowing user namespaces also cures it; on Ubuntu 24.04 and later, GitHub's runners included: " +
		"sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
	noFixedPaths = "webhookCertDir and absolute paths under files take a mount namespace, which this machine does not offer. " +
		"Pass ${WEBHOOK_CERT_DIR} and ${FILES} to the controller instead. " + allowNamespaces
	noPodView = "It needs a pod's files in " + serviceAccountDir + ", which takes a mount namespace that this machine does not offer. " +
		"Run it without leader election, or have it take its namespace from $POD_NAMESPACE and its cluster from $KUBECONFIG. " +
		allowNamespaces
)

// wantsPod matches what client libraries say when they find no pod around them.
var wantsPod = regexp.MustCompile(`not running in-cluster|unable to load in-cluster configuration|Service host/port is not set|` + regexp.QuoteMeta(serviceAccountDir))

// insidePod reports whether Rehearse itself has a pod's files, which are not the controller's.
func insidePod() bool {
	_, err := os.Stat(serviceAccountDir)
	return err == nil
}

// podView returns how to start a process with mounts of its own, or nil where that is not allowed.
var podView = sync.OnceValue(func() *syscall.SysProcAttr {
	attributes := privateMounts()
	if attributes == nil {
		return nil
	}
	trial := exec.Command("/bin/sh", "-c", mountAndRun, os.TempDir(), "/bin/sh", "-c", ":")
	trial.SysProcAttr = attributes
	if trial.Run() != nil {
		return nil
	}
	return attributes
})

// CanImitatePod reports whether this machine can give a process files at a pod's paths.
func CanImitatePod() bool { return podView() != nil }

// enterPod has a command start as if in a pod of the run's cluster.
func enterPod(command *exec.Cmd, files folder, server *loopback.Server) {
	host, port, _ := net.SplitHostPort(server.APIAddress)
	command.Env = slices.Concat(command.Env, []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port})
	if _, err := os.Stat(files.root()); err == nil {
		command.Args = slices.Concat([]string{"/bin/sh", "-c", changeRoot, "/var/run/" + privateRoot}, command.Args)
	}
	command.Path, command.Args = "/bin/sh", slices.Concat([]string{"sh", "-c", mountAndRun, files.run()}, command.Args)
	command.SysProcAttr = new(*podView())
}
