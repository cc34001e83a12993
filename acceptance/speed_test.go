//go:build acceptance

package acceptance

import (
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

func BenchmarkTheReadmesDemonstration(b *testing.B) {
	w := newWorkspace(b, "")
	for b.Loop() {
		w.rehearse(1, "explore", filepath.Join(checkout, "controllers/faulty/two-mails.yaml"), "--out", "found", "--html", "report.html")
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
