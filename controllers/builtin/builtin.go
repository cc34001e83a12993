// Package builtin describes the controllers that the rehearse command knows with no project file.
// Each is also an example of how to hand a production controller to the harness.
package builtin

import (
	"context"
	"errors"

	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/faulty/tutorial"
	"github.com/rehearse/rehearse/controllers/foo"
	fooconfig "github.com/rehearse/rehearse/controllers/foo/config"
	"github.com/rehearse/rehearse/controllers/foo/fooruntime"
	"github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned"
	"github.com/rehearse/rehearse/controllers/mailgun"
	mailgunconfig "github.com/rehearse/rehearse/controllers/mailgun/config"
	fakemailgun "github.com/rehearse/rehearse/fakes/mailgun"
)

// Controllers returns the reference controllers, and the tutorials' versions of them.
func Controllers() []rehearse.Controller {
	return []rehearse.Controller{Foo(), FooRuntime(), Mailgun(), tutorial.Foo(), tutorial.Mailgun()}
}

// Foo is the client-go controller for Foos, named foo.
func Foo() rehearse.Controller {
	return rehearse.Controller{
		Name: "foo",
		FS:   fooconfig.FS,
		CRDs: []string{"crd/bases"},
		RBAC: []string{"clientgo/role.yaml"},
		Start: func(ctx context.Context, env rehearse.Env) error {
			kubeClient, kubeErr := kubernetes.NewForConfig(env.Config)
			fooClient, fooErr := versioned.NewForConfig(env.Config)
			if err := errors.Join(kubeErr, fooErr); err != nil {
				return err
			}
			return foo.Run(ctx, kubeClient, fooClient, foo.Options{Transform: env.GuardCache})
		},
	}
}

// FooRuntime is the controller-runtime controller for Foos, named foo-runtime.
func FooRuntime() rehearse.Controller {
	return rehearse.Controller{
		Name:     "foo-runtime",
		FS:       fooconfig.FS,
		CRDs:     []string{"crd/bases"},
		RBAC:     []string{"runtime/role.yaml"},
		Webhooks: []string{"runtime/manifests.yaml"},
		Start: func(ctx context.Context, env rehearse.Env) error {
			manager, err := fooruntime.NewManager(ctx, env.Config, env.ManagerOptions(ctrl.Options{}))
			if err != nil {
				return err
			}
			return manager.Start(ctx)
		},
	}
}

// Mailgun is the Cluster API provider, named mailgun. It sends to the mock named mail.
func Mailgun() rehearse.Controller {
	return rehearse.Controller{
		Name:         "mailgun",
		FS:           mailgunconfig.FS,
		CRDs:         []string{"crd/bases"},
		ExternalCRDs: []string{"clusterapi"},
		RBAC:         []string{"default/role.yaml"},
		Mocks:        map[string]rehearse.Mock{"mail": fakemailgun.Mock()},
		Env: map[string]string{
			"MAILGUN_API_BASE": "${mocks.mail.url}",
			"MAILGUN_API_KEY":  "key-for-the-mock",
			"MAILGUN_DOMAIN":   "mg.example.com",
			"MAIL_RECIPIENT":   "ops@example.com",
		},
		Start: func(ctx context.Context, env rehearse.Env) error {
			settings, err := mailgun.SettingsFromEnv(env.Getenv)
			if err != nil {
				return err
			}
			manager, err := mailgun.NewManager(ctx, env.Config, env.ManagerOptions(ctrl.Options{}), settings, env.HTTPClient)
			if err != nil {
				return err
			}
			return manager.Start(ctx)
		},
	}
}
