package executable

import (
	"context"
	"sync"

	"github.com/rehearse/rehearse/internal/launch/loopback"
)

// sites holds the ports and certificates of each run of a controller. Its releases share them, since one may
// have written them into objects that the next takes over.
type sites struct {
	mu    sync.Mutex
	byRun map[context.Context]*loopback.Site
}

// of returns the site of a replica in a run. It is freed when the run ends.
func (s *sites) of(run context.Context, replica int) (*loopback.Site, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	site := s.byRun[run]
	if site == nil {
		var err error
		if site, err = loopback.NewSite(); err != nil {
			return nil, err
		}
		if s.byRun == nil {
			s.byRun = map[context.Context]*loopback.Site{}
		}
		s.byRun[run] = site
		context.AfterFunc(run, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.byRun, run)
			site.Close()
		})
	}
	if replica > 1 {
		return site.Second(), nil
	}
	return site, nil
}
