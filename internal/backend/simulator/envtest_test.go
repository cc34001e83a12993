//go:build envtest

package simulator_test

import (
	"testing"

	"github.com/rehearse/rehearse/envtest"
	"github.com/rehearse/rehearse/internal/backend/simulator"
)

// A real server validates every write of the simulator, and reports changes late.
func TestCasesOnEnvtest(t *testing.T) {
	server := envtest.Backend(envtest.Options{})
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	if err := server.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	eachCase(t, func(t *testing.T, test func(*fixture)) { test(newFixture(t, server, simulator.Options{}, nil)) })
}
