package simulator

// SimulatedKinds names the kind of each controller in the table that has a reconcile function.
func SimulatedKinds() (kinds []string) {
	for _, c := range controllers.byWorker[collector+1:] {
		if c.reconcile != nil {
			kinds = append(kinds, c.kind.Kind)
		}
	}
	return kinds
}
