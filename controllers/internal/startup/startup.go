// Package startup is what the reference controllers' commands share: flags, logs, signals and the
// way to the API server.
package startup

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

// Off is the address that turns a listener off.
const Off = "0"

// Flags are the flags that every controller takes.
type Flags struct {
	Kubeconfig     string
	MetricsAddress string
	ProbeAddress   string
	LeaderElect    bool
	LeaseNamespace string
}

// Command is a controller's executable.
type Command struct {
	Name string
	// AddFlags, if set, declares its other flags.
	AddFlags func(*flag.FlagSet)
	// Run works until ctx, which carries the logger, ends.
	Run func(ctx context.Context, flags Flags) error
}

// Main runs the command until SIGINT or SIGTERM, and exits. A second signal ends it at once.
func (c Command) Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(c.execute(ctx, os.Args[1:], os.Stderr))
}

func (c Command) execute(ctx context.Context, args []string, stderr io.Writer) (exitCode int) {
	var flags Flags
	set := flag.NewFlagSet(c.Name, flag.ContinueOnError)
	set.SetOutput(stderr)
	set.StringVar(&flags.Kubeconfig, "kubeconfig", "", "kubeconfig `file`; the default is $KUBECONFIG, then ~/.kube/config, then the pod's ServiceAccount")
	set.StringVar(&flags.MetricsAddress, "metrics-bind-address", Off, "`address` for /metrics, such as :8080; 0 is off")
	set.StringVar(&flags.ProbeAddress, "health-probe-bind-address", Off, "`address` for /healthz and /readyz, such as :8081; 0 is off")
	set.BoolVar(&flags.LeaderElect, "leader-elect", false, "work only while holding the Lease, so that replicas can stand by")
	set.StringVar(&flags.LeaseNamespace, "leader-election-namespace", "", "`namespace` of the Lease; the default is the pod's, or the kubeconfig's")
	verbosity := set.Int("v", 0, "log `level`; higher says more")
	if c.AddFlags != nil {
		c.AddFlags(set)
	}
	switch err := set.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case set.NArg() > 0:
		fmt.Fprintf(stderr, "%s takes no arguments, and got %q\n", c.Name, set.Arg(0))
		return 2
	}

	logger := logr.FromSlogHandler(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: slog.Level(-*verbosity)}))
	klog.SetLogger(logger)
	if err := c.Run(logr.NewContext(ctx, logger), flags); err != nil {
		logger.Error(err, "Exiting")
		return 1
	}
	return 0
}

// Connect returns the way to the API server, and the namespace for the Lease.
func (f Flags) Connect() (config *rest.Config, leaseNamespace string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.Kubeconfig
	overrides := &clientcmd.ConfigOverrides{}
	overrides.Context.Namespace = f.LeaseNamespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	if config, err = loader.ClientConfig(); err != nil {
		return nil, "", fmt.Errorf("find the API server: %w", err)
	}
	// The server's priority and fairness does better than a limit in the client.
	config.QPS = -1
	leaseNamespace, _, err = loader.Namespace()
	return config, leaseNamespace, err
}
