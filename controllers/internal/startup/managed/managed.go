// Package managed runs a controller-runtime manager by the shared flags.
package managed

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/rehearse/rehearse/controllers/internal/startup"
)

// Run starts the manager that build returns, with probes, metrics and leader election on the named
// Lease, and returns when it has stopped.
func Run(ctx context.Context, flags startup.Flags, lease string, build func(*rest.Config, ctrl.Options) (ctrl.Manager, error)) error {
	ctrl.SetLogger(ctrl.LoggerFrom(ctx))
	config, namespace, err := flags.Connect()
	if err != nil {
		return err
	}
	manager, err := build(config, ctrl.Options{
		Metrics:                 metricsserver.Options{BindAddress: flags.MetricsAddress},
		HealthProbeBindAddress:  flags.ProbeAddress,
		LeaderElection:          flags.LeaderElect,
		LeaderElectionID:        lease,
		LeaderElectionNamespace: namespace,
		// This is safe because the process exits as soon as the manager stops.
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	if err := errors.Join(manager.AddHealthzCheck("ping", healthz.Ping), manager.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return manager.Start(ctx)
}
