package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// controller is the entry of the project file that is being made. Its texts are as they will be written.
type controller struct {
	name, namespace, workload string
	goPackage                 string
	build, command, args      []string
	env, files                map[string]string
	// render is the command that prints its manifests, and manifests are their files.
	render, manifests  []string
	crds, externalCRDs []string
	rbac, webhooks     []string
	setup              []*kube.Object
	webhookPort        int
	webhookCertDir     string
	reconciles         []string
	allow              []ordered

	// kinds are those of its own CRDs. A kind whose CRD is yet to be generated has no definition.
	kinds       []schema.GroupKind
	definitions []*apiextensionsv1.CustomResourceDefinition
}

// describe works out how the repository's controller is built, started and deployed.
func describe(ctx context.Context, repo *repository, options Options) (*controller, error) {
	var project kubebuilderProject
	if err := repo.decode("PROJECT", &project); err != nil {
		return nil, err
	}
	if options.Manifests == "" && repo.has("PROJECT") && len(project.Resources) == 0 && len(options.Samples) == 0 && len(repo.filesWith(crdKind)) == 0 {
		return nil, errors.New("this project has no API yet; add one with `kubebuilder create api`")
	}
	c := &controller{name: asName(project.ProjectName), env: map[string]string{}, files: map[string]string{}}
	shipped, err := findManifests(ctx, repo, options.Manifests)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if shipped == nil && options.Manifests == "" && isKubebuilder(repo) {
		if err != nil && repo.has(crdFolder) {
			repo.notef("The files in config/ are used as they are, without their patches and the Deployment's settings, because: %v", err)
		}
		c.name = cmp.Or(c.name, asName(filepath.Base(repo.dir)), "operator")
		return c, c.fromKubebuilder(repo, project, options.Go)
	}
	if shipped == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s has no kustomization, chart or bundle that deploys a controller, and is not the top of a kubebuilder "+
			"or operator-sdk project; name the manifests with --manifests, or write %s by hand", repo.dir, projectFile))
	}
	c.name = cmp.Or(c.name, asName(shipped.name), asName(shipped.workload.GetName()), "operator")
	return c, c.fromManifests(repo, shipped, options.Go)
}

func asName(text string) string {
	return strings.Trim(notInNames.ReplaceAllString(strings.ToLower(text), "-"), "-")
}

// ordered is a map that is written in its own order, without its empty values.
type ordered []yamlfile.Entry

func (o ordered) Entries() []yamlfile.Entry {
	return slices.DeleteFunc(slices.Clone(o), func(entry yamlfile.Entry) bool {
		value := reflect.ValueOf(entry.Value)
		return !value.IsValid() || value.IsZero() || (value.Kind() == reflect.Map || value.Kind() == reflect.Slice) && value.Len() == 0
	})
}

func (o ordered) with(key string, value any) ordered {
	return append(slices.Clip(o), yamlfile.Entry{Key: key, Value: value})
}

func field(key string, value any) ordered { return ordered{}.with(key, value) }

func (c *controller) text() ([]byte, error) {
	var manifests any = escaped(c.manifests)
	if c.render != nil {
		manifests = field("command", escaped(c.render))
	}
	var setup []any
	for _, object := range c.setup {
		setup = append(setup, vars.EscapeData(object.Object))
	}
	entry := field("build", c.build).with("go", c.goPackage).with("command", c.command).with("args", c.args).with("env", c.env).
		with("files", c.files).with("namespace", c.namespace).with("manifests", manifests).with("workload", c.workload).
		with("crds", c.crds).with("externalCRDs", c.externalCRDs).with("rbac", c.rbac).with("webhooks", c.webhooks).with("reconciles", c.reconciles).
		with("webhookPort", c.webhookPort).with("webhookCertDir", c.webhookCertDir).with("setup", setup).with("allow", c.allow)
	text, err := yamlfile.Marshal(field("apiVersion", scenario.APIVersion).with("kind", "Project").with("controllers", field(c.name, entry)))
	return append([]byte("# yaml-language-server: $schema="+schemaFile+"\n"), text...), err
}

func escaped(words []string) []string { return scenario.Each(words, vars.Escape) }
