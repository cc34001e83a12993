//go:build acceptance && operators

package acceptance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// label is a model's verdict on the findings whose check and message match a pattern.
type label struct {
	Match, Verdict, Because string
	// Rare excuses a real bug from being found in every exploration, as a race is.
	Rare bool
}

type finding struct {
	Check, Severity, Message, Cause string
	Also                            []finding
	Replay                          *struct {
		Story             []string
		File, Plan        string
		Shown, Reruns     int
		Race, Unconfirmed bool
	}
}

func (f finding) text() string { return f.Severity + " " + f.Check + ": " + f.Message }

func (f finding) isRace() bool {
	return f.Replay != nil && (f.Replay.Race || f.Replay.Unconfirmed || f.Replay.Shown < f.Replay.Reruns)
}

type judged struct {
	Scenario, Verdict, Reason string
	Seconds                   float64
	Runs                      int
	Exploration               struct{ Plans int }
	Findings                  []finding
}

func (j judged) shows(cause string) bool {
	return slices.ContainsFunc(j.Findings, func(f finding) bool {
		return slices.ContainsFunc(append(f.Also, f), func(one finding) bool {
			return strings.TrimSuffix(one.Cause, " (race)") == strings.TrimSuffix(cause, " (race)")
		})
	})
}

// cost is what one command took, with the processes that it started.
type cost struct {
	seconds, cpuSeconds, mebibytes float64
	results                        []judged
}

// cost runs one of Rehearse's commands, which may have findings.
func (w *workspace) cost(program string, args ...string) (c cost) {
	w.Helper()
	file := filepath.Join(w.TempDir(), "report.json")
	command := exec.CommandContext(w.Context(), program, append(args, "--json", file)...)
	command.Dir, command.Env = w.dir, append(command.Environ(), w.env...)
	began := time.Now()
	if output, err := command.CombinedOutput(); err != nil && command.ProcessState.ExitCode() != 1 {
		w.Errorf("%s %v: %v\n%s", program, args, err, output)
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

func (w *workspace) judge(args ...string) []judged {
	w.Helper()
	return w.cost("rehearse", args...).results
}

// findingsTable gathers one operator's part of docs/operators.md.
type findingsTable struct {
	explorations, section string
	// bugs counts the real bugs that give an error and are no races, and quickly those that a quarter of the time finds.
	bugs, quickly int
}

// explore returns the findings on an operator's scenarios, and the causes that a quarter of the time finds.
func (t *findingsTable) explore(w *workspace, op publicOperator) (findings []finding, quick map[string]bool) {
	quick = map[string]bool{}
	for _, listed := range w.judge("run", "explored") {
		name := listed.Scenario
		whole := w.judge("explore", "explored", "--name", name, "--out", "found")[0]
		quarter := time.Duration(whole.Seconds / 4 * float64(time.Second))
		part := w.judge("explore", "explored", "--name", name, "--budget", quarter.String())[0]
		w.wantSameWithoutShortcuts(whole)
		t.explorations += fmt.Sprintf("| %s | %s | %d | %.0f s | %.0f s |\n", op.name, name, whole.Exploration.Plans, whole.Seconds, part.Seconds)
		for _, f := range whole.Findings {
			if !slices.ContainsFunc(findings, func(other finding) bool { return other.Cause == f.Cause }) {
				findings = append(findings, f)
			}
			quick[f.Cause] = quick[f.Cause] || part.shows(f.Cause)
		}
	}
	return findings, quick
}

// label requires that every finding has a label, that no error is false, and that every real bug was found.
func (t *findingsTable) label(w *workspace, op publicOperator, findings []finding, quick map[string]bool) {
	var labels map[string][]label
	w.must(yaml.UnmarshalStrict([]byte(w.read(filepath.Join(checkout, "acceptance/testdata/operators/labels.yaml"))), &labels))
	rows, used, replays := "", map[string]bool{}, w.replay(findings)
	// Findings that share a label are one bug.
	bugs := map[string]bool{}
	for _, f := range findings {
		at := slices.IndexFunc(labels[op.name], func(l label) bool { return regexp.MustCompile(l.Match).MatchString(f.text()) })
		l := label{Verdict: "no label"}
		if at >= 0 {
			l = labels[op.name][at]
		}
		for _, also := range f.Also {
			for _, other := range labels[op.name] {
				used[other.Match] = used[other.Match] || regexp.MustCompile(other.Match).MatchString(also.text())
			}
		}
		if used[l.Match] = true; at < 0 || l.Verdict == "false" && f.Severity == "error" {
			w.Errorf("%s: %s", l.Verdict, f.text())
		}
		if l.Verdict == "real" && f.Severity == "error" && !f.isRace() {
			bugs[l.Match] = bugs[l.Match] || quick[f.Cause]
		}
		rows += fmt.Sprintf("| %s `%s` | %s | %s: %s | %s | %s |\n",
			f.Severity, f.Check, story(f), l.Verdict, l.Because, yesOrNo(quick[f.Cause]), cmp.Or(replays[f.Cause], "no replay | no replay"))
	}
	w.Log(rows)
	for _, quickly := range bugs {
		if t.bugs++; quickly {
			t.quickly++
		}
	}
	for _, l := range labels[op.name] {
		if l.Verdict == "real" && !l.Rare && !used[l.Match] {
			w.Errorf("not found: %s", l.Because)
		}
	}
	t.section = fmt.Sprintf("\n## %s\n\n`%s`\n\n| Finding | Story | Verdict | In a quarter | Fake | envtest |\n|---|---|---|---|---|---|\n%s", op.name, op.module, rows)
}

// wantSameWithoutShortcuts explores a scenario again with none. An operator with a race of its own may differ by
// chance, so the plans of such a finding get more tries. A wrong shortcut would differ every time.
func (w *workspace) wantSameWithoutShortcuts(with judged) {
	explore := func(flags ...string) judged {
		return w.judge(append([]string{"explore", "explored", "--name", with.Scenario}, flags...)...)[0]
	}
	without := explore("--no-shortcuts")
	w.Logf("%s: %d runs in %.0f s, and without shortcuts %d in %.0f s", with.Scenario, with.Runs, with.Seconds, without.Runs, without.Seconds)
	const crashes = "--only=crash-before,crash-after"
	for _, f := range slices.Concat(with.Findings, without.Findings) {
		if f.isRace() || with.shows(f.Cause) == without.shows(f.Cause) {
			continue
		}
		w.Logf("found only with shortcuts, or only without: %s", f.text())
		// A crash is spared only beside others.
		plans := crashes
		if f.Replay != nil && !strings.Contains(w.do("rehearse", "explore", "explored", "--name", with.Scenario, "--list", crashes), f.Replay.Plan) {
			plans = "--plan=" + f.Replay.Plan
		}
		for tries := 1; explore(plans).shows(f.Cause) != explore(plans, "--no-shortcuts").shows(f.Cause); tries++ {
			if tries == 3 {
				w.Errorf("the shortcuts change this finding: %s", f.text())
				break
			}
		}
	}
}

// replay plays each saved replay ten times on the fake and once on envtest, and returns those two cells by cause.
func (w *workspace) replay(findings []finding) map[string]string {
	const times = 10
	findings = slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.Replay == nil })
	for i, f := range findings {
		for n := range times {
			text := strings.Replace(w.read(f.Replay.File), "\nname: ", fmt.Sprintf("\nname: replay %d %d\n# ", i, n), 1)
			w.write(fmt.Sprintf("replays/%d/%03d.yaml", n, i), text)
		}
	}
	onFake, onEnvtest := w.judge("run", "replays"), w.judge("run", "replays/0", "--backend", "envtest")
	cells := map[string]string{}
	for i, f := range findings {
		shown := 0
		for _, result := range onFake {
			if strings.HasPrefix(result.Scenario, fmt.Sprintf("replay %d ", i)) && result.shows(f.Cause) {
				shown++
			}
		}
		if shown < times && !f.isRace() {
			w.Errorf("shown %d times in %d: %s", shown, times, f.text())
		}
		if cells[f.Cause] = fmt.Sprintf("%d | %s", shown, yesOrNo(onEnvtest[i].shows(f.Cause))); onEnvtest[i].Verdict == "skip" {
			cells[f.Cause] = fmt.Sprintf("%d | it waits too long", shown)
		}
	}
	return cells
}

