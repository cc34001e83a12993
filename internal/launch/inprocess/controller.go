// Package inprocess runs a controller that is a Go function, in the harness's own process.
package inprocess

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Controller describes a controller written in Go. Name and Start are required.
type Controller struct {
	// Name is what scenarios call it.
	Name string
	// Start runs the controller until ctx ends. It is called afresh for every run and restart, and
	// must reach the world only through env.
	Start func(ctx context.Context, env Env) error

	// FS holds the files named below. When it is nil they are read from the working directory.
	FS fs.FS
	// CRDs are files or folders with its own CRDs, and ExternalCRDs those of kinds that it only uses.
	CRDs, ExternalCRDs []string
	// RBAC holds the roles that it ships. They are enforced when given.
	RBAC []string
	// Webhooks holds its webhook configurations.
	Webhooks []string
	// Manifests holds any mix of CRDs, roles, bindings and webhook configurations.
	Manifests []string
	// Setup holds objects that are present in every scenario.
	Setup []string

	// Reconciles names the kinds that it is in charge of. The default is those in its own CRDs.
	Reconciles []string
	// Namespace is its own namespace, which is created for it.
	Namespace string
	// Env and Args come before a scenario's env and args. Values may hold ${mocks.NAME.url}.
	Env  map[string]string
	Args []string
	// ReadyConditions are those by which it says that an object is ready. The default is Ready and Available.
	ReadyConditions []string
	// Allow waives checks in every scenario.
	Allow []scenario.Waiver
	// Mocks are the external services that it calls, by name.
	Mocks map[string]mock.Definition

	// Previous is the release before this one, for upgrades. It takes this one's Name and Mocks.
	Previous *Controller
	// Replicas is 2 to call Start twice, for a leader and a standby. It needs leader election.
	Replicas int
}

// Load reads a controller's files.
func Load(controller Controller) (*operator.Operator, error) {
	if controller.Name == "" {
		return nil, errors.New("a controller needs a Name")
	}
	if controller.Start == nil {
		return nil, fmt.Errorf("controller %q needs a Start function", controller.Name)
	}
	for _, waiver := range controller.Allow {
		if waiver.Because == "" {
			return nil, fmt.Errorf("controller %q: the waiver of %q needs a Because", controller.Name, waiver.Check)
		}
	}
	if controller.Replicas < 0 || controller.Replicas > 2 {
		return nil, fmt.Errorf("controller %q: Replicas takes 1, or 2 for a leader and a standby", controller.Name)
	}
	loaded := &operator.Operator{
		Name: controller.Name, Replicas: controller.Replicas, Namespace: controller.Namespace, Allow: controller.Allow, ReadyConditions: controller.ReadyConditions,
		Env: controller.Env, Args: controller.Args, Mocks: controller.Mocks,
		Launcher: launcher{start: controller.Start},
	}
	files := operator.Files{
		FS: controller.FS, CRDs: controller.CRDs, ExternalCRDs: controller.ExternalCRDs,
		RBAC: controller.RBAC, Webhooks: controller.Webhooks, Manifests: controller.Manifests,
		Setup: controller.Setup, Reconciles: controller.Reconciles,
	}
	if err := files.ReadInto(loaded, apiserver.Catalog); err != nil {
		return nil, fmt.Errorf("controller %q: %w", controller.Name, err)
	}
	if controller.Previous != nil {
		previous := *controller.Previous
		previous.Name, previous.Mocks, previous.Previous = controller.Name, controller.Mocks, nil
		var err error
		if loaded.Previous, err = Load(previous); err != nil {
			return nil, fmt.Errorf("the previous release: %w", err)
		}
	}
	adoptGlobals()
	return loaded, nil
}
