package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rehearse/rehearse/internal/app/driver"
)

func TestAPassTakesOneLineInFileOrder(t *testing.T) {
	slow := story("slow", "foo", applyFoo, "wait: 1h")
	f := newFolder(t, map[string]string{"s/a.yaml": slow + passing("quick"), "s/b.yaml": passing("last")})
	lines := strings.Split(f.rehearse("run", "s", "--parallel", "3").exits(0, "3 passed"), "\n")
	for i, name := range []string{"slow", "quick", "last"} {
		if !strings.HasPrefix(lines[i], "ok    "+name+" (") {
			t.Errorf("line %d is %q", i, lines[i])
		}
	}
}

func TestAFailureIsExplainedAndItsCommandRerunsIt(t *testing.T) {
	const name = `it's "$wrong"`
	f := newFolder(t, map[string]string{"my scenarios/a.yaml": passing(name+" too") + failing(name)})
	f.env = []string{"GITHUB_ACTIONS=true"}
	output := f.rehearse("run", ".", "--seed", "7", "--controller", "foo=foo-runtime", "--junit", "r/junit.xml", "--html", "r/page.html").exits(1,
		"my scenarios/a.yaml:16:5", "16 |   - expect: {object: deploy/web", "promise: ", "spec.replicas\n      want: 3\n      got:  1",
		"create deployment/web -> 201", "::error file=my scenarios/a.yaml,line=16,col=5,", "1 passed, 1 failed")
	if strings.Contains(output, "\x1b") {
		t.Error("there is colour, and no terminal")
	}
	if !strings.Contains(f.read("r/junit.xml"), `failures="1"`) || strings.Count(f.read("r/page.html"), `{"events":`) != 2 {
		t.Error("the JUnit lacks the failure, or the page a timeline for each scenario")
	}
	f.start("sh", "-c", printedCommand(t, output, "rerun: ")+" --json again.json").exits(1, "0 passed, 1 failed")
	if again := f.report("again.json").Results[0]; again.Seed != 7 || again.Controllers[0] != "foo-runtime" {
		t.Errorf("the rerun had the seed %d and the controllers %v", again.Seed, again.Controllers)
	}
}

func TestAPanicOrRestlessnessFailsOnlyItsScenario(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": obeying("panic") + passing("between") + obeying("fidget") + passing("after")})
	f.rehearse("run", "s.yaml", "--parallel", "1", "--json", "r.json").exits(1, "told to panic", "harness_test.go:")
	f.wantVerdicts("r.json", "panic: fail alive, between: pass, fidget: fail settles, after: pass")

	f.rehearse("run", "s.yaml", "--parallel", "1", "--json", "r.json", "--fail-fast").exits(1)
	f.wantVerdicts("r.json", "panic: fail alive, between: skip, fidget: skip, after: skip")
}

func TestWarningsFailOnlyWhenStrictAndWaiversAreListed(t *testing.T) {
	f := newFolder(t, map[string]string{
		"warned.yaml": obeying("rewrite"),
		"waived.yaml": obeying("rewrite") + "allow: [{check: idempotent, because: it is cheap}]\n",
	})
	f.rehearse("run", "warned.yaml").exits(0, "warning idempotent: ")
	f.rehearse("run", "warned.yaml", "--strict").exits(1, "idempotent (warning): ", "allow: [{check: idempotent", "--strict")
	f.rehearse("run", "waived.yaml", "--strict").exits(0, "waived idempotent: ", "because it is cheap")
}

func TestTheRealClockCanBeChosenAndIsRepeatedInRerunLines(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": failing("wrong"), "long.yaml": story("long", "foo", applyFoo, "wait: 1h")})
	for _, command := range []string{"run", "explore"} {
		f.rehearse(command, "long.yaml", "--clock", "real").exits(0, "1 skipped", "needs the virtual clock")
		output := f.rehearse(command, "s.yaml", "--clock", "real", "--fail-fast", "--json", "r.json").exits(1)
		if got := f.report("r.json"); got.Results[0].Clock != "real" || !got.RealClock || !strings.Contains(printedCommand(t, output, "rerun: "), "--clock real") {
			t.Errorf("%s ran on the %s clock:\n%s", command, got.Results[0].Clock, output)
		}
	}
}