func story(f finding) string {
	text := f.Message
	if f.Replay != nil {
		text = cmp.Or(strings.Join(f.Replay.Story, "; "), text)
	}
	if f.isRace() && f.Replay.Unconfirmed {
		text = "Unconfirmed: " + text
	} else if f.isRace() {
		text = fmt.Sprintf("A race, in %d of %d runs: %s", f.Replay.Shown, f.Replay.Reruns, text)
	}
	if len(f.Also) > 0 {
		text += fmt.Sprintf(" (and %d more like it)", len(f.Also))
	}
	return strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;").Replace(text)
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

func markdown(tables []findingsTable) string {
	var t findingsTable
	for _, part := range tables {
		t.explorations, t.section, t.bugs, t.quickly = t.explorations+part.explorations, t.section+part.section, t.bugs+part.bugs, t.quickly+part.quickly
	}
	return fmt.Sprintf(`# Findings on public operators

Each operator is built unmodified from its Go module, with the project file that [init](init.md) writes and
[a few lines more](../acceptance/operators_test.go). Its
[scenarios](../acceptance/testdata/operators) are a plain lifecycle, and at most one more that only takes it down another path.
The verdicts are model-labelled, from reading each operator's source. No maintainer has confirmed them.

"Fake" counts the runs of the replay, out of ten, that show the finding, and "envtest" says whether one run there does.
"In a quarter" says whether it is found with a budget of a quarter of the time that the complete exploration takes.
That finds %d of the %d real bugs that give an error and are not races.

This page was generated by `+"`make test-operators`"+` with %s on %s/%s, %d processors.

| Operator | Scenario | Plans | Complete exploration | With a quarter of that as its budget |
|---|---|--:|--:|--:|
%s%s`, t.quickly, t.bugs, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), t.explorations, t.section)
}
