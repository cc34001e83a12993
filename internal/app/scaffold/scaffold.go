// Package scaffold writes a project file and first scenarios from what an operator's repository ships.
package scaffold

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/backend"
)

const (
	projectFile  = "rehearse.yaml"
	scenarioFile = "scenarios/lifecycle.yaml"
	schemaFile   = ".rehearse/schema.json"
)

// Options says what goes into a scaffold. Paths are relative to the project.
type Options struct {
	// Schema is the JSON Schema of project files and scenarios, which is saved for editors.
	Schema []byte
	// Manifests is a kustomization, a chart, a file or a folder. Go is the main package. Samples are
	// manifest files. Each is looked for when it is empty.
	Manifests, Go string
	Samples       []string
	// Backend is where the scenarios are tried. With none, they are only written.
	Backend backend.Backend
}

// Result says what Init did. Paths are relative to the project.
type Result struct {
	// Kept files were there already, and are as they were.
	Written, Kept []string
	// Runs are those of the scenarios that it wrote.
	Runs []report.Result
	// Notes tell the user what to check or do next.
	Notes []string
}

// Init writes the files that are missing from the project in dir, and runs the scenarios among them.
func Init(ctx context.Context, dir string, options Options) (result Result, err error) {
	repo, err := openRepository(dir)
	if err != nil {
		return result, err
	}
	defer func() { result.Notes = repo.notes }()
	controller, err := describe(ctx, repo, options)
	if err != nil {
		return result, err
	}
	lifecycles, err := findSamples(repo, controller, options.Samples)
	if err != nil {
		return result, err
	}
	text, err := controller.text()
	if err != nil {
		return result, err
	}
	if err := errors.Join(result.create(repo, projectFile, text), result.create(repo, schemaFile, options.Schema)); err != nil {
		return result, err
	}
	if repo.has(scenarioFile) {
		result.Kept = append(result.Kept, scenarioFile)
		return result, nil
	}
	if len(lifecycles) == 0 {
		repo.notef("No scenario was written, as it has no CRD with a sample. Give an object that it reconciles, with `rehearse init --sample FILE`.")
		return result, nil
	}

	trial := openTrial(ctx, repo, controller.name, options.Backend)
	chosen := make([]lifecycle, len(lifecycles))
	for i, candidates := range lifecycles {
		chosen[i] = trial.choose(ctx, candidates)
	}
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	if text, err = scenarioText(trial.controller, chosen); err != nil {
		return result, err
	}
	if err := result.create(repo, scenarioFile, text); err != nil {
		return result, err
	}
	result.Runs = trial.runWritten(ctx)
	return result, context.Cause(ctx)
}

// create writes a new file whole, or not at all.
func (r *Result) create(repo *repository, name string, content []byte) error {
	path := repo.path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		r.Kept = append(r.Kept, name)
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
		return err
	}
	r.Written = append(r.Written, name)
	return nil
}
