package driver

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/app/worker"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

const workerArgument = "__worker"

// IsWorker reports whether a driver started this process as its worker.
func IsWorker() bool { return len(os.Args) == 2 && os.Args[1] == workerArgument }

// Work is a worker's main function, and returns its exit code. inMemory is the backend, not yet
// started, for the jobs that do not use one of the driver's.
func Work(builtin []inprocess.Controller, inMemory backend.Backend) int {
	start := sync.OnceValue(func() error { return inMemory.Start(context.Background()) })
	engines := map[string]*engine.Engine{}
	return worker.Serve(func(ctx context.Context, project string, controllers []string, b backend.Backend) (verdict.Judge, error) {
		key := fmt.Sprintf("%q %q", project, controllers)
		if engines[key] != nil {
			return engines[key], nil
		}
		group, err := suite.Resolve(ctx, suite.Config{ProjectFile: project, Builtin: builtin, Built: true}, controllers)
		if err == nil && b == nil {
			b, err = inMemory, start()
		}
		if err == nil {
			err = prepare(ctx, group, controllers)
		}
		if err != nil {
			return nil, err
		}
		engines[key] = newEngine(b, group)
		return engines[key], nil
	})
}
