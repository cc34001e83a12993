package engine_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/executable"
)

// judgeLastWords judges a process that prints a text and exits before its first request.
func judgeLastWords(t *testing.T, text string, lines ...string) verdict.Result {
	t.Helper()
	p, err := project.Parse(filepath.Join(t.TempDir(), "rehearse.yaml"), fmt.Appendf(nil,
		`{apiVersion: rehearse/v1, kind: Project, controllers: {shop: {reconciles: [ConfigMap], command: [sh, -c, 'echo "$0" >&2; exit 2', %q]}}}`, text))
	if err != nil {
		t.Fatal(err)
	}
	operators, err := executable.Operators(t.Context(), p, []string{"shop"})
	if err == nil {
		err = operators["shop"].Launcher.Prepare(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	job := verdict.Job{Scenario: story(t, "shop", append(lines, applyA)...)}
	return engine.New(engine.Config{Backend: fakes.Backend(), Operators: operators}).Judge(t.Context(), job)
}

const goTraceback = "\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:12 +0x1d"

func TestAPanicAtStartIsAFinding(t *testing.T) {
	for _, text := range []string{"panic: bad key" + goTraceback, "thread 'main' panicked at src/main.rs:1:1: bad key"} {
		wantFinding(t, judgeLastWords(t, text), verdict.Fail, scenario.CheckAlive, "bad key")
	}
}

func TestAWaivedPanicAtEveryStartIsNoPass(t *testing.T) {
	result := judgeLastWords(t, "panic: bad key"+goTraceback, "allow: [{check: alive, because: it is known}]")
	const want = "the run stopped before the first step, with 1 of its steps not played; a waiver silences the cause, but the run cannot go on past it: shop panicked: bad key"
	if result.Verdict != verdict.Error || result.Reason != want || len(result.Findings) > 0 || outcomeOf(t, result, scenario.CheckAlive).Status != verdict.Waived {
		t.Errorf("got %s", describe(result))
	}
}

func TestAMistakeInTheSetUpGivesNoVerdict(t *testing.T) {
	for _, text := range []string{"unknown flag", "panic: only a word", "panic: listen tcp :8080: bind: address already in use" + goTraceback} {
		if result := judgeLastWords(t, text); result.Verdict != verdict.Error || !strings.Contains(result.Reason, "ended while starting") {
			t.Errorf("%q gives %s", text, describe(result))
		}
	}
}
