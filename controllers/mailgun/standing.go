package mailgun

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/rehearse/rehearse/controllers/mailgun/api/v1alpha1"
)

// standing is what Cluster API's contract allows an object to do now.
type standing struct {
	// owner is the name of the Cluster or Machine that owns it, or "".
	owner string
	// obstacle, when set, keeps the controller from calling Mailgun.
	obstacle *obstacle
}

// obstacle is a reason and a message for the Ready condition.
type obstacle struct{ reason, message string }

func (s standing) paused() bool {
	return s.obstacle != nil && s.obstacle.reason == clusterv1.PausedReason
}

// clusterStanding judges a MailgunCluster. Against the contract, it does not wait for the Cluster's
// control plane endpoint: the mail asks for a cluster that has none yet.
func clusterStanding(ctx context.Context, c client.Client, object mailObject) (standing, error) {
	cluster, err := util.GetOwnerCluster(ctx, c, metaOf(object))
	if client.IgnoreNotFound(err) != nil {
		return standing{}, err
	}
	if cluster == nil || !ownedBy(object, cluster) {
		return unowned(object), nil
	}
	situation := standing{owner: cluster.Name, obstacle: pause(object, cluster)}
	if situation.obstacle == nil && cluster.DeletionTimestamp != nil {
		situation.obstacle = &obstacle{clusterv1.DeletingReason, "The Cluster is being deleted"}
	}
	return situation, nil
}

// machineStanding judges a MailgunMachine.
func machineStanding(ctx context.Context, c client.Client, object mailObject) (standing, error) {
	machine, err := util.GetOwnerMachine(ctx, c, metaOf(object))
	if client.IgnoreNotFound(err) != nil {
		return standing{}, err
	}
	if machine == nil || !ownedBy(object, machine) {
		return unowned(object), nil
	}
	// A Cluster that does not exist is one whose infrastructure is not ready.
	cluster := &clusterv1.Cluster{}
	err = c.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}, cluster)
	if client.IgnoreNotFound(err) != nil {
		return standing{}, err
	}
	situation := standing{owner: machine.Name, obstacle: pause(object, cluster)}
	switch {
	case situation.obstacle != nil:
	case machine.DeletionTimestamp != nil || cluster.DeletionTimestamp != nil:
		situation.obstacle = &obstacle{clusterv1.DeletingReason, "The Machine or its Cluster is being deleted"}
	case !ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false):
		situation.obstacle = &obstacle{clusterv1.WaitingForClusterInfrastructureReadyReason, "The Cluster's infrastructure is not provisioned"}
	case machine.Spec.Bootstrap.DataSecretName == nil:
		situation.obstacle = &obstacle{clusterv1.WaitingForBootstrapDataReason, "The Machine has no bootstrap data"}
	}
	return situation, nil
}

func unowned(object mailObject) standing {
	if paused := pause(object, &clusterv1.Cluster{}); paused != nil {
		return standing{obstacle: paused}
	}
	return standing{obstacle: &obstacle{infrav1.ReasonNoOwner, "Nothing of Cluster API's owns this object"}}
}

func pause(object mailObject, cluster *clusterv1.Cluster) *obstacle {
	switch {
	case annotations.HasPaused(object):
		return &obstacle{clusterv1.PausedReason, "This object has the " + clusterv1.PausedAnnotation + " annotation"}
	case ptr.Deref(cluster.Spec.Paused, false):
		return &obstacle{clusterv1.PausedReason, "The Cluster's spec.paused is true"}
	}
	return nil
}

// ownedBy compares UIDs, which Cluster API's look-ups do not: a namesake is no owner.
func ownedBy(object, owner client.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		return reference.UID == owner.GetUID()
	})
}

func metaOf(object client.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: object.GetNamespace(), OwnerReferences: object.GetOwnerReferences()}
}
