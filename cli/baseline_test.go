package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const emptyBaseline = "apiVersion: rehearse/v1\nkind: Baseline\n"

func TestABaselineLetsOnlyNewFindingsFail(t *testing.T) {
	f := newFolder(t, map[string]string{"s/s.yaml": story("a", "obedient", order("rewrite")) + story("b", "obedient", order("rewrite"))})
	run := func(args ...string) *process {
		return f.rehearse(append([]string{"run", "s", "--strict", "--parallel", "1", "--baseline", "s/known.yaml"}, args...)...)
	}
	run().exits(2, "s/known.yaml does not exist; --update-baseline writes it")
	run("--name", "a", "--update-baseline").exits(0, "1 added, 0 dropped")
	output := run("--fail-fast", "--junit", "r.xml").exits(1, "known a (", "known idempotent: ", "FAIL  b", "1 known finding")
	f.start("sh", "-c", printedCommand(t, output, "rerun: ")).exits(1, "0 passed, 1 failed")
	if !strings.Contains(f.read("r.xml"), "known idempotent: ") {
		t.Error("the JUnit lacks the known finding")
	}
	run("--update-baseline").exits(0, "1 added, 0 dropped")

	f.must(os.WriteFile(filepath.Join(f.dir, "s/s.yaml"), []byte(story("a", "obedient", order("nothing"))+story("b", "obedient", order("nothing"))), 0o644))
	run("--shard", "0/2", "--json", "0.json").exits(0, "mended idempotent: ", "1 mended")
	run("--shard", "1/2", "--json", "1.json").exits(0)
	f.rehearse("report", "0.json", "1.json").exits(0, "2 mended")
	run("--name", "a", "--update-baseline").exits(0, "0 added, 1 dropped")
	if text := f.read("s/known.yaml"); strings.Contains(text, "scenario: a") || !strings.Contains(text, "scenario: b") {
		t.Error(text)
	}
	run("--shard", "1/2", "--json", "1.json").exits(0)
	f.rehearse("report", "0.json", "1.json").exits(2, "their baselines differ")
}

func TestAKnownFindingThatEndsARunGivesNoVerdict(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": failing("last step") + obeying("panic") + obeying("fidget")})
	f.rehearse("run", "s.yaml", "--baseline", "known.yaml", "--update-baseline").exits(3)
	for _, command := range []string{"run", "explore"} {
		f.rehearse(command, "s.yaml", "--baseline", "known.yaml").exits(3, "its findings are known, but the rest was not judged", "0 passed, 3 with no verdict")
	}
}

func TestAnExplorationsFindingsStayKnownUnderAnotherSeed(t *testing.T) {
	request, err := os.ReadFile("../scenarios/mailgun/request.yaml")
	f := newFolder(t, map[string]string{"s.yaml": string(request)})
	f.must(err)
	with := func(args ...string) *process {
		return f.rehearse(append(args, "s.yaml", "--controller", "mailgun=mailgun-tutorial", "--baseline", "known.yaml")...)
	}
	with("explore", "--update-baseline").exits(0)
	before := f.read("known.yaml")
	if output := with("explore", "--seed", "2", "--fail-fast").exits(0, "known effects: "); strings.Contains(output, "incomplete") {
		t.Errorf("--fail-fast stopped at a known finding:\n%s", output)
	}
	with("run", "--update-baseline").exits(0)
	if after := f.read("known.yaml"); after != before {
		t.Errorf("a run changed\n%s\nto\n%s", before, after)
	}
}

func TestABaselineHasNoSecret(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": story("s", "obedient",
		"apply: {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {dsn: sesame-42}}", "expectLog: sesame-42")})
	f.rehearse("run", "s.yaml", "--baseline", "known.yaml", "--update-baseline").exits(3)
	if text := f.read("known.yaml"); strings.Contains(text, "sesame-42") || !strings.Contains(text, "***") {
		t.Error(text)
	}
	f.rehearse("run", "s.yaml", "--baseline", "known.yaml").exits(3, "known expect: ")
}

func TestABadBaselineIsRefusedAndNothingIsLost(t *testing.T) {
	files := map[string]string{
		"s.yaml": passing("a"), "notes.txt": "notes\n", "known": emptyBaseline, "mixed.yaml": emptyBaseline + passing("b"),
		"typo.yaml": emptyBaseline + "findings:\n  - {scenario: a, controllers: foo, check: rbac, cause: x, backends: fake, foundBy: luck}\n",
	}
	f := newFolder(t, files)
	for args, want := range map[string]string{
		"--update-baseline":                              "needs --baseline",
		"--baseline=":                                    "empty value",
		"--baseline s.yaml --update-baseline":            "s.yaml: no baseline here",
		"--baseline notes.txt --update-baseline":         "no baseline here",
		"--baseline mixed.yaml --update-baseline":        "holds one Baseline",
		"--baseline typo.yaml --update-baseline":         "typo.yaml:4:",
		"--baseline rehearse.yaml --update-baseline":     "takes the file of known findings",
		"--baseline --update-baseline":                   "takes the file of known findings",
		"--baseline known --json known":                  "would be lost",
		"--baseline new --update-baseline --json ./new":  "would be lost",
		"--baseline known --update-baseline --shard 0/2": "does not go with --shard",
		"--baseline known --update-baseline --fail-fast": "does not go with --fail-fast",
	} {
		f.rehearse(append([]string{"run", "s.yaml"}, strings.Fields(args)...)...).exits(2, want)
	}
	for name, content := range files {
		if f.read(name) != content {
			t.Errorf("%s was changed", name)
		}
	}
}
