//go:build kind

package simulator_test

import (
	"testing"

	"github.com/rehearse/rehearse/internal/backend/simulator"
	"github.com/rehearse/rehearse/kind"
)

// Real controllers and a real kubelet must reach every state that the simulator is held to.
func TestCasesOnKind(t *testing.T) {
	nodes := kind.Backend(kind.Options{})
	defer func() {
		if err := nodes.Stop(); err != nil {
			t.Error(err)
		}
	}()
	if err := nodes.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) { test(newFixture(t, nodes, simulator.Options{}, nil)) })
	}
}
