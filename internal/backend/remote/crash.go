package remote

import (
	"context"
	"errors"

	"github.com/rehearse/rehearse/internal/base/proc"
)

var crashCleanup = proc.RegisterCleanup("cluster", removeLeftovers)

// leftovers are what this process would leave on a shared server if it died now.
type leftovers struct {
	Kubeconfig []byte
	CRDs       []string
	Made       []createdObject
}

func removeLeftovers(ctx context.Context, left leftovers) error {
	s, err := newServer(Access{Kubeconfig: left.Kubeconfig}, true)
	if err != nil {
		return err
	}
	catalog, err := s.client.Discover(ctx)
	if err != nil {
		return err
	}
	s.definitions.installed = left.CRDs
	return errors.Join(s.removeAll(ctx, left.Made, catalog.Preferred(), left.CRDs), s.definitions.uninstall(ctx))
}
