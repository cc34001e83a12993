package lint

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Setup lists the mistakes in a controller's setup objects, all at one place. Which kinds there are
// depends on the scenarios that name the controller.
func Setup(of *operator.Operator, at scenario.Position, all []*scenario.Scenario, operators map[string]*operator.Operator) error {
	var mistakes yamlfile.Mistakes
	checked := map[string]bool{}
	for _, s := range all {
		key := fmt.Sprintf("%q %q", s.Controllers, s.Backends)
		if len(of.Setup) == 0 || checked[key] || !slices.Contains(s.Controllers, of.Name) {
			continue
		}
		checked[key] = true
		controllerSet := newControllerSet(s.Controllers, operators)
		l := &Linter{Mistakes: &mistakes, controllerSet: controllerSet, api: controllerSet.api, scenario: s, existing: map[kube.Key]bool{}}
		for _, object := range of.Setup {
			l.manifest(scenario.Manifest{At: at, Object: object}, given, nil)
		}
	}
	return mistakes.Err()
}