func TestUnusedRulesAreListed(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": passing("create")})
	f.rehearse("run", "s.yaml", "--json", "r.json").exits(0, "granted to foo by ClusterRole ")
	rules := strings.Join(f.report("r.json").UnusedRules[0].Rules, "\n")
	if verbs := printedCommand(t, rules, "resources=deployments,verbs="); !strings.Contains(verbs, "delete") || strings.Contains(verbs, "create") {
		t.Errorf("unused:\n%s", rules)
	}
}

func TestNoReportShowsASecret(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": story("blab", "obedient",
		"apply: {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {dsn: open-sesame}}", order("blab"),
		"expect: {object: secret/db, match: {stringData: {dsn: shut-sesame}}}")})
	output := f.rehearse("run", "s.yaml", "--json", "r.json", "--junit", "r.xml", "--html", "r.html").exits(1, "connecting")
	for _, text := range []string{output, f.read("r.json"), f.read("r.xml"), f.read("r.html")} {
		if strings.Contains(text, "sesame") || strings.Contains(text, "b3Blbi1zZXNhbWU") || strings.Contains(text, "noise") {
			t.Errorf("a secret, or the controller's standard output, is in:\n%s", text)
		}
	}
}

func TestJSONOnStandardOutputStandsAlone(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": passing("one")})
	if output := f.rehearse("run", "s.yaml", "--json", "-", "--quiet").exits(0); !json.Valid([]byte(output)) {
		t.Errorf("--quiet printed more than the JSON:\n%s", output)
	}
	run := f.rehearse("run", "s.yaml", "--json", "-")
	run.exits(0, "1 passed")
	var promised struct {
		Version int
		Results []map[string]any
	}
	if err := json.Unmarshal([]byte(run.stdout.String()), &promised); err != nil || promised.Version != 1 {
		t.Fatalf("%v in:\n%s", err, run.stdout.String())
	}
	for _, field := range []string{"scenario", "tags", "backend", "verdict", "runs", "seconds", "findings"} {
		if promised.Results[0][field] == nil {
			t.Errorf("a result lacks %s", field)
		}
	}
}

func TestBadUsageOrInputExitsWith2(t *testing.T) {
	f := newFolder(t, map[string]string{
		"ok.yaml":         passing("fine") + "tags: [create]\n",
		"step.yaml":       story("s", "foo", "aply: foo.yaml"),
		"field.yaml":      story("s", "foo", applyFoo, "expect: {object: deploy/web, match: {spec: {replicsa: 1}}}"),
		"kind.yaml":       story("s", "foo", applyFoo, "expectGone: deploymnt/web"),
		"controller.yaml": story("s", "fooo", applyFoo),
		"late.yaml":       story("s", "foo", applyFoo, "capture: {as: WHAT, object: foo/web, path: metadata.name}", "expectGone: ${WHAT}/web"),
		"empty/notes.txt": "",
	})
	for args, want := range map[string][]string{
		"run step.yaml":                           {"step.yaml:7:5: ", `"apply"`},
		"run field.yaml":                          {"field.yaml:8:", `"replicas"`},
		"run kind.yaml":                           {"kind.yaml:8:", `"deployment"`},
		"run controller.yaml":                     {"controller.yaml:5:13: ", `did you mean "foo"?`},
		"lint step.yaml ok.yaml controller.yaml":  {"step.yaml:7:5: ", "controller.yaml:5:13: "},
		"run late.yaml":                           {"late.yaml:9:"},
		"run empty":                               {"empty: no scenarios"},
		"run ok.yml":                              {"ok.yml"},
		"run":                                     {"name at least one", "rehearse run --help"},
		"rnu ok.yaml":                             {"Did you mean this?", "run"},
		"run ok.yaml --bakend fake":               {`did you mean "--backend"?`},
		"run ok.yaml --backend envtset":           {`did you mean "envtest"?`},
		"run ok.yaml --backend cluster":           {"both --kubeconfig and --context"},
		"run ok.yaml --context prod":              {"needs --backend cluster"},
		"run ok.yaml --tag craete":                {`did you mean "create"?`},
		"run ok.yaml --name fien":                 {`did you mean "fine"?`},
		"run ok.yaml --skip-tag create":           {"leave no scenario"},
		"run ok.yaml --controller foo":            {"OLD=NEW"},
		"run ok.yaml --controller foo=foo-runtim": {`did you mean "foo-runtime"?`},
		"run ok.yaml --controller fo=foo-runtime": {`did you mean "foo"?`},
		"run ok.yaml --config missing.yaml":       {"rehearse: missing.yaml: file does not exist"},
		"run ok.yaml --clock wall":                {`--clock takes virtual or real, and was given "wall"`},
		"run ok.yaml --seed x":                    {`--seed takes a whole number, and was given "x"`},
		"explore ok.yaml --budget 5":              {"--budget takes a duration with its unit"},
		"run ok.yaml --shard 3/3":                 {"from 0 to 2"},
		"run ok.yaml --shard /3":                  {driver.IndexVariable + " is not set"},
		"run ok.yaml --json ok.yaml/r.json":       {"cannot write"},
		"run ok.yaml --json step.yaml":            {"takes the file to write"},
		"run ok.yaml --json r --html r":           {"name the same file"},
		"explore ok.yaml --out ok.yaml":           {"--out"},
		"explore ok.yaml --budget 0s":             {"more than zero"},
		"report ok.yaml":                          {"not a report"},
		"serve":                                   {"--kubeconfig"},
		"init":                                    {"kubebuilder"},
	} {
		if output := f.rehearse(strings.Fields(args)...).exits(2, want...); strings.Contains(output, "ok    ") {
			t.Errorf("%s ran a scenario", args)
		}
	}
}

