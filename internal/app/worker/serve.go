package worker

import (
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const (
	// exitUnlinked distinguishes a worker's own exit from a controller's.
	exitUnlinked = 86
	// maxLiveHeap is how much a worker may keep between jobs before it is replaced.
	maxLiveHeap = 512<<20 + engine.HeapReserve
)

type request struct {
	Project string
	Backend string
	Traits  backend.Traits
	Job     verdict.Job
}

type reply struct {
	Result   verdict.Result
	HeapFull bool
}

// Judges returns the judge for a project's controllers. The backend is nil when it is InMemory, and
// otherwise the same for every job. It is never called twice at once.
type Judges func(ctx context.Context, project string, controllers []string, shared backend.Backend) (verdict.Judge, error)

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
	server, err := dial(worlds, 0)
	if err != nil {
		return err
	}
	client := &backendClient{server: server}
	mux := http.NewServeMux()
	mux.Handle("POST link/judge", answering(func(r *http.Request, asked request) (reply, error) {
		// net/http would swallow a panic, and leave the worker in a state that nobody knows.
		answered := make(chan reply)
		go func() { answered <- answer(r.Context(), judges, client, asked) }()
		return <-answered, nil
	}))
	mux.HandleFunc("/", client.serveExposed)
	serve(jobs, mux)
	return nil
}

func answer(ctx context.Context, judges Judges, client *backendClient, asked request) reply {
	var shared backend.Backend
	if !asked.Traits.InMemory {
		client.describe.Do(func() { client.name, client.traits = asked.Backend, asked.Traits })
		shared = client
	}
	judge, err := judges(ctx, asked.Project, asked.Job.Scenario.Controllers, shared)
	if err != nil {
		return reply{Result: Unjudged(asked.Job, asked.Backend, err.Error())}
	}
	result := judge.Judge(ctx, asked.Job)
	return reply{Result: result, HeapFull: engine.LiveHeap() > maxLiveHeap}
}
