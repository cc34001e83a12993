package fault

import (
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var dropWatch = Kind{
	Name: scenario.FaultDropWatch, Takes: []string{"times"},
	OnAct: func(a *Armed) error {
		a.filterWatches(tap.FilterOptions{Drop: true})
		return nil
	},
}
