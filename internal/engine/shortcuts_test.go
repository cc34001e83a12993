package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

// largeStart makes enough objects for a run to be large.
func largeStart() string {
	var all []string
	for i := range 50 {
		all = append(all, source(fmt.Sprint("first-", i), "{k: one}"))
	}
	return "- apply: [" + strings.Join(all, ", ") + "]"
}

func TestALargeRunIsProbedOnceForTheRootsThatItAdds(t *testing.T) {
	// restless keeps changing the copy of a source that holds "one", except for the first ones.
	restless := func(p pass) error {
		return p.copy(func(secret *corev1.Secret) {
			if p.source.Data["k"] == "one" && len(p.source.Name) == 1 {
				secret.Annotations = map[string]string{"at": strconv.FormatInt(time.Now().Unix(), 10)}
			}
		})
	}
	applyC := "- apply: " + source("c", "{k: two}")
	for name, c := range map[string]struct {
		each   func(pass) error
		lines  []string
		spared int32
		want   verdict.Verdict
	}{
		"a correct controller":           {copyOnly, []string{applyA, copiedA, applyB, applyC}, 3, verdict.Pass},
		"a root is changed":              {copyOnly, []string{applyA, changeA, applyB}, 2, verdict.Pass},
		"a root is applied again":        {copyOnly, []string{applyA, "- apply: " + source("a", "{k: two}")}, 1, verdict.Pass},
		"a fault shows in one new root":  {restless, []string{applyA, applyC}, -1, verdict.Fail},
		"a fault shows until it changes": {restless, []string{applyA, changeA, applyC}, -1, verdict.Fail},
	} {
		t.Run(name, func(t *testing.T) {
			var starts [2]atomic.Int32
			for i, noShortcuts := range []bool{false, true} {
				counted := copier(c.each)
				start := counted.Start
				counted.Start = func(ctx context.Context, env inprocess.Env) error {
					starts[i].Add(1)
					return start(ctx, env)
				}
				told := story(t, counted.Name, slices.Insert(slices.Clone(c.lines), 0, largeStart())...)
				if result := engineOf(t, counted).Judge(t.Context(), verdict.Job{Scenario: told, NoShortcuts: noShortcuts}); c.want == verdict.Pass {
					wantPass(t, result)
				} else {
					wantFinding(t, result, verdict.Fail, scenario.CheckIdempotent, "secret/a")
				}
			}
			if spared := starts[1].Load() - starts[0].Load(); c.want == verdict.Pass && spared != c.spared {
				t.Errorf("%d restarts were spared, want %d", spared, c.spared)
			}
		})
	}
}

func TestAnEditThatDivergedIsWaitedForFromTheStart(t *testing.T) {
	keepsItsFirstCopy := copier(func(p pass) error {
		if p.Get(p, client.ObjectKeyFromObject(p.source), &corev1.Secret{}) == nil {
			return nil
		}
		return p.copy()
	})
	told := story(t, keepsItsFirstCopy.Name, "checks: [converges]", applyA, changeA)
	for noShortcuts, want := range map[bool]int{false: 1, true: 2} {
		judge, job := engineOf(t, keepsItsFirstCopy), verdict.Job{Scenario: told, SkipProbes: true, NoShortcuts: noShortcuts}
		first := wantFinding(t, judge.Judge(t.Context(), job), verdict.Fail, scenario.CheckConverges, "secret/a")
		job.Seed++
		again := judge.Judge(t.Context(), job)
		if wantFinding(t, again, verdict.Fail, scenario.CheckConverges, first.Message); again.Runs != want {
			t.Errorf("with NoShortcuts %t the rerun took %d runs, want %d", noShortcuts, again.Runs, want)
		}
	}
}
