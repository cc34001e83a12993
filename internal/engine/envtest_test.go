//go:build envtest

package engine_test

import (
	"testing"

	"github.com/rehearse/rehearse/envtest"
)

func TestAnUpgradeReplacesTheManifestsOnEnvtest(t *testing.T) {
	server := envtest.Backend(envtest.Options{})
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	if err := server.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	upgradeReplacesTheManifests(t, server)
}
