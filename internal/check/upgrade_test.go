package check_test

import (
	"testing"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestADefaultStoredInARootExplainsAnUpgradesDifferences(t *testing.T) {
	install := func(s *script, stored, image string) {
		s.create(user, "shop/a")
		s.create(user, "service/fixture")
		s.update(shop, stored, `{spec: {image: `+image+`}}`)
		s.create(shop, "statefulset/db", `{spec: {template: {spec: {image: `+image+`}}}}`)
		s.checkpoint()
	}
	for stored, want := range map[string]verdict.Severity{"shop/a": verdict.SeverityWarning, "service/fixture": verdict.SeverityError} {
		one, other, upgraded := newScript(t, 1), newScript(t, 2), newScript(t, 3)
		install(one, stored, "new")
		install(other, stored, "new")
		install(upgraded, stored, "old")
		for i := range upgraded.Entries {
			upgraded.Entries[i].Previous = true
		}
		upgraded.mark(history.Upgraded)
		upgraded.checkpoint()

		evidence := check.Evidence{History: upgraded.History, Baseline: check.NewBaseline(one.History, other.History).Renumbered(map[int]int{0: 0, 1: 0})}
		var found []verdict.Finding
		for _, c := range check.All {
			if c.Name == scenario.CheckRecovers {
				found = c.Judge(evidence).Findings
			}
		}
		if len(found) != 2 || found[0].Severity != want || found[1].Severity != want {
			t.Errorf("with the image stored in %s, want a %s each for it and the StatefulSet, got %+v", stored, want, found)
		}
	}
}
