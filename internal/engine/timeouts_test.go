package engine_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestARecoveryThatTimesOutOnTheRealClockSaysSo(t *testing.T) {
	swallows := func(p pass) error { _ = p.copy(); return nil }
	billsAtMostOnce := func(p pass) error {
		if p.source.Annotations["billed"] != "" {
			return nil
		}
		p.source.Annotations = map[string]string{"billed": "yes"}
		if err := p.Update(p, p.source); err != nil {
			return err
		}
		return p.post("/accounts")
	}
	copiesOnce := func(p pass) error {
		if p.source.Annotations["copied"] != "" {
			return nil
		}
		p.source.Annotations = map[string]string{"copied": "yes"}
		if err := client.IgnoreAlreadyExists(p.copy()); err != nil {
			return err
		}
		return p.Update(p, p.source)
	}
	const refusedCreate = "- fault: {when: {verb: create}, do: error}"
	for name, c := range map[string]struct {
		reconcile func(pass) error
		check     scenario.Check
		lines     []string
	}{
		"a state":        {swallows, scenario.CheckRecovers, []string{"checks: [recovers]", refusedCreate, applyA}},
		"an expectation": {swallows, scenario.CheckRecovers, []string{refusedCreate, applyA, "- expect: {object: secret/a, within: 1ms}"}},
		"an effect":      {billsAtMostOnce, scenario.CheckEffects, []string{"checks: [effects]", "- fault: {when: {mock: billing}, do: error}", applyA}},
		"a child":        {copiesOnce, scenario.CheckRepairs, []string{"checks: [repairs]", applyA, copiedA, "- delete: secret/a"}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, clock := range []history.Clock{history.Virtual, history.Real} {
				job := verdict.Job{Scenario: story(t, "copier", append(c.lines, "recoverWithin: 200ms")...), Clock: clock, SkipProbes: true}
				finding := wantFinding(t, engineOf(t, copier(c.reconcile)).Judge(t.Context(), job), verdict.Fail, c.check, "")
				says := strings.HasSuffix(finding.Message, "(waited 200ms)") && strings.Contains(finding.Detail, "`recoverWithin`") && strings.Contains(finding.Detail, "`go:`")
				if says != (clock == history.Real) {
					t.Errorf("on the %s clock: %s\n%s", clock, finding.Message, finding.Detail)
				}
			}
		})
	}
}
