package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rehearse/rehearse/envtest"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/remote"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/kind"
)

const defaultBackend = "fake"

var (
	backendNames = []string{defaultBackend, "envtest", "kind", "cluster"}
	// flagsOfBackend lists the flags that mean something to only one backend.
	flagsOfBackend = map[string][]string{
		"kind":    {"kind-image", "kind-name", "kind-keep", "kind-logs"},
		"cluster": {"kubeconfig", "context"},
	}
)

// backendFlags holds the flags that choose and configure backends.
type backendFlags struct {
	names               []string
	kind                kind.Options
	kubeconfig, context string
}

func (b *backendFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringSliceVar(&b.names, "backend", []string{defaultBackend}, "`NAMES` among "+strings.Join(backendNames, ", ")+"; several are compared")
	flags.StringVar(&b.kind.Image, "kind-image", "", "node `IMAGE` of a new kind cluster")
	flags.StringVar(&b.kind.Name, "kind-name", "", "`NAME` of the kind cluster; one that exists is reused, and never deleted")
	flags.BoolVar(&b.kind.Keep, "kind-keep", false, "leave a new kind cluster running")
	flags.StringVar(&b.kind.LogDir, "kind-logs", "", "`DIR` for the kind node's logs after a failure (default: a temporary one)")
	flags.StringVar(&b.kubeconfig, "kubeconfig", "", "kubeconfig `FILE` of the cluster backend")
	flags.StringVar(&b.context, "context", "", "`NAME` of the cluster backend's context; the current one is never taken")
	mustRegister(
		command.RegisterFlagCompletionFunc("backend", afterCommas(cobra.FixedCompletions(backendNames, cobra.ShellCompDirectiveNoFileComp))),
		command.MarkFlagDirname("kind-logs"),
	)
}

// choose returns the backends, not yet started.
func (b *backendFlags) choose(flags *pflag.FlagSet, progress io.Writer) ([]backend.Backend, error) {
	if len(b.names) == 0 {
		return nil, driver.BadUsage("--backend names none of %s", strings.Join(backendNames, ", "))
	}
	var chosen []backend.Backend
	for i, name := range b.names {
		if slices.Index(b.names, name) < i {
			return nil, driver.BadUsage("--backend names %s twice", name)
		}
		made, err := b.named(name, progress)
		if err != nil {
			return nil, driver.UsageError{Err: err}
		}
		chosen = append(chosen, made)
	}
	for _, name := range backendNames {
		for _, flag := range flagsOfBackend[name] {
			if flags.Changed(flag) && !slices.Contains(b.names, name) {
				return nil, driver.BadUsage("--%s needs --backend %s", flag, name)
			}
		}
	}
	return chosen, nil
}

func (b *backendFlags) named(name string, progress io.Writer) (backend.Backend, error) {
	switch name {
	case defaultBackend:
		return fakes.Backend(), nil
	case "envtest":
		return envtest.Backend(envtest.Options{Progress: progress}), nil
	case "kind":
		b.kind.Progress = progress
		return kind.Backend(b.kind), nil
	case "cluster":
		if b.kubeconfig == "" || b.context == "" {
			return nil, errors.New("--backend cluster needs both --kubeconfig and --context; the current context is never taken")
		}
		return remote.Cluster(b.kubeconfig, b.context), nil
	}
	return nil, errors.New(yamlfile.Unknown("backend", name, backendNames))
}
