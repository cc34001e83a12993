// Command foo-runtime runs the controller-runtime controller for Foos, and serves their webhook.
package main

import (
	"context"
	"flag"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/rehearse/rehearse/controllers/foo/fooruntime"
	"github.com/rehearse/rehearse/controllers/internal/startup"
	"github.com/rehearse/rehearse/controllers/internal/startup/managed"
)

const name = "foo-runtime"

func main() {
	var serving webhook.Options
	startup.Command{
		Name: name,
		AddFlags: func(set *flag.FlagSet) {
			set.StringVar(&serving.Host, "webhook-host", "", "`address` that the webhook listens on; the default is all")
			set.IntVar(&serving.Port, "webhook-port", webhook.DefaultPort, "`port` of the webhook; -1 is off")
			set.StringVar(&serving.CertDir, "webhook-cert-dir", "", "`folder` with tls.crt and tls.key; the default is k8s-webhook-server/serving-certs in $TMPDIR")
		},
		Run: func(ctx context.Context, flags startup.Flags) error { return run(ctx, flags, serving) },
	}.Main()
}

func run(ctx context.Context, flags startup.Flags, serving webhook.Options) error {
	return managed.Run(ctx, flags, name, func(config *rest.Config, options ctrl.Options) (ctrl.Manager, error) {
		options.WebhookServer = webhook.NewServer(serving)
		manager, err := fooruntime.NewManager(ctx, config, options)
		if err != nil || serving.Port < 0 {
			return manager, err
		}
		return manager, manager.AddReadyzCheck("webhook", options.WebhookServer.StartedChecker())
	})
}
