package mailgun

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/rehearse/rehearse/controllers/mailgun/api/v1alpha1"
)

// The cache's indexes: our objects by the UIDs of their owners, and Machines by their Cluster.
const (
	ownerField       = "owner"
	clusterNameField = "spec.clusterName"
)

// NewManager returns a manager that runs the controllers of both kinds, and reaches Mailgun
// through httpClient. It sets the Scheme and the Client of options.
func NewManager(ctx context.Context, config *rest.Config, options ctrl.Options, settings Settings, httpClient *http.Client) (ctrl.Manager, error) {
	sender, err := newMailer(settings, httpClient)
	if err != nil {
		return nil, err
	}
	options.Scheme = runtime.NewScheme()
	if err := errors.Join(clusterv1.AddToScheme(options.Scheme), infrav1.AddToScheme(options.Scheme)); err != nil {
		return nil, err
	}
	options.Client = client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{
		&infrav1.MailgunCluster{}, &infrav1.MailgunMachine{}, &clusterv1.Cluster{}, &clusterv1.Machine{},
	}}}
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	if err := addIndexes(ctx, manager.GetFieldIndexer()); err != nil {
		return nil, fmt.Errorf("index the cache: %w", err)
	}

	wake := waker{cache: manager.GetCache()}
	mattered := builder.WithPredicates(predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
		return factsOf(update.ObjectOld) != factsOf(update.ObjectNew)
	}})
	clusters := ctrl.NewControllerManagedBy(manager).
		For(&infrav1.MailgunCluster{}).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(wake.clustersOf), mattered)
	machines := ctrl.NewControllerManagedBy(manager).
		For(&infrav1.MailgunMachine{}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(wake.machinesOf), mattered).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(wake.machinesIn), mattered)
	return manager, errors.Join(
		clusters.Complete(&reconciler{
			client: manager.GetClient(), mailer: sender, settings: settings,
			ownerKind: "Cluster", standing: clusterStanding, newObject: func() mailObject { return &infrav1.MailgunCluster{} },
		}),
		machines.Complete(&reconciler{
			client: manager.GetClient(), mailer: sender, settings: settings,
			ownerKind: "Machine", standing: machineStanding, newObject: func() mailObject { return &infrav1.MailgunMachine{} },
		}),
	)
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	ownerUIDs := func(object client.Object) (uids []string) {
		for _, owner := range object.GetOwnerReferences() {
			uids = append(uids, string(owner.UID))
		}
		return uids
	}
	return errors.Join(
		indexer.IndexField(ctx, &infrav1.MailgunCluster{}, ownerField, ownerUIDs),
		indexer.IndexField(ctx, &infrav1.MailgunMachine{}, ownerField, ownerUIDs),
		indexer.IndexField(ctx, &clusterv1.Machine{}, clusterNameField, func(object client.Object) []string {
			return []string{object.(*clusterv1.Machine).Spec.ClusterName}
		}),
	)
}

// ownerFacts is all that a standing depends on. Cluster API updates its objects often, and the
// other updates wake nothing.
type ownerFacts struct {
	uid                                     types.UID
	deleting, paused, provisioned, bootable bool
}

func factsOf(owner client.Object) ownerFacts {
	facts := ownerFacts{uid: owner.GetUID(), deleting: owner.GetDeletionTimestamp() != nil}
	switch owner := owner.(type) {
	case *clusterv1.Cluster:
		facts.paused = ptr.Deref(owner.Spec.Paused, false)
		facts.provisioned = ptr.Deref(owner.Status.Initialization.InfrastructureProvisioned, false)
	case *clusterv1.Machine:
		facts.bootable = owner.Spec.Bootstrap.DataSecretName != nil
	}
	return facts
}

// waker finds the objects that a change to a Cluster or a Machine concerns.
type waker struct{ cache client.Reader }

func (w waker) clustersOf(ctx context.Context, cluster client.Object) []ctrl.Request {
	return w.ownedBy(ctx, cluster, &infrav1.MailgunClusterList{})
}

func (w waker) machinesOf(ctx context.Context, machine client.Object) []ctrl.Request {
	return w.ownedBy(ctx, machine, &infrav1.MailgunMachineList{})
}

func (w waker) machinesIn(ctx context.Context, cluster client.Object) (requests []ctrl.Request) {
	for _, machine := range w.list(ctx, &clusterv1.MachineList{}, cluster.GetNamespace(), clusterNameField, cluster.GetName()) {
		requests = append(requests, w.machinesOf(ctx, machine)...)
	}
	return requests
}

func (w waker) ownedBy(ctx context.Context, owner client.Object, list client.ObjectList) (requests []ctrl.Request) {
	for _, object := range w.list(ctx, list, owner.GetNamespace(), ownerField, string(owner.GetUID())) {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(object)})
	}
	return requests
}

func (w waker) list(ctx context.Context, list client.ObjectList, namespace, field, value string) (objects []client.Object) {
	err := w.cache.List(ctx, list, client.InNamespace(namespace), client.MatchingFields{field: value})
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			objects = append(objects, item.(client.Object))
			return nil
		})
	}
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list the cache", field, value)
	}
	return objects
}
