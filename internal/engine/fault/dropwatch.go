package fault

import (
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/tap"
)

var dropWatch = Kind{
	Name: scenario.FaultDropWatch,
	OnAct: func(a *Armed) error {
		a.filterWatches(tap.FilterOptions{Drop: true})
		return nil
	},
}
