package executable

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/deployed"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// Operators reads the files of the project's controllers of those names, running their manifests
// commands. A build runs early only if it may make a file that is missing. Any error but a
// *CommandError is a mistake in the project's files.
func Operators(ctx context.Context, p *project.Project, names []string) (map[string]*operator.Operator, error) {
	operators, builds := map[string]*operator.Operator{}, map[string]*build{}
	var mistakes []error
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		controller := p.Controllers[name]
		if controller == nil {
			mistakes = append(mistakes, fmt.Errorf("%s has no controller %q", p.Path, name))
			continue
		}
		s := &source{project: p, Controller: controller, toolDir: p.Dir}
		l := s.launcher(builds)
		op, err := s.load(ctx, l, name)
		if mistakes = append(mistakes, s.placeAll(err)...); err == nil {
			mistakes = append(mistakes, s.loadPrevious(ctx, op, l, builds)...)
		}
		operators[name] = op
	}
	if mistakes != nil {
		return nil, errors.Join(mistakes...)
	}
	return operators, nil
}

// source is a controller's entry in a project file.
type source struct {
	*project.Controller
	project *project.Project
	// toolDir is where its manifests commands run.
	toolDir string
	// inherited says that it is made from the entry of a later release.
	inherited bool
}

// launcher returns a launcher that shares its build with others that have the same.
func (s *source) launcher(builds map[string]*build) *launcher {
	l := &launcher{dir: s.project.Dir, command: s.Command, webhookPort: s.WebhookPort, files: s.Files, webhookCertDir: s.WebhookCertDir}
	l.buildFromGo(s)
	if key := strings.Join(s.Build, "\x00"); key != "" {
		if builds[key] == nil {
			builds[key] = &build{command: s.Build}
		}
		l.build = builds[key]
	}
	return l
}

func (s *source) placeAll(err error) (placed []error) {
	for _, mistake := range yamlfile.Split(err) {
		if s.inherited {
			mistake = fmt.Errorf("previous: %s: %w", s.Go.Package, mistake)
		}
		placed = append(placed, s.place(mistake))
	}
	return placed
}

// place puts an error at the setting that its text begins with, or else at the controller.
func (s *source) place(err error) error {
	if errors.As(err, new(*yamlfile.Mistake)) {
		return err
	}
	setting, _, _ := strings.Cut(err.Error(), ":")
	at := s.Source.Locate(s.At, setting)
	if errors.As(err, new(*CommandError)) {
		return fmt.Errorf("%s: %w", at, err)
	}
	return &yamlfile.Mistake{At: at, Message: err.Error()}
}

func (s *source) load(ctx context.Context, l *launcher, name string) (*operator.Operator, error) {
	if _, missing := s.lastChange(); missing {
		if err := l.build.run(ctx, l.dir); err != nil {
			return nil, err
		}
	}
	op := &operator.Operator{}
	read := func(ctx context.Context) error {
		*op = operator.Operator{
			Name: name, Namespace: s.Namespace, Allow: s.Allow, Env: s.Env, Args: s.Args, Mocks: s.project.Mocks, Launcher: l,
			ReadyConditions: s.ReadyConditions, Replicas: s.Replicas, Previous: op.Previous,
		}
		if s.Image != "" {
			op.Launcher = &deployed.Launcher{Launcher: l, Operator: op, Image: s.Image, WebhookPort: s.WebhookPort}
		}
		files, err := s.files(ctx)
		if err == nil {
			err = files.ReadInto(op, apiserver.Catalog)
		}
		op.Setup = append(op.Setup, s.SetupObjects...)
		if op.Namespace == "" {
			op.Namespace = deployedNamespace(op)
		}
		l.servesWebhooks = len(op.Webhooks) > 0 || len(op.Converted()) > 0
		return err
	}
	// A build such as `make build` generates CRDs and roles anew, and it is those that will ship.
	asRead, _ := s.lastChange()
	l.afterBuild = func(ctx context.Context) error {
		if now, _ := s.lastChange(); now.Equal(asRead) {
			return nil
		}
		return read(ctx)
	}
	return op, read(ctx)
}

