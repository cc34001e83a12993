package simulator

import (
	"slices"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Options configures a Simulator.
type Options struct {
	// ManualWorkloads leaves pods Pending until someone else writes their status. A workload's
	// status then follows its pods, unless someone else has written that too.
	ManualWorkloads bool
	// DeletionsOnly does nothing but finish deletions: it makes no object and writes no status.
	DeletionsOnly bool
	// Delays makes pods take time to start, to become available, to be retried and to stop.
	Delays bool
	// Node gives the one machine a Node object.
	Node bool
	// LoadBalancers gives an address to each Service of that type.
	LoadBalancers bool
	// CertManager issues cert-manager's Certificates.
	CertManager bool
	// FailingPods are tried in order on each image.
	FailingPods []scenario.FailingPod
	// MostRepeats, unless zero, limits the runs of one CronJob and the restarts of one container.
	MostRepeats int
}

// OptionsFor returns the cluster that a scenario asks for.
func OptionsFor(s *scenario.Scenario) Options {
	has := func(feature scenario.Feature) bool { return slices.Contains(s.Simulate, feature) }
	return Options{
		ManualWorkloads: s.ManualWorkloads, FailingPods: s.FailingPods,
		Delays: has(scenario.FeatureDelays), Node: has(scenario.FeatureNode),
		LoadBalancers: has(scenario.FeatureLoadBalancers), CertManager: has(scenario.FeatureCertManager),
		// A run keeps every change, and may wait for years.
		MostRepeats: 1000,
	}
}

// staged says that a rollout can be seen part way, and so must keep to its limits.
func (o *Options) staged() bool { return o.Delays || len(o.FailingPods) > 0 }

func (o *Options) mayRepeat(done int) bool { return o.MostRepeats == 0 || done < o.MostRepeats }