func TestNoVerdictExitsWith3(t *testing.T) {
	f := newFolder(t, map[string]string{
		"rehearse.yaml": projectHead + `controllers:
  unbuilt: {build: [sh, -c, "echo cannot $0; exit 1", compile], command: [bin/manager]}
  missing: {command: [bin/missing]}
  unrendered: {command: ["true"], manifests: [{command: [sh, -c, "echo no kustomization >&2; exit 1"]}]}
`,
		"unbuilt.yaml":    story("first", "unbuilt", order("x")) + story("second", "unbuilt", order("x")),
		"missing.yaml":    story("missing", "missing", order("x")),
		"unrendered.yaml": story("unrendered", "unrendered", order("x")),
		"ok.yaml":         passing("fine"),
	})
	output := f.rehearse("run", "unbuilt.yaml", "missing.yaml", "ok.yaml", "--json", "r.json").exits(3, "bin/missing does not exist")
	if told := strings.Count(output, "cannot compile"); told != 1 {
		t.Errorf("the build's output is shown %d times:\n%s", told, output)
	}
	f.wantVerdicts("r.json", "first: error, second: error, missing: error, fine: pass")
	f.rehearse("run", "unrendered.yaml").exits(3, "no kustomization")

	f.rehearse("run", "ok.yaml", "--backend", "fake,cluster", "--kubeconfig", "absent", "--context", "c", "--json", "r.json").
		exits(3, "cluster did not start", "absent", "ok     ERROR")
	f.wantVerdicts("r.json", "fine: pass, fine: error")
}

func TestAnInterruptedRunStillWritesItsReportsAndLeavesNothing(t *testing.T) {
	f := newFolder(t, map[string]string{
		"rehearse.yaml": projectHead + `controllers: {sleeper: {command: [sh, -c, "echo $$ >pid.new; mv pid.new pid; exec sleep 600"]}}`,
		"s.yaml":        passing("before") + story("during", "sleeper", order("x")) + passing("after"),
	})
	run := f.rehearse("run", "s.yaml", "--parallel", "1", "--json", "r.json")
	f.awaitFile("pid")
	f.must(run.command.Process.Signal(os.Interrupt))
	run.exits(3, "interrupted")
	f.wantVerdicts("r.json", "before: pass, during: error, after: error")
	var pid int
	if _, err := fmt.Sscan(f.read("pid"), &pid); err != nil || syscall.Kill(pid, 0) == nil || !f.report("r.json").Interrupted {
		t.Errorf("the controller lives on, or the report is not marked (%v)", err)
	}
	f.rehearse("run", "s.yaml", "--name", "during", "--timeout", "1s").exits(3, "--timeout 1s")
}

