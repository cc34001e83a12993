//go:build envtest

package webhook_test

import (
	"testing"

	"github.com/rehearse/rehearse/envtest"
)

func TestWebhooksAreRoutedOnEnvtest(t *testing.T) {
	b := envtest.Backend(envtest.Options{})
	t.Cleanup(func() { _ = b.Stop() })
	if err := b.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"first run", "with the last run's address still in the CRD"} {
		t.Run(name, func(t *testing.T) { routesWebhooks(t, b) })
	}
}
