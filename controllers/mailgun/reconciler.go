// Package mailgun is a Cluster API infrastructure provider that provisions by asking: it sends one
// mail, through Mailgun, for each MailgunCluster and MailgunMachine.
package mailgun

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/rehearse/rehearse/controllers/mailgun/api/v1alpha1"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=mailgunclusters;mailgunmachines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=mailgunclusters/status;mailgunmachines/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machines,verbs=get;list;watch

const (
	// conflictRetry follows a lost lock, which is routine and no error.
	conflictRetry = 200 * time.Millisecond
	// obstacleRecheck covers an obstacle that came and went while a watch was down.
	obstacleRecheck = 10 * time.Minute
)

// mailObject is a MailgunCluster or a MailgunMachine.
type mailObject interface {
	client.Object
	conditions.Setter
	GetMailRequest() infrav1.MailRequest
	GetMailStatus() *infrav1.MailStatus
}

// reconciler serves one of the two kinds. It remembers nothing between passes.
type reconciler struct {
	// client reads from the server and not from a cache: a mail cannot be taken back, so it is
	// never sent on an old view of the object or of its owner.
	client   client.Client
	mailer   *mailer
	settings Settings

	ownerKind string
	newObject func() mailObject
	standing  func(context.Context, client.Client, mailObject) (standing, error)
}

// Reconcile makes one pass over an object.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object := r.newObject()
	if err := r.client.Get(ctx, request.NamespacedName, object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// There is nothing to tear down, and so no finalizer.
	if object.GetDeletionTimestamp() != nil || annotations.IsExternallyManaged(object) {
		return ctrl.Result{}, nil
	}
	wait, err := r.reconcile(ctx, object)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, errReplaced):
		return ctrl.Result{RequeueAfter: conflictRetry}, nil
	case err != nil:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: wait}, nil
}

func (r *reconciler) reconcile(ctx context.Context, object mailObject) (wait time.Duration, err error) {
	situation, err := r.standing(ctx, r.client, object)
	if err != nil {
		return 0, fmt.Errorf("read the owner: %w", err)
	}
	mail, problem := compose(object.GetMailRequest(), r.ownerKind, situation.owner, r.settings.Recipient)
	switch known := readRecord(object); {
	case known.sent() && !situation.paused():
		// This puts back a receipt or a provider ID that someone removed.
		err = r.store(ctx, object, known)
	case situation.obstacle != nil:
		wait = obstacleRecheck
	case problem != nil:
		situation.obstacle = &obstacle{infrav1.ReasonInvalidRequester, problem.Error()}
	default:
		wait, err = r.deliver(ctx, object, mail)
	}
	if err != nil {
		return 0, err
	}
	return wait, r.report(ctx, object, situation)
}
