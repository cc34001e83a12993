// Package project reads rehearse.yaml, which declares the controllers and mocks of a project.
package project

import (
	"os"
	"path/filepath"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// FileName is the usual name of a project file.
const FileName = "rehearse.yaml"

// Project is a project file after loading, with ${env.NAME} replaced everywhere.
type Project struct {
	Path string
	// Dir is the file's folder, as an absolute path. Its paths are relative to it, and its commands run there.
	Dir         string
	Controllers map[string]*Controller
	Mocks       map[string]mock.Definition
	// Quiet is how long an executable must do nothing to be at rest. Zero means the default.
	Quiet time.Duration
}

// Controller declares a controller that runs as an executable, or from an image.
type Controller struct {
	At   yamlfile.Position
	Name string
	// Go is nil unless Rehearse builds the program.
	Go *GoSource
	// Build runs once, before the first scenario. It may be empty.
	Build []string
	// Command, Args and Env still hold $${ and the variables that have a value only in a run.
	Command []string
	Args    []string
	Env     map[string]string
	// Files holds the text of each file by its path, with variables as in Args.
	Files map[string]string
	// Image runs it inside the cluster, on backends that have nodes.
	Image string

	CRDs         []string
	ExternalCRDs []ExternalCRDs
	RBAC         []string
	Webhooks     []string
	Manifests    []Manifests
	// Workload names its Deployment among the Manifests. It may be empty.
	Workload string
	// Setup holds the paths under setup, and SetupObjects the objects spelt out there.
	Setup        []string
	SetupObjects []*kube.Object
	Reconciles   []string
	Namespace    string
	// WebhookPort is zero when any free port will do.
	WebhookPort int
	// WebhookCertDir is empty unless the process must find its certificates at that path.
	WebhookCertDir string
	Allow          []scenario.Waiver
	// Fields and Samples steer the edits of explore.
	Fields          []Field
	Samples         []string
	ReadyConditions []string
	// Previous is the entry of the release before it. PreviousRelease stands for one that is like this entry otherwise.
	Previous        *Controller
	PreviousRelease *Release
	// Replicas is 0, 1 or 2.
	Replicas int

	// Source places its fields in the file: see yamlfile.Node.Locate.
	Source *yamlfile.Node
}

// ExternalCRDs is a file or folder of others' CRDs. With a Module, Path is inside that Go module.
type ExternalCRDs struct {
	At     yamlfile.Position
	Path   string `yaml:"path,required,short" doc:"A manifest file or folder."`
	Module string `yaml:"module" doc:"The Go module that the path is in, at the version that go.mod requires."`
}

// Manifests is a file or folder of what a controller ships, or a command that prints it.
type Manifests struct {
	At      yamlfile.Position
	Path    string   `yaml:"path,short" doc:"A manifest file or folder."`
	Command []string `yaml:"command" doc:"A command that prints manifests, such as [kustomize, build, config/default]."`
}

// Find returns the project file in dir or the nearest folder above it, or "".
func Find(dir string) string {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return ""
	}
	for {
		for _, name := range [...]string{FileName, "rehearse.yml"} {
			path := filepath.Join(dir, name)
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				return shortest(path)
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// shortest spells a path from the working folder if it lies below it, for messages.
func shortest(path string) string {
	if working, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(working, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
