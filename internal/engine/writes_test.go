package engine_test

import (
	"testing"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestWarns(t *testing.T) {
	const service = "- apply: {apiVersion: v1, kind: Service, metadata: {name: s}, spec: {clusterIP: None, sessionAffinity: ClientIP, ports: [{port: 80}]}, warns: "
	wantPass(t, judge(t, copier(copyOnly), service+"headless}"))
	wantFinding(t, judge(t, copier(copyOnly), service+"deprecated}"), verdict.Fail, scenario.CheckExpect, "headless")
	wantFinding(t, judge(t, copier(copyOnly), service+"headless}", "- {delete: service/s, warns: headless}"), verdict.Fail, scenario.CheckExpect, "drew no warning, and")
}

func TestPatchAndDeleteByLabels(t *testing.T) {
	labelled := func(name, tier string) string {
		return "- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", labels: {tier: " + tier + "}}, data: {k: one}}"
	}
	wantPass(t, judge(t, copier(copyOnly), labelled("a", "web"), labelled("b", "web"), labelled("c", "db"),
		"- patch: {kind: cm, labels: {tier: web}, merge: {data: {k: two}}}",
		"- expect: {kind: cm, labels: {tier: web}, count: 2, match: {data: {k: two}}}", "- expect: {object: cm/c, unchanged: true}",
		"- delete: {kind: cm, labels: {tier: web}, cascade: foreground}", "- expect: {kind: secrets, count: 1, ownedBy: cm/c}"))
	wantFinding(t, judge(t, copier(copyOnly), labelled("a", "web"), "- delete: {kind: cm, labels: {tier: db}}"), verdict.Fail, scenario.CheckExpect, "found no configmaps with tier=db")
}

func TestARejectedPatchOfAMissingPathIsAWarning(t *testing.T) {
	patch := func(key string) string {
		return "- {patch: {object: cm/a, json: [{op: move, from: /data/" + key + ", path: /data/no good}]}, rejected: Invalid}"
	}
	wantFinding(t, judge(t, copier(copyOnly), applyA, patch("j")), verdict.Pass, scenario.CheckExpect, "could not have been accepted")
	if result := judge(t, copier(copyOnly), applyA, patch("k")); result.Verdict != verdict.Pass || len(result.Findings) > 0 {
		t.Error(describe(result))
	}
}
