//go:build acceptance && operators

package acceptance

import (
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/launch/gobuild"
)

var release = flag.String("release", "59187cc", "the `COMMIT` that BenchmarkBesideTheRelease compares with")

// cost is what one command took, with the processes that it started.
type cost struct {
	seconds, cpuSeconds, mebibytes float64
	results                        []judged
}

func (w *workspace) cost(program string, args ...string) (c cost) {
	w.Helper()
	file := filepath.Join(w.TempDir(), "report.json")
	command := exec.CommandContext(w.Context(), program, append(args, "--json", file)...)
	command.Dir = w.dir
	began := time.Now()
	if output, err := command.CombinedOutput(); err != nil && (args[0] != "explore" || command.ProcessState.ExitCode() != 1) {
		w.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	state := command.ProcessState
	c.seconds, c.cpuSeconds = time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds()
	if c.mebibytes = float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024; runtime.GOOS == "darwin" {
		c.mebibytes /= 1024
	}
	var parsed struct{ Results []judged }
	w.must(json.Unmarshal([]byte(w.read(file)), &parsed))
	c.results = parsed.Results
	return c
}

func (c cost) plans() (plans float64) {
	for _, result := range c.results {
		plans += float64(result.Exploration.Plans)
	}
	return plans
}

func (c cost) medianMilliseconds() float64 {
	slices.SortFunc(c.results, func(a, b judged) int { return int(1e6 * (a.Seconds - b.Seconds)) })
	return 1000 * c.results[len(c.results)/2].Seconds
}

// reportBeside reports a figure of this source, that of the release, and the first divided by the second.
func reportBeside(b *testing.B, unit string, now, released float64) {
	b.ReportMetric(now, unit)
	b.ReportMetric(released, unit+"-released")
	b.ReportMetric(now/released, unit+"-ratio")
}

func reportExplorations(b *testing.B, now, released cost) {
	reportBeside(b, "s", now.seconds, released.seconds)
	reportBeside(b, "plans", now.plans(), released.plans())
	reportBeside(b, "plans/cpu-s", now.plans()/now.cpuSeconds, released.plans()/released.cpuSeconds)
}

// BenchmarkBesideTheRelease gives the same work to this source's command and to the release's, once each.
func BenchmarkBesideTheRelease(b *testing.B) {
	old := newWorkspace(b, "")
	old.do("git", "-C", checkout, "archive", "--output", old.path("source.tar"), *release)
	old.do("tar", "-xf", "source.tar")
	old.do("go", "build", "-o", "released", "./cmd/rehearse")
	released := old.path("released")
	both := func(b *testing.B, args ...string) (now, then cost) {
		w := &workspace{TB: b, dir: old.dir}
		return w.cost("rehearse", args...), w.cost(released, args...)
	}

	b.Run("shipped", func(b *testing.B) {
		now, then := both(b, "run", "scenarios", "--parallel", "1")
		reportBeside(b, "ms/median", now.medianMilliseconds(), then.medianMilliseconds())
	})
	b.Run("demonstration", func(b *testing.B) {
		now, then := both(b, "explore", "controllers/faulty/two-mails.yaml", "--out", "found", "--html", "report.html")
		reportExplorations(b, now, then)
	})
	b.Run("foo", func(b *testing.B) {
		now, then := both(b, "explore", "scenarios/foo")
		reportExplorations(b, now, then)
	})
	for _, size := range []struct{ steps, each int }{{1, 1000}, {10, 1}, {100, 1}} {
		b.Run(fmt.Sprintf("%d-applies-of-%d", size.steps, size.each), func(b *testing.B) {
			old.write("many.yaml", manyFoos(size.steps, size.each))
			now, then := both(b, "run", "many.yaml")
			reportBeside(b, "s", now.results[0].Seconds, then.results[0].Seconds)
			reportBeside(b, "MiB", now.mebibytes, then.mebibytes)
		})
	}
	b.Run("sample-controller", func(b *testing.B) { exploreProgram(b, tutorial(b), released, "scenarios") })
	for _, op := range publicOperators {
		if !op.sharesBuild {
			b.Run(op.name, func(b *testing.B) {
				w := op.initialized(b)
				op.addScenarios(w)
				exploreProgram(b, w, released, "explored", "--name", "lifecycle")
			})
		}
	}
}

func manyFoos(steps, each int) string {
	text := "apiVersion: rehearse/v1\nkind: Scenario\nname: many\ncontroller: foo\nsteps:\n"
	for step := range steps {
		text += "  - apply:\n"
		for i := range each {
			text += fmt.Sprintf("      - {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: f%d}, spec: {deploymentName: f%[1]d, replicas: 1}}\n", step*each+i)
		}
	}
	return text + fmt.Sprintf("  - expect: {kind: Foo, count: %d, match: {status: {availableReplicas: 1}}}\n", steps*each)
}

// jobsetForTheRelease stands for the keys files and webhookCertDir, which the release lacks.
const jobsetForTheRelease = `printf '%s\n' 'apiVersion: config.jobset.x-k8s.io/v1alpha1' 'kind: Configuration' 'leaderElection: {leaderElect: true}' \
  'internalCertManagement: {enable: false}' "webhook: {port: $1, certDir: $2}" >"$TMPDIR/config.yaml"
exec "$3" "--config=$TMPDIR/config.yaml" --metrics-bind-address=0 --health-probe-bind-address=0
`

// exploreProgram gives the release the program that this source has built, which by itself keeps real time.
func exploreProgram(b *testing.B, w *workspace, released string, paths ...string) {
	project := w.read("rehearse.yaml")
	entry := regexp.MustCompile(`go: "?([^"\n]+)"?`).FindStringSubmatch(project)
	program, err := gobuild.Build(b.Context(), gobuild.Source{Package: entry[1], Dir: w.dir})
	w.must(err)
	args := append([]string{"explore"}, paths...)
	now := w.cost("rehearse", args...)

	project = strings.Replace(project, entry[0], fmt.Sprintf("command: [%q]", program.Path), 1)
	if strings.Contains(project, "  jobset:\n") {
		w.write("start.sh", jobsetForTheRelease)
		project = fmt.Sprintf(`{apiVersion: rehearse/v1, kind: Project, controllers: {jobset: {
  command: [sh, start.sh, "${WEBHOOK_PORT}", "${WEBHOOK_CERT_DIR}", %q], manifests: {command: [kubectl, kustomize, config/default]}}}}`, program.Path)
	}
	w.write("rehearse.yaml", project)
	reportExplorations(b, now, w.cost(released, args...))
}
