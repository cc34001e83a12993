package faulty

import (
	"context"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// judgeWithSpecs is an engine, with what the edits of its controllers' objects are made from.
type judgeWithSpecs struct {
	*engine.Engine
	specs explore.Specs
}

// NewJudge returns an engine that runs controllers on a started backend.
func NewJudge(backend rehearse.Backend, controllers ...rehearse.Controller) (verdict.Judge, error) {
	operators, judge := map[string]*operator.Operator{}, judgeWithSpecs{}
	for _, controller := range controllers {
		loaded, err := inprocess.Load(controller)
		if err != nil {
			return nil, err
		}
		operators[controller.Name], judge.specs.CRDs = loaded, append(judge.specs.CRDs, loaded.CRDs...)
	}
	judge.Engine = engine.New(engine.Config{Backend: backend, Operators: operators})
	return judge, nil
}

// Explore explores a scenario with a judge that NewJudge made.
func Explore(ctx context.Context, judge verdict.Judge, s *scenario.Scenario, options explore.Options) verdict.Result {
	options.Specs = judge.(judgeWithSpecs).specs
	return explore.Scenario(ctx, judge, s, options)
}

// Explore explores the entry's happy path with its faulty controller or its twin.
func (e Entry) Explore(ctx context.Context, backend rehearse.Backend, controller rehearse.Controller, options explore.Options) (verdict.Result, error) {
	s, err := e.Scenario(controller)
	if err != nil {
		return verdict.Result{}, err
	}
	judge, err := NewJudge(backend, append([]rehearse.Controller{controller}, e.Others...)...)
	if err != nil {
		return verdict.Result{}, err
	}
	if e.Warns && options.FailFast {
		// No error would end the exploration, and a plain run may show the warning.
		if plain := judge.Judge(ctx, verdict.Job{Scenario: s, Seed: options.Seed}); e.Finding(plain) != nil {
			return plain, nil
		}
	}
	return Explore(ctx, judge, s, options), nil
}

// FirstError returns the first finding that fails a result, or nil.
func FirstError(result verdict.Result) *verdict.Finding {
	for _, finding := range result.Findings {
		if finding.Severity == verdict.SeverityError {
			return &finding
		}
	}
	return nil
}

// Finding returns the finding by which a result shows the entry's fault, or nil.
func (e Entry) Finding(result verdict.Result) *verdict.Finding {
	finding, want := FirstError(result), verdict.Fail
	if e.Warns && len(result.Findings) > 0 {
		finding, want = &result.Findings[0], verdict.Pass
	}
	if finding == nil || finding.Check != e.Check || result.Verdict != want {
		return nil
	}
	return finding
}