func TestShardsMergeIntoTheWholeRun(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": passing("a") + passing("b") + passing("c") + failing("d")})
	f.rehearse("run", "s.yaml", "--shard", "0/3", "--json", "0.json").exits(1)
	f.rehearse("run", "s.yaml", "--shard", "1/3", "--json", "1.json").exits(0)
	f.rehearse("run", "s.yaml", "--shard", "2/3", "--json", "other.json", "--name", "a").exits(0, "0 passed")
	f.env = []string{driver.IndexVariable + "=2"}
	f.rehearse("run", "s.yaml", "--shard", "/3", "--json", "2.json").exits(0, "shard 2/3")

	f.rehearse("report", "2.json", "0.json", "1.json", "--json", "all.json", "--html", "all.html").exits(1, "3 passed, 1 failed", "want: 3")
	f.wantVerdicts("all.json", "a: pass, b: pass, c: pass, d: fail expect")
	if !strings.Contains(f.read("all.html"), "create deployment/web") {
		t.Error("the merged page has no timeline")
	}
	f.rehearse("report", "0.json", "1.json").exits(2, "shard 2/3 is missing")
	f.rehearse("report", "0.json", "1.json", "2.json", "1.json").exits(2, "both shard 1/3")
	f.rehearse("report", "0.json", "1.json", "other.json").exits(2, "scenarios differ")
}

func TestExploreSavesReplaysAndShardsItsPlans(t *testing.T) {
	request, err := os.ReadFile("../scenarios/mailgun/request.yaml")
	f := newFolder(t, map[string]string{"s.yaml": string(request)})
	f.must(err)
	explore := func(args ...string) *process {
		return f.rehearse(append([]string{"explore", "s.yaml", "--controller", "mailgun=mailgun-tutorial"}, args...)...)
	}
	output := explore("--out", "found", "--json", "whole.json").exits(1, "effects: ", "how it happened", "plans ran")
	f.start("sh", "-c", printedCommand(t, output, "replay: ")).exits(1, "0 passed, 1 failed")

	for shard := range 2 {
		_ = explore("--shard", fmt.Sprintf("%d/2", shard), "--json", fmt.Sprintf("%d.json", shard)).command.Wait()
	}
	f.rehearse("report", "0.json", "1.json", "--json", "merged.json").exits(1)
	outline := func(name string) string {
		result, causes := f.report(name).Results[0], map[string]bool{}
		for _, finding := range result.Findings {
			causes[finding.Cause] = true
		}
		return fmt.Sprint(*result.Exploration, causes)
	}
	if whole, merged := outline("whole.json"), outline("merged.json"); whole != merged {
		t.Errorf("the whole run found\n%s, and the shards\n%s", whole, merged)
	}
}

func TestExploreEndsWithItsBudget(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": passing("a") + passing("b")})
	f.rehearse("explore", "s.yaml", "--budget", "1ms").exits(0, "the budget ended", "2 passed")
}

func TestServeWritesAKubeconfigAndEndsOnASignal(t *testing.T) {
	f := newFolder(t, nil)
	server := f.rehearse("serve", "--kubeconfig", "config", "--crds-of", "foo,foo-runtime")
	f.awaitFile("config")
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(f.dir, "config"))
	f.must(err)
	resources, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerResourcesForGroupVersion("example.com/v1alpha1")
	if err != nil || resources.APIResources[0].Kind != "Foo" {
		t.Errorf("discovery has %v (%v)", resources, err)
	}
	f.must(server.command.Process.Signal(syscall.SIGTERM))
	server.exits(0, "serving at ")
}

func TestTheSmallCommands(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": failing("not run") + "tags: [orphan]\n"})
	f.rehearse("lint", "s.yaml").exits(0, "no mistakes in 1 scenario\n")
	f.rehearse("version").exits(0, "rehearse ")
	f.rehearse("completion", "bash").exits(0, "__start_rehearse")
	f.rehearse("__complete", "run", "s.yaml", "--tag", "").exits(0, "orphan\n")
	f.rehearse("__complete", "run", "s.yaml", "--backend", "fake,en").exits(0, "fake,envtest\n")
	if schema := f.rehearse("schema").exits(0, "expectGone"); !json.Valid([]byte(schema)) {
		t.Error("the schema is not JSON")
	}
}

func TestEveryCommandHasExamplesAndIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../docs/command.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range (&app{}).rootCommand().Commands() {
		if !strings.Contains(command.Example, "rehearse "+command.Name()) || !strings.Contains(string(manual), "rehearse "+command.Name()) {
			t.Errorf("%s has no example, or is not in the manual", command.Name())
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(string(manual), "--"+flag.Name) {
				t.Errorf("the manual lacks %s --%s", command.Name(), flag.Name)
			}
		})
	}
}
