package simulator_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/rehearse/rehearse/internal/backend/simulator"
)

func TestTheDocsListExactlyTheSimulatedKinds(t *testing.T) {
	page, err := os.ReadFile("../../../docs/simulated-cluster.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented []string
	for _, row := range regexp.MustCompile(`(?m)^\| (\w+) \|`).FindAllStringSubmatch(string(page), -1) {
		if row[1] != "Kind" {
			documented = append(documented, row[1])
		}
	}
	slices.Sort(documented)
	if diff := cmp.Diff(documented, slices.Sorted(slices.Values(simulator.SimulatedKinds()))); diff != "" {
		t.Errorf("(-docs +table):\n%s", diff)
	}
}

func TestEverySimulatedKindIsInATestCase(t *testing.T) {
	seen := map[string]bool{}
	for _, table := range []map[string]func(*fixture){cases, simulatorOnlyCases} {
		for _, test := range table {
			f := onFake(t, simulator.Options{})
			test(f)
			for kind := range f.changedKinds {
				seen[kind] = true
			}
		}
	}
	for _, c := range timedCases {
		synctest.Test(t, func(t *testing.T) {
			f := withCertManagerKinds(t, c.options)
			c.test(f)
			maps.Copy(seen, f.changedKinds)
		})
	}
	for _, kind := range simulator.SimulatedKinds() {
		if !seen[kind] {
			t.Errorf("no case in cases_test.go or timed_test.go has a %s", kind)
		}
	}
}
