package drive

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// endsEarly stops serving as soon as the command has begun, and is slow to say so.
type endsEarly struct{ t *testing.T }

func (e endsEarly) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	marker := filepath.Join(job.CommandDir, verdict.ServingFile)
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		e.t.Error(err)
	}
	awaitFile(ctx, filepath.Join(job.CommandDir, "begun"))
	if err := os.Remove(marker); err != nil {
		e.t.Error(err)
	}
	time.Sleep(500 * time.Millisecond)
	return verdict.Result{Verdict: verdict.Fail, Controllers: []string{"shop"}, History: &history.History{}}
}

func TestACommandThatLosesItsServerIsNotBlamed(t *testing.T) {
	const script = `cd "$(dirname "$KUBECONFIG")"; touch begun; while [ -f serving ]; do sleep 0.01; done; exit 1`
	command := Command{Words: []string{"sh", "-c", script}, Stdout: os.Stdout, Stderr: os.Stderr}
	outcome, err := Run(t.Context(), endsEarly{t}, verdict.Job{Scenario: &scenario.Scenario{}}, command, false)
	if err != nil || outcome.Ended || len(outcome.Result.Findings) > 0 {
		t.Errorf("got %+v, %v", outcome, err)
	}
}
