package remote

import (
	"context"
	"errors"
	"sync"

	"github.com/rehearse/rehearse/internal/janitor"
)

var settlingEstate = janitor.Define("cluster", settle)

// estate is what this process would leave on a lasting server if it died now.
type estate struct {
	Kubeconfig []byte
	CRDs       []string
	Made       []belonging
}

// will keeps a janitor informed of the estate.
type will struct {
	janitor *janitor.Janitor[estate]
	mutex   sync.Mutex
	estate  estate
}

func drawUpWill(kubeconfig []byte) (*will, error) {
	w := &will{estate: estate{Kubeconfig: kubeconfig}}
	var err error
	w.janitor, err = settlingEstate.Hire(w.estate)
	return w, err
}

// amend does nothing to a nil will.
func (w *will) amend(change func(*estate)) {
	if w == nil {
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change(&w.estate)
	w.janitor.Tell(w.estate)
}

func settle(ctx context.Context, left estate) error {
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
