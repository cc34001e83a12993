package simulator

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// controllers lists the simulated kinds. The first one that has work goes first. Owned kinds come
// before their owners, so that an owner writes its status once, when all below it is done.
var controllers = newRegistry(
	claimController,
	volumeController,
	podController,
	replicaSetController,
	statefulSetController,
	daemonSetController,
	jobController,
	cronJobController,
	deploymentController,
	serviceController,
	budgetController,
	issuerController,
	clusterIssuerController,
	certificateController,
	namespaceController,
)

// controller simulates one kind. An object is reconciled when it changes, or one that it controls.
type controller struct {
	kind      schema.GroupKind
	reconcile func(*Simulator, context.Context, *entry) error
	// handlesDeletion has reconcile called even while the object or its namespace is terminating.
	handlesDeletion bool
	// podSelector, if set, has the object reconciled when a pod that it selects changes. It returns
	// nil to select none, and also the labels that every selected pod has.
	podSelector func(*entry) (selector labels.Selector, required map[string]string)
	// watches are called for each change to an object of another kind, to enqueue what depends on it.
	watches watches
}

type watches map[schema.GroupKind]func(s *Simulator, changed *entry)

// worker is a position in the registry, and so a priority.
type worker int

// collector is the garbage collector, which works on every kind and goes first.
const collector worker = 0

// registry indexes the controllers.
type registry struct {
	byWorker []controller
	workerOf map[schema.GroupKind]worker
	watchers map[schema.GroupKind][]func(*Simulator, *entry)
}

func newRegistry(all ...controller) *registry {
	r := &registry{
		byWorker: []controller{collector: {reconcile: (*Simulator).collect, handlesDeletion: true}},
		workerOf: map[schema.GroupKind]worker{}, watchers: map[schema.GroupKind][]func(*Simulator, *entry){},
	}
	for _, c := range all {
		r.workerOf[c.kind], r.byWorker = worker(len(r.byWorker)), append(r.byWorker, c)
		for kind, handle := range c.watches {
			r.watchers[kind] = append(r.watchers[kind], handle)
		}
	}
	return r
}

func (s *Simulator) reconcile(ctx context.Context, by worker, subject *entry) error {
	c := &s.controllers.byWorker[by]
	if s.options.DeletionsOnly && by != collector && !subject.deleting ||
		!c.handlesDeletion && (subject.terminating() || s.cache.namespaceTerminating(subject.key.Namespace)) {
		return nil
	}
	return c.reconcile(s, ctx, subject)
}
