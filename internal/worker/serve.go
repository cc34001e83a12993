package worker

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"runtime/metrics"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/verdict"
)

const (
	// exitUnlinked tells a worker's own exit apart from a controller's.
	exitUnlinked = 86
	// maxLiveHeap is how much a worker may keep between jobs before it is replaced: 512 MiB beside
	// the engine's ballast.
	maxLiveHeap = (512 + 96) << 20
)

type request struct {
	Project string
	Backend string
	Traits  backend.Traits
	Job     verdict.Job
}

type reply struct {
	Result  verdict.Result
	Bloated bool
}

// Judges returns the judge for a project's controllers. The backend is nil when it is InMemory, and
// otherwise the same for every job. It is never called twice at once.
type Judges func(ctx context.Context, project string, controllers []string, lent backend.Backend) (verdict.Judge, error)

// Serve is a worker's main function. It returns the process's exit code once the command is gone.
func Serve(judges Judges) int {
	if err := serveJobs(judges); err != nil {
		fmt.Fprintln(os.Stderr, "a worker is started only by rehearse itself:", err)
	}
	return exitUnlinked
}

func serveJobs(judges Judges) error {
	jobs, err := connOf(jobsFD)
	if err != nil {
		return err
	}
	worlds, err := connOf(worldsFD)
	if err != nil {
		return err
	}
	lender, err := dial(worlds, 0)
	if err != nil {
		return err
	}
	borrowed := &borrowedBackend{lender: lender}
	mux := http.NewServeMux()
	mux.Handle("POST link/judge", answering(func(r *http.Request, asked request) (reply, error) {
		// net/http would swallow a panic, and leave the worker in a state that nobody knows.
		answered := make(chan reply)
		go func() { answered <- answer(r.Context(), judges, borrowed, asked) }()
		return <-answered, nil
	}))
	mux.HandleFunc("/", borrowed.serveExposed)
	serve(jobs, mux)
	return nil
}

func answer(ctx context.Context, judges Judges, borrowed *borrowedBackend, asked request) reply {
	var lent backend.Backend
	if !asked.Traits.InMemory {
		borrowed.describe.Do(func() { borrowed.name, borrowed.traits = asked.Backend, asked.Traits })
		lent = borrowed
	}
	judge, err := judges(ctx, asked.Project, asked.Job.Scenario.Controllers, lent)
	if err != nil {
		return reply{Result: Unjudged(asked.Job, asked.Backend, err.Error())}
	}
	result := judge.Judge(ctx, asked.Job)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return reply{Result: result, Bloated: live[0].Value.Uint64() > maxLiveHeap}
}
