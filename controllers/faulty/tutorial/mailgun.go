package tutorial

import (
	"context"
	"errors"
	"fmt"

	sdk "github.com/mailgun/mailgun-go/v5"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/patch"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/mailgun"
	infrav1 "github.com/rehearse/rehearse/controllers/mailgun/api/v1alpha1"
	"github.com/rehearse/rehearse/controllers/mailgun/config"
	fakemailgun "github.com/rehearse/rehearse/fakes/mailgun"
)

// Mailgun is the controller named mailgun-tutorial. It sends first and records afterwards, in
// status only, and asks its cache whether it has sent already.
func Mailgun() rehearse.Controller {
	return rehearse.Controller{
		Name:         "mailgun-tutorial",
		FS:           config.FS,
		CRDs:         []string{"crd/bases"},
		ExternalCRDs: []string{"clusterapi"},
		Mocks:        map[string]rehearse.Mock{"mail": fakemailgun.Mock()},
		Env: map[string]string{
			"MAILGUN_API_BASE": "${mocks.mail.url}",
			"MAILGUN_API_KEY":  "key-for-the-mock",
			"MAILGUN_DOMAIN":   "mg.example.com",
			"MAIL_RECIPIENT":   "ops@example.com",
		},
		Start: startMailgun,
	}
}

func startMailgun(ctx context.Context, env rehearse.Env) error {
	settings, err := mailgun.SettingsFromEnv(env.Getenv)
	if err != nil {
		return err
	}
	mail := sdk.NewMailgun(settings.APIKey)
	mail.SetHTTPClient(env.HTTPClient)
	scheme := runtime.NewScheme()
	if err := errors.Join(mail.SetAPIBase(settings.APIBase), clusterv1.AddToScheme(scheme), infrav1.AddToScheme(scheme)); err != nil {
		return err
	}
	manager, err := ctrl.NewManager(env.Config, env.ManagerOptions(ctrl.Options{Scheme: scheme}))
	if err != nil {
		return err
	}
	reconciler := &mailReconciler{client: manager.GetClient(), mail: mail, settings: settings}
	if err := ctrl.NewControllerManagedBy(manager).For(&infrav1.MailgunCluster{}).Complete(reconciler); err != nil {
		return err
	}
	return manager.Start(ctx)
}

type mailReconciler struct {
	client   client.Client
	mail     *sdk.Client
	settings mailgun.Settings
}

func (r *mailReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var infra infrav1.MailgunCluster
	if err := r.client.Get(ctx, request.NamespacedName, &infra); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	cluster, err := util.GetOwnerCluster(ctx, r.client, infra.ObjectMeta)
	// Shortcut: the cache may be behind, and a restore loses status.
	if cluster == nil || infra.Status.MessageID != "" {
		return ctrl.Result{}, err
	}

	subject := fmt.Sprintf("[%s] New Cluster %s requested", infra.Spec.Priority, cluster.Name)
	text := "Hello! One cluster please.\n\n" + infra.Spec.Request
	// Shortcut: an error here does not prove that nothing was sent.
	sent, err := r.mail.Send(ctx, sdk.NewMessage(r.settings.Domain, infra.Spec.Requester, subject, text, r.settings.Recipient))
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("send the request: %w", err)
	}

	// Shortcut: until this patch lands, nothing remembers the mail.
	helper, err := patch.NewHelper(&infra, r.client)
	if err != nil {
		return ctrl.Result{}, err
	}
	infra.Status.MessageID, infra.Status.Initialization.Provisioned = sent.ID, new(true)
	return ctrl.Result{}, helper.Patch(ctx, &infra)
}
