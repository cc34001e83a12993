package rehearse_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/step"
)

const web = `{apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web}}`

func open(t *testing.T, suite rehearse.Suite) *rehearse.Runner {
	t.Helper()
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

func play(t *testing.T, story func(*rehearse.Session)) rehearse.Result {
	t.Helper()
	return open(t, rehearse.Suite{Controllers: []rehearse.Controller{builtin.Foo()}}).Play(t.Context(), t.Name(), story)
}

// nextLine is the place of the line below its caller.
func nextLine() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line+1)
}

func TestRun(t *testing.T) { rehearse.Run(t, "scenarios/foo/lifecycle.yaml", builtin.Foo()) }

func TestAFailedScenarioFailsItsSubtestAndSaysHowToRerunIt(t *testing.T) {
	const folderVariable = "REHEARSE_TEST_FOLDER"
	if folder := os.Getenv(folderVariable); folder != "" {
		rehearse.Run(t, folder, builtin.Foo())
		return
	}
	folder := t.TempDir()
	scenario := "apiVersion: rehearse/v1\nkind: Scenario\nname: too (many)\ncontroller: foo\nsteps:\n- apply: " + web +
		"\n- expect: {object: deploy/web, match: {spec: {replicas: 9}}}\n"
	if err := os.WriteFile(filepath.Join(folder, "s.yaml"), []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), folderVariable+"="+folder)
	output, err := child.CombinedOutput()
	if err == nil {
		t.Fatalf("the test passed:\n%s", output)
	}
	for _, want := range []string{"--- FAIL: " + t.Name() + "/too_(many)", "s.yaml:7", "spec.replicas", `/^too_\(many\)$'`} {
		if !strings.Contains(string(output), want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}

func TestASuiteInWhichNothingRanSaysSo(t *testing.T) {
	const fileVariable, strictVariable = "REHEARSE_TEST_FILE", "REHEARSE_TEST_STRICT"
	if file := os.Getenv(fileVariable); file != "" {
		rehearse.Suite{Paths: []string{file}, Controllers: builtin.Controllers(), Strict: os.Getenv(strictVariable) == "true"}.Run(t)
		return
	}
	file := filepath.Join(t.TempDir(), "s.yaml")
	scenario := "apiVersion: rehearse/v1\nkind: Scenario\nname: elsewhere\ncontroller: foo\nbackends: [kind]\nsteps:\n- apply: " + web
	if err := os.WriteFile(file, []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, strict := range []bool{false, true} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), fileVariable+"="+file, fmt.Sprint(strictVariable, "=", strict))
		if output, err := child.CombinedOutput(); (err != nil) != strict || !strings.Contains(string(output), "nothing ran") {
			t.Errorf("with Strict %v, got %v:\n%s", strict, err, output)
		}
	}
}

func TestAFailedStepEndsTheStoryAtItsLine(t *testing.T) {
	var place string
	result := play(t, func(s *rehearse.Session) {
		s.Apply(web)
		place = nextLine()
		s.Expect("deploy/web", step.OwnedBy("none"))
		t.Error("the story went on")
	})
	if result.Verdict != rehearse.Fail || result.Findings[0].Check != "expect" || !strings.Contains(result.Report, place) {
		t.Fatalf("want a failure at %s, got %+v", place, result)
	}
}

func TestMistakesInAStoryGiveNoVerdict(t *testing.T) {
	for says, story := range map[string]func(*rehearse.Session){
		`"cascade"`:             func(s *rehearse.Session) { s.Expect("foo/web", step.Cascade("orphan")) },
		"given twice":           func(s *rehearse.Session) { s.Expect("foo", step.Count(1), step.Count(2)) },
		`did you mean "foo"`:    func(s *rehearse.Session) { s.ExpectGone("fou/web") },
		`"crash-after"`:         func(s *rehearse.Session) { s.Fault(rehearse.Fault{Do: "crash-afer"}) },
		"before the first step": func(s *rehearse.Session) { s.Apply(web); s.Given(web) },
	} {
		result := play(t, story)
		if result.Verdict != rehearse.Error || !strings.Contains(result.Report, says) || !regexp.MustCompile(`rehearse_test.go:\d+`).MatchString(result.Report) {
			t.Errorf("want an error with its place that says %s, got %+v", says, result)
		}
	}
}

func TestAStoryIsCheckedLikeAScenario(t *testing.T) {
	var careless rehearse.Controller
	for _, careless = range builtin.Controllers() {
		if careless.Name == "foo-tutorial" {
			break
		}
	}
	result := open(t, rehearse.Suite{Controllers: []rehearse.Controller{careless}, Strict: true}).Play(t.Context(), "careless", func(s *rehearse.Session) { s.Apply(web) })
	if result.Verdict != rehearse.Fail || !strings.Contains(result.Report, "idempotent") {
		t.Fatalf("want its needless writes to fail under Strict, got %+v", result)
	}
}

func TestAPanicInAStoryReachesItsCaller(t *testing.T) {
	defer func() {
		if value := recover(); value != "mine" {
			t.Fatalf("recovered %v", value)
		}
	}()
	play(t, func(s *rehearse.Session) { s.Apply(web); panic("mine") })
}

func TestAStoryThatStopsItsTestStopsItsCaller(t *testing.T) {
	returned, ended := false, make(chan struct{})
	go func() {
		defer close(ended)
		play(t, func(s *rehearse.Session) { s.Apply(web); runtime.Goexit() })
		returned = true
	}()
	if <-ended; returned {
		t.Fatal("Play returned")
	}
}

func TestTwoControllersCannotShareAName(t *testing.T) {
	_, err := rehearse.Suite{Controllers: []rehearse.Controller{builtin.Foo(), builtin.Foo()}}.Open(t.Context())
	if err == nil || !strings.Contains(err.Error(), `named "foo"`) {
		t.Fatalf("got %v", err)
	}
}

func TestTheDefaultSeedIsTheCommands(t *testing.T) {
	uid := func(seed int64) (found string) {
		runner := open(t, rehearse.Suite{Controllers: []rehearse.Controller{builtin.Foo()}, Seed: seed})
		runner.Play(t.Context(), "seeded", func(s *rehearse.Session) { s.Apply(web); found = s.Capture("foo/web", "metadata.uid") }).Judge(t)
		return found
	}
	if unset, one, two := uid(0), uid(1), uid(2); unset != one || one == two {
		t.Errorf("the UID is %s with no seed, %s with 1 and %s with 2", unset, one, two)
	}
}

type brokenBackend struct{ rehearse.Backend }

func (brokenBackend) Start(context.Context) error { return errors.New("no room at the inn") }

func TestTheWorstBackendDecides(t *testing.T) {
	runner := open(t, rehearse.Suite{
		Paths: []string{"scenarios/foo/lifecycle.yaml"}, Controllers: builtin.Controllers(),
		Backends: []rehearse.Backend{brokenBackend{fakes.Backend()}, fakes.Backend()},
	})
	if result := runner.Run(t.Context(), runner.Scenarios()[0]); result.Verdict != rehearse.Error || !strings.Contains(result.Report, "no room at the inn") {
		t.Fatalf("got %+v", result)
	}
}

func TestTheLibraryStaysLight(t *testing.T) {
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "./fakes").Output()
	if err != nil {
		t.Fatal(err)
	}
	if heavy := regexp.MustCompile(`.*(rehearse/controllers|sigs.k8s.io/kind|cluster-api|ginkgo).*`).Find(imports); heavy != nil {
		t.Fatalf("the root package or fakes imports %s", heavy)
	}
}
