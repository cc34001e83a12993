//go:build acceptance

package acceptance

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkFirstVerdict times the whole command on one scenario, from its start to its exit.
func BenchmarkFirstVerdict(b *testing.B) {
	w := newWorkspace(b, "")
	for b.Loop() {
		w.passes(1, filepath.Join(checkout, "scenarios/foo/lifecycle.yaml"))
	}
}

// BenchmarkExploringOnOneCoreAndTwo explores all of Foo's scenarios, the command's start included.
func BenchmarkExploringOnOneCoreAndTwo(b *testing.B) {
	w := newWorkspace(b, "")
	var runs [2]int
	var spent [2]time.Duration
	for b.Loop() {
		for i, setting := range []string{"GOMAXPROCS=1", "GOMAXPROCS=2"} {
			w.env = []string{setting}
			began := time.Now()
			explored := w.rehearse(0, "explore", filepath.Join(checkout, "scenarios/foo"))
			spent[i] += time.Since(began)
			for _, result := range explored.Results {
				runs[i] += result.Runs
			}
		}
	}
	one, two := float64(runs[0])/spent[0].Seconds(), float64(runs[1])/spent[1].Seconds()
	b.ReportMetric(one, "runs/s-on-one")
	b.ReportMetric(two, "runs/s-on-two")
	b.ReportMetric(two/one, "times-faster")
}

// BenchmarkAGoProgramOnBothClocks compares the scenario's own time, and that of the whole command.
func BenchmarkAGoProgramOnBothClocks(b *testing.B) {
	w := tutorial(b)
	w.passesOnTheVirtualClock(1, "scenarios") // builds it
	var scenario, command [2]float64
	for b.Loop() {
		for i, flags := range [][]string{nil, {"--clock", "real"}} {
			began := time.Now()
			w.do(append([]string{"rehearse", "run", "scenarios", "--json", "report.json"}, flags...)...)
			command[i] += time.Since(began).Seconds()
			var timed struct{ Results []struct{ Seconds float64 } }
			w.must(json.Unmarshal([]byte(w.read("report.json")), &timed))
			scenario[i] += timed.Results[0].Seconds
		}
	}
	b.ReportMetric(scenario[0]/float64(b.N), "s-virtual")
	b.ReportMetric(scenario[1]/float64(b.N), "s-real")
	b.ReportMetric(scenario[1]/scenario[0], "times-faster")
	b.ReportMetric(command[1]/command[0], "times-faster-command")
}

// BenchmarkAGoProgramForADay times the whole command. The real clock would skip the scenario.
func BenchmarkAGoProgramForADay(b *testing.B) {
	w := tutorial(b)
	w.passes(1, "scenarios") // builds it
	day := withADaysWait(w)
	for b.Loop() {
		w.passesOnTheVirtualClock(1, day)
	}
}
