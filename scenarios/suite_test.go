// Package scenarios_test runs the shipped scenarios as Ginkgo specs, on the backends that
// REHEARSE_BACKEND lists: fake, envtest or kind, with commas between.
package scenarios_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/envtest"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/kind"
	"github.com/rehearse/rehearse/specs"
)

func backendsNamed(list string) ([]rehearse.Backend, error) {
	var backends []rehearse.Backend
	for name := range strings.SplitSeq(list, ",") {
		switch name {
		case "fake":
			backends = append(backends, fakes.Backend())
		case "envtest":
			backends = append(backends, envtest.Backend(envtest.Options{Progress: os.Stderr}))
		case "kind":
			backends = append(backends, kind.Backend(kind.Options{Progress: os.Stderr}))
		default:
			return nil, fmt.Errorf("REHEARSE_BACKEND: unknown backend %q", name)
		}
	}
	return backends, nil
}

func open(t testing.TB, suite rehearse.Suite) *rehearse.Runner {
	t.Helper()
	suite.Controllers = builtin.Controllers()
	runner, err := suite.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
	})
	return runner
}

func TestScenarios(t *testing.T) {
	backends, err := backendsNamed(cmp.Or(os.Getenv("REHEARSE_BACKEND"), "fake"))
	if err != nil {
		t.Fatal(err)
	}
	// Cleanups run in reverse order, so the runner has written its report when this one reads it.
	reports := t.TempDir()
	t.Cleanup(func() { failOnDisagreement(t, reports) })
	shipped := open(t, rehearse.Suite{Paths: []string{"."}, Backends: backends, JSON: filepath.Join(reports, "shipped.json")})
	Describe("A shipped scenario", func() { specs.Run(shipped) })

	happyPaths := open(t, rehearse.Suite{Paths: []string{"foo/lifecycle.yaml", "mailgun/request.yaml"}, Strict: true})
	Describe("Explored on the fake", Label("explore"), func() { specs.Explore(happyPaths) })

	RegisterFailHandler(Fail)
	RunSpecs(t, "Scenarios")
}

// failOnDisagreement requires one verdict and one end state of all backends.
func failOnDisagreement(t *testing.T, reports string) {
	files, err := os.ReadDir(reports)
	if err != nil || len(files) != 1 {
		t.Fatalf("want one report, got %v (%v)", files, err)
	}
	all, err := report.Read(filepath.Join(reports, files[0].Name()))
	if err != nil {
		t.Fatal(err)
	}
	if all.Disagreements != nil {
		t.Errorf("the backends disagree:%s", report.Text{}.Disagreements(all))
	}
}

func TestEachControllerCoversEachTag(t *testing.T) {
	for _, controller := range []string{"foo", "mailgun"} {
		scenarios := open(t, rehearse.Suite{Paths: []string{controller}}).Scenarios()
		for _, tag := range []string{"create", "update", "delete", "orphan", "conflict"} {
			if !slices.ContainsFunc(scenarios, func(s rehearse.Scenario) bool { return slices.Contains(s.Tags, tag) }) {
				t.Errorf("no scenario of %s has the tag %s", controller, tag)
			}
		}
	}
}
