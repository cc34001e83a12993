package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/suite"
	"github.com/rehearse/rehearse/internal/verdict"
	"github.com/rehearse/rehearse/internal/worker"
)

// workerArgument, as the only argument, makes the process a worker of the one that started it.
const workerArgument = "__worker"

func (a *app) work() int {
	fake := sync.OnceValues(func() (backend.Backend, error) {
		b := fakes.Backend()
		return b, b.Start(context.Background())
	})
	engines := map[string]*engine.Engine{}
	return worker.Serve(func(ctx context.Context, project string, controllers []string, b backend.Backend) (verdict.Judge, error) {
		key := fmt.Sprintf("%q %q", project, controllers)
		if engines[key] != nil {
			return engines[key], nil
		}
		group, err := suite.Resolve(ctx, suite.Config{ProjectFile: project, Builtin: a.builtin, Built: true}, controllers)
		if err == nil && b == nil {
			b, err = fake()
		}
		if err != nil {
			return nil, err
		}
		for _, operator := range group.Operators {
			if err := operator.Launcher.Prepare(ctx); err != nil {
				return nil, err
			}
		}
		engines[key] = engine.New(engine.Config{Backend: b, Operators: group.Operators, Quiet: group.Quiet})
		return engines[key], nil
	})
}
