//go:build acceptance

package acceptance

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const builtInScenario = `apiVersion: rehearse/v1
kind: Scenario
name: installed
controller: foo
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web}}
  - expect: {object: deployment/web, ownedBy: foo/web}
`

func runsAScenario(t *testing.T, program string) {
	t.Helper()
	w := newWorkspace(t, "")
	w.write("foo.yaml", builtInScenario)
	w.contains(w.do(program, "run", "foo.yaml"), "1 passed")
}

func TestTheReleaseArchiveRuns(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "")
	w.do("make", "-C", checkout, "dist", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST="+w.path("dist"),
		"PLAIN=1") // with a release build's flags, all of Kubernetes would be compiled again
	w.do("sh", "-c", "tar -xzf dist/*.tar.gz")
	runsAScenario(t, w.path(strings.TrimSpace(w.do("find", ".", "-type", "f", "-name", "rehearse"))))
}

// published puts the working tree in a git repository, and has Go fetch the module from there.
func published(t *testing.T) (env []string, commit string) {
	t.Helper()
	w := newWorkspace(t, "")
	// With a fixed date, the same tree is the same version, and so stays in Go's caches.
	w.env = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z"}
	w.do("git", "init", "-q", "-b", "main")
	w.do("git", "--work-tree", checkout, "add", "-A")
	w.do("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-q", "-m", "Snapshot")
	return []string{
		"GOPRIVATE=" + filepath.Dir(module), "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + w.dir + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, strings.TrimSpace(w.do("git", "rev-parse", "HEAD"))
}

func TestTheModuleInstallsAndImports(t *testing.T) {
	t.Parallel()
	env, commit := published(t)
	t.Run("go install", func(t *testing.T) {
		w := newWorkspace(t, "")
		w.env = append(w.env, append(env, "GOBIN="+w.dir)...)
		w.do("go", "install", module+"/cmd/rehearse@"+commit)
		runsAScenario(t, w.path("rehearse"))
	})
	t.Run("another module waits a day on the virtual clock", func(t *testing.T) {
		w := newWorkspace(t, "library")
		w.env = env
		w.write("go.mod", "module example.com/expirer\n")
		w.do("go", "get", module+"@"+commit)
		w.contains(w.do("go", "test", "-mod=mod", "-vet=off", "-v", "."), "--- PASS: TestScenarios/expiry")
	})
}
