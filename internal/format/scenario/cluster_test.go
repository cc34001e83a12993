package scenario_test

import (
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

func withFields(fields string) []byte {
	return []byte("apiVersion: rehearse/v1\nkind: Scenario\nname: a\ncontroller: foo\n" + fields + "\nsteps: [{wait: 1s}]\n")
}

func TestFailingPodsSurviveMarshal(t *testing.T) {
	first, err := scenario.Parse("a.yaml", withFields(`failingPods: [{image: "*/shop:1.2", reason: NotReady}]`))
	if err != nil {
		t.Fatal(err)
	}
	text, err := scenario.Marshal(first[0])
	if err != nil {
		t.Fatal(err)
	}
	again, err := scenario.Parse("b.yaml", text)
	if err != nil || len(again[0].FailingPods) != 1 || again[0].FailingPods[0].Reason != scenario.PodNotReady {
		t.Fatalf("%v in\n%s", err, text)
	}
	for image, want := range map[string]bool{"example.com/team/shop:1.2": true, "team/shop:1x2": false, "team/shop:1.22": false} {
		if got := again[0].FailingPods[0].Pattern().MatchString(image); got != want {
			t.Errorf("%s matches: %t", image, got)
		}
	}
}

func TestFailingPodsThatCannotApplyAreRefused(t *testing.T) {
	for fields, want := range map[string]string{
		"failingPods: [{image: x, reason: Crash}]":                              "CrashLoopBackOff",
		"failingPods: [{reason: Error}]":                                        "image",
		"failingPods: [{image: '${NAMESPACE}', reason: Error}]":                 "only the variables of cases",
		"failingPods: [{image: x, reason: Error}]\nworkloads: manual":           "none can fail",
		"failingPods: [{image: '*', reason: Error}, {image: x, reason: Error}]": "never used",
		"simulate: [nodes]": "node",
	} {
		if _, err := scenario.Parse("a.yaml", withFields(fields)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "a.yaml:5") {
			t.Errorf("%s: %v", fields, err)
		}
	}
}
