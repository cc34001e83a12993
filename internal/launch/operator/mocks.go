package operator

import (
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/format/mock"
)

// MockFor names the mock that answers for a HOST or HOST:PORT. Where several do, it is the one that spells out most.
func (w Wiring) MockFor(address string) (name string, found bool) {
	best := -1
	for _, candidate := range slices.Sorted(maps.Keys(w.Mocks)) {
		for _, host := range w.Mocks[candidate].Hosts {
			if rank, matches := mock.MatchHost(host, address); matches && rank > best {
				name, best = candidate, rank
			}
		}
	}
	return name, best >= 0
}
