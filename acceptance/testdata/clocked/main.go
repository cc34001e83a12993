// Command clocked is a controller-runtime manager that renews each ConfigMap as often as its key
// "every" says, and counts the renewals. With "validFor" it keeps a certificate there instead.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func main() {
	lead := flag.Bool("leader-elect", false, "hold a lease")
	flag.Parse()
	options := ctrl.Options{LeaderElection: *lead, LeaderElectionID: "clocked", LeaderElectionNamespace: os.Getenv("POD_NAMESPACE")}
	options.Metrics.BindAddress = "0"
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err != nil {
		log.Fatal(err)
	}
	// Its own writes must not wake it, so that only timers do.
	err = ctrl.NewControllerManagedBy(manager).For(&corev1.ConfigMap{}).WithEventFilter(predicate.LabelChangedPredicate{}).
		Complete(reconcile.AsReconciler(manager.GetClient(), renewer{manager.GetClient()}))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(manager.Start(ctrl.SetupSignalHandler()))
}

type renewer struct{ client.Client }

func (r renewer) Reconcile(ctx context.Context, object *corev1.ConfigMap) (ctrl.Result, error) {
	if validFor, err := time.ParseDuration(object.Data["validFor"]); err == nil {
		return r.keepCertificate(ctx, object, validFor)
	}
	every, err := time.ParseDuration(object.Data["every"])
	if err != nil {
		return ctrl.Result{}, nil
	}
	if last, err := time.Parse(time.RFC3339Nano, object.Data["renewed"]); err == nil && time.Since(last) < every {
		return ctrl.Result{RequeueAfter: every - time.Since(last)}, nil
	}
	renewals, err := strconv.Atoi(object.Data["renewals"])
	if err != nil {
		renewals = -1
	}
	object.Data["renewals"], object.Data["renewed"] = strconv.Itoa(renewals+1), time.Now().Format(time.RFC3339Nano)
	return ctrl.Result{RequeueAfter: every}, r.Update(ctx, object)
}
