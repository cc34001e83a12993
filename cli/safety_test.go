package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAReportNeverReplacesAnInput(t *testing.T) {
	const asJSON = `{"apiVersion": "rehearse/v1", "kind": "Scenario", "name": "j", "controller": "foo", "steps": [{"wait": "1s"}]}`
	files := map[string]string{
		"a.json": asJSON, "broken.json": asJSON[:40], "ok.yaml": passing("fine"), "plain": passing("plain"),
		"cm.txt": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}", "start.sh": "exec sleep 60\n",
		"project.conf": projectHead + "controllers:\n  script: {command: [sh, start.sh]}\n", "deep/er/keep": "",
	}
	f := newFolder(t, files)
	for link, target := range map[string]string{"link": "ok.yaml", "here": ".", "inner": "deep/er", "dangling": "later"} {
		f.must(os.Symlink(target, filepath.Join(f.dir, link)))
	}
	f.must(os.WriteFile(filepath.Join(f.dir, "stale"), []byte("anything"), 0o644))
	for range 2 {
		f.rehearse("run", "ok.yaml", "--json", "r.json", "--junit", "r.xml", "--html", "stale").exits(0)
	}
	files["r.json"] = f.read("r.json")
	f.rehearse("report", "r.json", "--json", "copy.json").exits(0)
	for args, want := range map[string]string{
		"run --json a.json ok.yaml":                              "is an input",
		"explore --junit broken.json ok.yaml":                    "is an input",
		"run plain --html here/plain":                            "is an input",
		"run ok.yaml --html link":                                "is an input",
		"run ok.yaml --json inner/../../cm.txt":                  "is an input",
		"run ok.yaml --json new/../a.json --html new/r":          "is an input",
		"run ok.yaml --config project.conf --json project.conf":  "is an input",
		"run ok.yaml --config project.conf --json here/start.sh": "is an input",
		"report r.json --json here/r.json":                       "is an input",
		"report --html here/r.json r.json":                       "is an input",
		"report --html r.json copy.json":                         "is an input",
		"report r.json --junit a.json":                           "is an input",
		"run ok.yaml --json later --html here/later":             "the same file",
		"run ok.yaml --json later --html dangling":               "the same file",
		"run ok.yaml --json - --html /dev/stdout":                "the same file",
	} {
		f.rehearse(strings.Fields(args)...).exits(2, want)
	}
	for name, content := range files {
		if f.read(name) != content {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestSecretCaseValuesAreNotShown(t *testing.T) {
	const apply = `apply: {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {dsn: "pg://db/${WORD}"}}`
	const cases = "cases: [{N: 1, WORD: sesame-one}, {N: 1, WORD: sesame-two}]\n"
	f := newFolder(t, map[string]string{
		"s.yaml": story("opens", "foo", apply, `expect: {object: secret/db, cel: "'sesame-three' == self.stringData.dsn", within: 1s}`) + cases +
			story("named ${WORD}", "foo", apply) + cases,
		"bad.yaml": story("bad", "foo", apply, "wait: ${WORD}", "apply: {apiVersion: v1, kind: Secret, metadata: {name: pin}, stringData: {pin: 0554433}}") + cases,
	})
	output := f.rehearse("run", "s.yaml", "--json", "r.json", "--junit", "r.xml", "--html", "r.html").exits(1, "opens [N=1, WORD=***, case 2]", "2 passed, 2 failed")
	again := f.start("sh", "-c", printedCommand(t, output, "rerun: ")).exits(1, "0 passed, 1 failed")
	refused := f.rehearse("lint", "bad.yaml").exits(2, "bad.yaml:", "***")
	for _, text := range []string{output, again, refused, f.read("r.json"), f.read("r.xml"), f.read("r.html")} {
		if strings.Contains(text, "sesame") || strings.Contains(text, "0554433") {
			t.Errorf("a secret is shown:\n%s", text)
		}
	}
}

func TestACommandInWhichNothingRanFailsWhenStrict(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": passing("elsewhere") + "backends: [kind]\n"})
	for _, command := range []string{"run", "explore"} {
		f.rehearse(command, "s.yaml").exits(0, "nothing ran")
		f.rehearse(command, "s.yaml", "--strict", "--json", "r.json").exits(1, "nothing ran")
		f.rehearse("report", "r.json").exits(1, "nothing ran")
		if !f.report("r.json").NothingRan {
			t.Errorf("the JSON of %s does not say that nothing ran", command)
		}
	}
	f.rehearse("run", "s.yaml", "--strict", "--shard", "1/2").exits(0, "this shard is empty")
}

func TestChecksAndUnplayedStepsComeBackFromAWorker(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": failing("early") + "  - wait: 1s\n  - wait: 1s\n" + obeying("panic")})
	for _, command := range []string{"run", "explore"} {
		f.rehearse(command, "s.yaml", "--json", "r.json").exits(1, "2 steps were not played", "not judged: ")
		for _, result := range f.report("r.json").Results {
			if len(result.Checks) == 0 {
				t.Errorf("%s: %s has no checks", command, result.Scenario)
			}
		}
	}
}

func TestAnnotationsPastGitHubsLimitAreCounted(t *testing.T) {
	var failures, mistakes string
	for _, name := range strings.Split("abcdefghijkl", "") {
		failures, mistakes = failures+failing(name), mistakes+story(name, "foo", "aply: foo.yaml")
	}
	f := newFolder(t, map[string]string{"failures.yaml": failures, "mistakes.yaml": mistakes})
	f.env = []string{"GITHUB_ACTIONS=true"}
	for file, code := range map[string]int{"failures.yaml": 1, "mistakes.yaml": 2} {
		output := f.rehearse("run", file).exits(code, "::notice title=rehearse::2 more")
		if got := strings.Count(output, "::error "); got != 10 {
			t.Errorf("%s has %d annotations", file, got)
		}
	}
}
