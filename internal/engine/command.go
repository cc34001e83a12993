package engine

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// judgeCommand applies the checks that need no second run to the history of a user's command. It takes as long as
// the command does.
func (e *Engine) judgeCommand(ctx context.Context, job verdict.Job) verdict.Result {
	config := Config{Backend: commandBackend{e.config.Backend}, Operators: map[string]*operator.Operator{}, Quiet: e.config.Quiet}
	for name, op := range e.config.Operators {
		config.Operators[name] = mockedInEveryNamespace(*op)
	}
	job.Clock, job.SkipProbes, job.KeepHistory = history.Real, true, true
	return New(config).judge(ctx, job, func(live *Live) { live.ServeCommand(job.CommandDir) })
}

// mockedInEveryNamespace serves suites whose tests make namespaces of their own.
func mockedInEveryNamespace(op operator.Operator) *operator.Operator {
	mocks := map[string]mock.Definition{}
	for name, definition := range op.Mocks {
		definition.Hosts = scenario.Each(definition.Hosts, strings.NewReplacer("${NAMESPACE}", "*").Replace)
		mocks[name] = definition
	}
	op.Mocks = mocks
	return &op
}

// commandBackend opens worlds that look as a suite expects a cluster to: what names no namespace goes to default,
// and the server can call the suite's own webhooks.
type commandBackend struct{ backend.Backend }

func (b commandBackend) Open(ctx context.Context, setup backend.Setup) (backend.World, error) {
	setup.CallLoopback = true
	world, err := b.Backend.Open(ctx, setup)
	if err != nil {
		return nil, err
	}
	if nodes, hasNodes := world.(backend.Nodes); hasNodes {
		return struct {
			inDefault
			backend.Nodes
		}{inDefault{world}, nodes}, nil
	}
	return inDefault{world}, nil
}

type inDefault struct{ backend.World }

func (inDefault) Namespace() string { return metav1.NamespaceDefault }
