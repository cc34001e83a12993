package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestAGoProgramWithACommandGetsOneHint(t *testing.T) {
	t.Parallel()
	const hint = `hint: "watcher" is a Go program`
	files := map[string]string{"s.yaml": story("one", "watcher", "wait: 1h") + story("two", "watcher", "wait: 1h")}
	project := func(program string) string {
		return projectHead + fmt.Sprintf("controllers:\n  watcher: {command: [%q, %s], reconciles: [ConfigMap]}\n", program, asWatcher)
	}
	files["rehearse.yaml"], files["shell.yaml"] = project(newFolder(t, nil).self()), project("false")
	f := newFolder(t, files)
	if output := f.rehearse("run", "s.yaml").exits(0, "has `go:` in the project file"); strings.Count(output, hint) != 1 {
		t.Errorf("want one hint:\n%s", output)
	}
	for _, flag := range []string{"--clock=real", "--quiet", "--config=shell.yaml"} {
		if output := f.rehearse("run", "s.yaml", flag).exits(0); strings.Contains(output, hint) {
			t.Errorf("want no hint with %s:\n%s", flag, output)
		}
	}
}

func TestLintPrintsEachWarningOnce(t *testing.T) {
	t.Parallel()
	f := newFolder(t, map[string]string{"s.yaml": passing("one") + passing("two") + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: stray}}\n"})
	if output := f.rehearse("lint", "s.yaml").exits(0, "s.yaml:18", "no mistakes in 2 scenarios"); strings.Count(output, "warning: ") != 1 {
		t.Errorf("want one warning:\n%s", output)
	}
}
