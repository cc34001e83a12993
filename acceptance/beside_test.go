//go:build acceptance && operators

package acceptance

import (
	"cmp"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/launch/gobuild"
)

var release = flag.String("release", "59187cc", "the `COMMIT` that BenchmarkBesideTheRelease compares with")

func (c cost) plans() (plans float64) {
	for _, result := range c.results {
		plans += float64(result.Exploration.Plans)
	}
	return plans
}

func (c cost) medianMilliseconds() float64 {
	slices.SortFunc(c.results, func(a, b judged) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return 1000 * c.results[len(c.results)/2].Seconds
}

func (c cost) mustPass(b *testing.B) cost {
	for _, result := range c.results {
		if result.Verdict != "pass" && result.Verdict != "skip" {
			b.Fatalf("%+v", result)
		}
	}
	return c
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
	reportBeside(b, "plans/s", now.plans()/now.seconds, released.plans()/released.seconds)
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
		if now, then = w.cost("rehearse", args...), w.cost(released, args...); args[0] == "run" {
			now.mustPass(b)
			then.mustPass(b)
		}
		return now, then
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
	b.Run("1000-foos", func(b *testing.B) {
		old.write("many.yaml", manyFoos(1, 1000))
		now, then := both(b, "run", "many.yaml")
		reportBeside(b, "s", now.seconds, then.seconds)
	})
	b.Run("10-and-100-applies", func(b *testing.B) {
		old.write("few.yaml", manyFoos(10, 1))
		old.write("many.yaml", manyFoos(100, 1))
		few, fewThen := both(b, "run", "few.yaml")
		many, manyThen := both(b, "run", "many.yaml")
		reportBeside(b, "s", many.results[0].Seconds, manyThen.results[0].Seconds)
		reportBeside(b, "times-as-long", many.results[0].Seconds/few.results[0].Seconds, manyThen.results[0].Seconds/fewThen.results[0].Seconds)
	})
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

// BenchmarkTenTimesTheFoos reports the memory of the command's largest process.
func BenchmarkTenTimesTheFoos(b *testing.B) {
	w := newWorkspace(b, "")
	w.write("few.yaml", manyFoos(1, 1000))
	w.write("many.yaml", manyFoos(1, 10_000))
	few, many := w.cost("rehearse", "run", "few.yaml").mustPass(b), w.cost("rehearse", "run", "many.yaml").mustPass(b)
	b.ReportMetric(many.seconds, "s")
	b.ReportMetric(many.seconds/few.seconds, "times-as-long")
	b.ReportMetric(many.mebibytes, "MiB")
}

// BenchmarkTheCommandBesideEnvtest sets the whole command on the fake beside the scenarios' own time on envtest,
// which leaves out its start.
func BenchmarkTheCommandBesideEnvtest(b *testing.B) {
	w := &workspace{TB: b, dir: checkout}
	args, onEnvtest := []string{"run", "scenarios"}, 0.0
	for _, result := range w.cost("rehearse", "run", "scenarios", "--backend", "envtest").mustPass(b).results {
		if result.Verdict == "pass" {
			args, onEnvtest = append(args, "--name", result.Scenario), onEnvtest+result.Seconds
		}
	}
	onFake := w.cost("rehearse", args...).mustPass(b)
	b.ReportMetric(onFake.seconds, "s/fake")
	b.ReportMetric(onEnvtest, "s/envtest")
	b.ReportMetric(onEnvtest/onFake.seconds, "times-faster")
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
