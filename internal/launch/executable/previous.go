package executable

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/launch/gobuild"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// loadPrevious gives an operator its previous release, if the entry names one, and returns the mistakes.
func (s *source) loadPrevious(ctx context.Context, op *operator.Operator, next *launcher, builds map[string]*build) []error {
	previous, err := s.previous(ctx)
	if previous == nil {
		return s.placeAll(err)
	}
	l := previous.launcher(builds)
	l.next = next
	op.Previous, err = previous.load(ctx, l, op.Name)
	return previous.placeAll(err)
}

// toolOf takes from the project a program that a published version lacks, such as a bin/kustomize that was downloaded.
func (s *source) toolOf(command []string) []string {
	if _, err := os.Stat(filepath.Join(s.toolDir, command[0])); err == nil || filepath.IsAbs(command[0]) || !strings.Contains(command[0], "/") {
		return command
	}
	return append([]string{filepath.Join(s.project.Dir, command[0])}, command[1:]...)
}

// previous returns the entry of the release before this one, or nil.
func (s *source) previous(ctx context.Context) (*source, error) {
	switch {
	case s.Previous != nil:
		return &source{Controller: s.Previous, project: s.project, toolDir: s.project.Dir}, nil
	case s.PreviousRelease == nil:
		return nil, nil
	}
	own, err := gobuild.Find(ctx, s.goSource())
	if err != nil {
		return nil, fmt.Errorf("previous: %w", err)
	}
	inherited := *s.Controller
	inherited.Build, inherited.Image = nil, ""
	inherited.Go = &project.GoSource{Package: cmp.Or(s.PreviousRelease.Package, own.ImportPath) + "@" + s.PreviousRelease.Version, Flags: s.Go.Flags}
	previous := &source{Controller: &inherited, project: s.project, toolDir: s.project.Dir, inherited: true}
	published, err := gobuild.Find(ctx, previous.goSource())
	if err == nil {
		err = previous.moveFiles(own, published)
	}
	if err != nil {
		return nil, fmt.Errorf("previous: %s: %w", inherited.Go.Package, err)
	}
	return previous, nil
}

// moveFiles has the entry take from one version of its module the files that it took from another. A file that
// the earlier version lacks came with the later one.
func (s *source) moveFiles(from, to gobuild.Origin) (err error) {
	counterpart := func(path string) (moved string, exists bool) {
		absolute := path
		if !filepath.IsAbs(path) {
			absolute = filepath.Join(s.project.Dir, path)
		}
		inside, err := filepath.Rel(from.Module.Dir, absolute)
		if err != nil || !filepath.IsLocal(inside) {
			return path, true
		}
		moved = filepath.Join(to.Module.Dir, inside)
		_, err = os.Stat(moved)
		return moved, err == nil
	}
	lacks := func(what string) {
		err = cmp.Or(err, fmt.Errorf("that version has no %s; declare the release as a controller of its own, and name that here", what))
	}
	move := func(paths []string) (moved []string) {
		for _, path := range paths {
			if there, exists := counterpart(path); exists {
				moved = append(moved, there)
			}
		}
		if len(paths) > 0 && moved == nil {
			lacks(paths[0])
		}
		return moved
	}
	s.CRDs, s.RBAC = move(s.CRDs), move(s.RBAC)
	// Webhooks may be what the later version has added.
	s.Webhooks = move(slices.DeleteFunc(slices.Clone(s.Webhooks), func(path string) bool {
		_, exists := counterpart(path)
		return !exists
	}))

	var paths []string
	s.Manifests = slices.DeleteFunc(slices.Clone(s.Manifests), func(manifests project.Manifests) bool {
		if manifests.Command == nil {
			paths = append(paths, manifests.Path)
		}
		return manifests.Command == nil
	})
	if dir, exists := counterpart(s.project.Dir); exists {
		s.toolDir = dir
	} else if len(s.Manifests) > 0 {
		lacks("folder like that of the project file, to run the command of manifests in")
	}
	for _, path := range move(paths) {
		s.Manifests = append(s.Manifests, project.Manifests{Path: path})
	}

	s.ExternalCRDs = slices.Clone(s.ExternalCRDs)
	for i, external := range s.ExternalCRDs {
		if module, _, _ := strings.Cut(external.Module, "@"); module == from.Module.Path {
			s.ExternalCRDs[i].Module = to.Module.Path + "@" + to.Module.Version
		}
	}
	return err
}
