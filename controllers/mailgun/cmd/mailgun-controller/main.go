// Command mailgun-controller runs the Mailgun infrastructure provider for Cluster API.
//
// It needs MAILGUN_DOMAIN, MAILGUN_API_KEY and MAIL_RECIPIENT in its environment.
package main

import (
	"context"
	"net/http"
	"os"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/rehearse/rehearse/controllers/internal/startup"
	"github.com/rehearse/rehearse/controllers/internal/startup/managed"
	"github.com/rehearse/rehearse/controllers/mailgun"
)

const (
	name = "mailgun-controller"
	// With several workers for each kind, one slow call to Mailgun holds up no other mail.
	workers = 4
)

func main() { startup.Command{Name: name, Run: run}.Main() }

func run(ctx context.Context, flags startup.Flags) error {
	settings, err := mailgun.SettingsFromEnv(os.Getenv)
	if err != nil {
		return err
	}
	return managed.Run(ctx, flags, name, func(config *rest.Config, options ctrl.Options) (ctrl.Manager, error) {
		options.Controller.MaxConcurrentReconciles = workers
		return mailgun.NewManager(ctx, config, options, settings, &http.Client{})
	})
}