// lastChange says when the latest of the controller's own files was written.
func (s *source) lastChange() (latest time.Time, missing bool) {
	paths := slices.Concat(s.CRDs, s.RBAC, s.Webhooks, s.Setup)
	for _, manifests := range s.Manifests {
		if manifests.Command == nil {
			paths = append(paths, manifests.Path)
		}
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.project.Dir, path)
		}
		files, _, err := yamlfile.Files(nil, path)
		missing = missing || err != nil || len(files) == 0
		for _, file := range files {
			if info, err := os.Stat(file); err == nil && info.ModTime().After(latest) {
				latest = info.ModTime()
			}
		}
	}
	return latest, missing
}

func (s *source) files(ctx context.Context) (operator.Files, error) {
	files := operator.Files{
		Dir:  filepath.Dir(s.project.Path), // as the user would spell it, for messages
		CRDs: s.CRDs, RBAC: s.RBAC, Webhooks: s.Webhooks, Setup: s.Setup, Reconciles: s.Reconciles, Workload: s.Workload,
	}
	for _, external := range s.ExternalCRDs {
		path := external.Path
		if external.Module != "" {
			dir, err := moduleDir(ctx, s.project.Dir, external.Module)
			if err != nil {
				return files, fmt.Errorf("externalCRDs: %w", err)
			}
			path = filepath.Join(dir, path)
		}
		files.ExternalCRDs = append(files.ExternalCRDs, path)
	}
	for _, manifests := range s.Manifests {
		if len(manifests.Command) == 0 {
			files.Manifests = append(files.Manifests, manifests.Path)
			continue
		}
		var printed bytes.Buffer
		if err := runTool(ctx, s.toolDir, s.toolOf(manifests.Command), &printed); err != nil {
			return files, fmt.Errorf("manifests: %w", err)
		}
		name := "the output of `" + strings.Join(manifests.Command, " ") + "`"
		objects, err := yamlfile.ParseObjects(name, printed.Bytes())
		if err != nil {
			return files, err
		}
		if len(objects) == 0 {
			return files, fmt.Errorf("manifests: %s holds no object", name)
		}
		files.Rendered = append(files.Rendered, objects...)
	}
	return files, nil
}

// moduleDir finds a Go module's files: at the version that it names after an @, or else at the one
// that the project's go.mod gives, replaced or not.
func moduleDir(ctx context.Context, dir, module string) (string, error) {
	var err error
	for _, verb := range [][]string{{"list", "-mod=readonly", "-m"}, {"mod", "download"}} {
		var printed bytes.Buffer
		var found struct{ Dir, Error string }
		err = runTool(ctx, dir, slices.Concat([]string{"go"}, verb, []string{"-json", "--", module}), &printed)
		_ = json.Unmarshal(printed.Bytes(), &found) // a failure may print nothing
		if err == nil && found.Dir != "" {
			return found.Dir, nil
		}
		if found.Error != "" {
			err = &CommandError{[]string{"go", "mod", "download", module}, errors.New(found.Error)}
		}
	}
	if err == nil {
		err = fs.ErrNotExist
	}
	return "", fmt.Errorf("the module %s: %w", module, err)
}

// deployedNamespace returns where the manifests deploy a controller that serves all namespaces. Were
// it to share the scenario's, its leader-election Role would cover up for rules that it lacks.
func deployedNamespace(op *operator.Operator) string {
	role := rbac.New(op, "")
	servesAll := false
	for _, definition := range op.CRDs {
		watch := &history.Request{Verb: "watch", Key: kube.Key{Group: definition.Spec.Group}, Resource: definition.Spec.Names.Plural}
		servesAll = servesAll || (role != nil && role.Allows(watch))
	}
	for _, object := range op.Manifests {
		if namespace := object.GetNamespace(); servesAll && object.GetKind() == "Deployment" && !strings.Contains(namespace, "${") {
			return namespace
		}
	}
	return ""
}
