package faulty

import (
	"context"
	"crypto/rand"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// The controllers in this file have two replicas, and are wrong about which of them leads.

func leaderRows() []row {
	type r = *reconciler
	return []row{
		{name: "busy-standby", description: "A controller that is left out of leader election", check: scenario.CheckElection,
			scenarioFile: "settings", design: design{reconcile: r.ensureSettings, setUp: r.joinElection, owns: configMaps, replicas: 2}},
		{name: "stale-standby", description: "A standby that acts on what it read before it led", check: scenario.CheckRecovers,
			scenarioFile: "ports", design: design{reconcile: r.assignPort, setUp: r.readPortsEarly, owns: configMaps, replicas: 2}},
		{name: "deposed-leader", description: "A leader that goes on working after it has lost its Lease", check: scenario.CheckElection,
			scenarioFile: "settings", design: design{reconcile: r.ensureSettings, owns: configMaps, replicas: 2, outlivesLease: true}},
	}
}

// A Lease is long here, since in process every renewal of a two-hour wait is played.
const (
	leaseName                                 = "widgets"
	leaseDuration, renewDeadline, retryPeriod = 10 * time.Minute, 6 * time.Minute, 2 * time.Minute
)

// election leaves it to the manager, which stops when it loses the Lease, unless that is where the fault lies.
func (d design) election(faulty bool) ctrl.Options {
	return ctrl.Options{
		LeaderElection: d.replicas > 1 && (!faulty || !d.outlivesLease), LeaderElectionID: leaseName,
		LeaseDuration: new(leaseDuration), RenewDeadline: new(renewDeadline), RetryPeriod: new(retryPeriod),
	}
}

// startOnceElected starts a manager with the Lease, and does not stop it without.
func startOnceElected(ctx context.Context, env rehearse.Env, manager ctrl.Manager) error {
	identity := resourcelock.ResourceLockConfig{Identity: rand.Text()}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, env.Namespace, leaseName, identity, env.Config, renewDeadline)
	if err != nil {
		return err
	}
	elected := make(chan struct{})
	go leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(elected) },
			OnStoppedLeading: func() { env.Logger.Info("no longer leading") },
		},
	})
	select {
	case <-elected:
		return manager.Start(ctx)
	case <-ctx.Done():
		return nil
	}
}

func (r *reconciler) joinElection(_ context.Context, widgets *builder.Builder) error {
	widgets.WithOptions(controller.Options{NeedLeaderElection: new(!r.faulty)})
	return nil
}

// ports holds the port of each Widget that has ever had one.
type ports map[client.ObjectKey]int

// readPortsEarly runs as a replica starts, which may be long before it leads.
func (r *reconciler) readPortsEarly(ctx context.Context, _ *builder.Builder) error {
	if r.faulty {
		return r.readPorts(ctx)
	}
	return nil
}

func (r *reconciler) readPorts(ctx context.Context) error {
	var all corev1.ConfigMapList
	if err := r.live.List(ctx, &all); err != nil {
		return err
	}
	r.ports = ports{}
	for _, settings := range all.Items {
		if port, err := strconv.Atoi(settings.Data["port"]); err == nil {
			r.ports[client.ObjectKeyFromObject(&settings)] = port
		}
	}
	return nil
}

// assignPort gives each Widget the next free port. Only the leader assigns any, so it can keep count in memory.
func (r *reconciler) assignPort(ctx context.Context, widget *v1alpha1.Widget) error {
	if r.ports == nil {
		if err := r.readPorts(ctx); err != nil {
			return err
		}
	}
	settings, key := configMap(widget, ""), client.ObjectKeyFromObject(widget)
	return r.ensure(ctx, widget, settings, func() {
		if settings.UID != "" {
			return
		}
		if r.ports[key] == 0 {
			last := 8000
			for _, port := range r.ports {
				last = max(last, port)
			}
			r.ports[key] = last + 1
		}
		settings.Data = map[string]string{"port": strconv.Itoa(r.ports[key])}
	})
}
