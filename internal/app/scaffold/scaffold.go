// Package scaffold writes a project file and a first scenario for a kubebuilder or operator-sdk project.
package scaffold

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	projectFile  = "rehearse.yaml"
	scenarioFile = "scenarios/lifecycle.yaml"
	schemaFile   = ".rehearse/schema.json"
)

// Options says what goes into a scaffold.
type Options struct {
	// Schema is the JSON Schema of project files and scenarios, which is saved for editors.
	Schema []byte
}

// Result says what Init did. Paths are relative to the project.
type Result struct {
	// Kept files were there already, and are as they were.
	Written, Kept []string
	// Notes tell the user what to check or do next.
	Notes []string
}

// Init writes the files that are missing from the project in dir.
func Init(ctx context.Context, dir string, options Options) (Result, error) {
	found, err := inspect(dir)
	if err != nil {
		return Result{}, err
	}
	type file struct {
		name    string
		content []byte
	}
	files := []file{{projectFile, found.projectText()}}
	scenario, err := found.scenarioText()
	if err != nil {
		return Result{}, err
	}
	if scenario != nil {
		files = append(files, file{scenarioFile, scenario})
	}
	files = append(files, file{schemaFile, options.Schema})

	result := Result{Notes: found.notes}
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		switch err := create(filepath.Join(dir, file.name), file.content); {
		case err == nil:
			result.Written = append(result.Written, file.name)
		case errors.Is(err, fs.ErrExist):
			result.Kept = append(result.Kept, file.name)
		default:
			return result, err
		}
	}
	return result, nil
}

// create writes a new file whole, or not at all.
func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
