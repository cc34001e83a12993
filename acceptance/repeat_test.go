//go:build acceptance

package acceptance

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

var (
	repeats  = flag.Int("repeats", 6, "how many times each program plays its repeated scenario")
	repeated = flag.String("repeated", "", "more scenarios to repeat: absolute `PATHS`, each in a folder just below its project file, joined by colons")
	spin     = flag.Bool("spin", true, "keep every core busy for the second half of the repeats")
)

// repeat plays a scenario with many seeds, and requires that each passes with the same findings.
// A controller that loses its lease exits, which fails alive.
func (w *workspace) repeat(file string, times int) {
	w.Helper()
	halves := []string{"calm", "busy"}
	for seed := range times {
		name := fmt.Sprintf("%s/%d.yaml", halves[seed%2], seed)
		w.write(name, fmt.Sprintf("%s\nseed: %d\n", w.read(file), seed+1))
		w.replace(name, "\nname: ", fmt.Sprintf("\nname: %d ", seed))
	}
	calm := w.passesOnTheVirtualClock((times+1)/2, halves[0])
	if *spin {
		defer keepCoresBusy(w.Context())()
	}
	busy := w.passesOnTheVirtualClock(times/2, halves[1])

	runs, findings := 0, map[string]int{}
	for _, result := range append(calm.Results, busy.Results...) {
		runs += result.Runs
		findings[fmt.Sprint(result.Findings)]++
	}
	if len(findings) != 1 {
		w.Fatalf("the findings differ: %v", findings)
	}
	w.Logf("%d passes in %d runs", times, runs)
}

func keepCoresBusy(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var spinners sync.WaitGroup
	for range runtime.NumCPU() {
		spinners.Go(func() {
			for ctx.Err() == nil {
				runtime.Gosched()
			}
		})
	}
	return func() { cancel(); spinners.Wait() }
}

// The tutorial's scenario gets a wait that spans a resync.
func TestOneVerdictInEveryRepeat(t *testing.T) {
	t.Parallel()
	t.Run("tutorial", func(t *testing.T) {
		w := tutorial(t)
		w.replace("scenarios/lifecycle.yaml", "  - patch:", "  - wait: 40s\n  - patch:")
		w.repeat("scenarios/lifecycle.yaml", *repeats)
	})
	for _, file := range filepath.SplitList(*repeated) {
		t.Run("other", func(t *testing.T) {
			w := newWorkspace(t, "")
			w.must(os.CopyFS(w.dir, os.DirFS(filepath.Dir(filepath.Dir(file)))))
			w.repeat(file, *repeats)
		})
	}
}
