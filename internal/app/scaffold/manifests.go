package scaffold

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/tool"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

const (
	chartFile = "Chart.yaml"
	crdKind   = "CustomResourceDefinition"
	// maxRendered bounds the kustomizations and charts that are tried.
	maxRendered = 12
)

var (
	kustomizationFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
	workloadKinds      = []string{"Deployment", "StatefulSet", "DaemonSet"}
	roleKinds          = []string{"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"}
	deployedKinds      = slices.Concat(workloadKinds, roleKinds,
		[]string{crdKind, "Service", "ConfigMap", "Secret", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"})
)

var errNoWorkload = errors.New("has no Deployment")

// shipment is one way in which an operator is deployed.
type shipment struct {
	// command prints the manifests. Without one, they are in files.
	command, files []string
	// name and namespace are those of a chart's release.
	name, namespace string
	objects         []*kube.Object
	workload        *kube.Object
}

// findManifests returns the fullest way to deploy the operator. With none, the error is that of the
// likeliest one, if any was tried.
func findManifests(ctx context.Context, repo *repository, named string) (*shipment, error) {
	if named != "" {
		found, err := render(ctx, repo, repo.relative(named))
		if err != nil {
			return nil, fmt.Errorf("--manifests: %w", err)
		}
		return found, nil
	}
	var best *shipment
	var firstErr error
	for _, place := range places(repo) {
		found, err := render(ctx, repo, place)
		// A scaffold's own files are nearer to its source than a chart or a bundle that was made from them.
		if place == defaultConfig && (err == nil && len(ofKind(found.objects, roleKinds...)) > 0 || isKubebuilder(repo)) {
			return found, err
		}
		if !errors.Is(err, errNoWorkload) {
			firstErr = cmp.Or(firstErr, err)
		}
		if err == nil && (best == nil || found.fullness() > best.fullness()) {
			best = found
		}
		if best != nil && best.fullness() == full {
			break
		}
	}
	if best == nil || best.fullness() < hasRoles {
		return nil, firstErr
	}
	return best, nil
}

// The scores of fullness.
const (
	hasCRDs = 1 << iota
	hasRoles
	full = hasCRDs + hasRoles
)

func (s *shipment) fullness() int {
	return points(hasCRDs, len(ofKind(s.objects, crdKind)) > 0) + points(hasRoles, s.isBound())
}

// isBound reports whether the workload's account is given a role, which tells a controller from other programs.
func (s *shipment) isBound() bool {
	account := accountOf(podOf(s.workload))
	return slices.ContainsFunc(ofKind(s.objects, "RoleBinding", "ClusterRoleBinding"), func(binding *kube.Object) bool {
		subjects, _ := binding.Object["subjects"].([]any)
		return slices.ContainsFunc(subjects, func(subject any) bool {
			fields, _ := subject.(map[string]any)
			return fields["kind"] == rbacv1.ServiceAccountKind && fields["name"] == account
		})
	})
}

// places lists the folders and files that may deploy the operator, the likeliest first.
func places(repo *repository) []string {
	var rendered, plain []string
	for _, name := range repo.manifests {
		if base := path.Base(name); base == chartFile || slices.Contains(kustomizationFiles, base) {
			rendered = append(rendered, path.Dir(name))
		}
	}
	likelihood := func(name string) int {
		base := path.Base(name)
		return points(200, name == defaultConfig) - points(100, aside.MatchString(name)) - strings.Count(name, "/") +
			points(10, repo.has(path.Join(name, chartFile)) || base == "default" || base == "base" || strings.Contains(base, "install"))
	}
	bestFirst(rendered, likelihood)
	if len(rendered) > 0 && rendered[0] == defaultConfig && isKubebuilder(repo) {
		return rendered[:1]
	}
	for _, name := range repo.filesWith(workloadKinds...) {
		if len(ofKind(repo.objects(name), roleKinds...)) == 0 {
			name = path.Dir(name)
		}
		// An example's workload is the operator's only if it comes with roles.
		if !slices.Contains(plain, name) && !slices.Contains(rendered, name) && (!aside.MatchString(name) || len(ofKind(plainObjects(repo, name), roleKinds...)) > 0) {
			plain = append(plain, name)
		}
	}
	all := slices.Concat(rendered[:min(len(rendered), maxRendered)], plain)
	bestFirst(all, likelihood)
	return all
}

// render reads the kustomization, chart, file or folder at a place.
func render(ctx context.Context, repo *repository, place string) (*shipment, error) {
	info, err := os.Stat(repo.path(place))
	if err != nil {
		return nil, fmt.Errorf("there is no file or folder %s", place)
	}
	if base := path.Base(place); base == chartFile || slices.Contains(kustomizationFiles, base) {
		place = path.Dir(place)
	}
	s := &shipment{}
	switch {
	case repo.has(path.Join(place, chartFile)):
		err = s.useHelm(repo, place)
	case slices.ContainsFunc(kustomizationFiles, func(name string) bool { return repo.has(path.Join(place, name)) }):
		err = s.useKustomize(repo, place)
	case info.IsDir():
		s.files, s.objects = plainFiles(repo, place), plainObjects(repo, place)
	default:
		_, err = yamlfile.Objects(nil, repo.path(place))
		s.files, s.objects = []string{place}, repo.objects(place)
	}
	if err == nil && s.command != nil {
		err = s.run(ctx, repo)
	}
	if err != nil {
		return nil, err
	}
	s.objects = asApplied(s.objects)
	if s.workload = chooseWorkload(s.objects); s.workload == nil {
		return nil, fmt.Errorf("%s %w", place, errNoWorkload)
	}
	return s, nil
}

// asApplied keeps the last object of each name, as applying them in turn would.
func asApplied(objects []*kube.Object) []*kube.Object {
	last := map[kube.Key]*kube.Object{}
	for _, object := range objects {
		last[kube.KeyOf(object)] = object
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object *kube.Object) bool { return last[kube.KeyOf(object)] != object })
}

// findTool looks in PATH, and then in bin/, where a scaffold's Makefile installs its tools.
func findTool(repo *repository, name string) string {
	if _, err := exec.LookPath(name); err == nil {
		return name
	}
	if _, err := exec.LookPath(repo.path("bin/" + name)); err == nil {
		return "bin/" + name
	}
	return ""
}

func (s *shipment) useKustomize(repo *repository, dir string) error {
	if program := findTool(repo, "kustomize"); program != "" {
		s.command = []string{program, "build", local(dir)}
	} else if program := findTool(repo, "kubectl"); program != "" {
		s.command = []string{program, "kustomize", local(dir)}
	} else {
		return fmt.Errorf("rendering %s needs kustomize or kubectl in PATH; install one, or give a rendered copy with --manifests FILE", dir)
	}
	return nil
}

func (s *shipment) useHelm(repo *repository, dir string) error {
	program := findTool(repo, "helm")
	if program == "" {
		return fmt.Errorf("rendering the chart %s needs helm in PATH; install it, or give a rendered copy with --manifests FILE", dir)
	}
	var chart struct {
		Name string `json:"name"`
	}
	if err := repo.decode(path.Join(dir, chartFile), &chart); err != nil {
		return err
	}
	s.name = cmp.Or(asName(chart.Name), "operator")
	s.namespace = s.name + "-system"
	s.command = []string{program, "template", s.name, local(dir), "--include-crds", "--skip-tests", "--namespace", s.namespace}
	return nil
}

func (s *shipment) run(ctx context.Context, repo *repository) error {
	command := tool.Command(ctx, s.command[0], s.command[1:]...)
	command.Dir = repo.dir
	name := "`" + strings.Join(s.command, " ") + "`"
	printed, err := tool.Output(command)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	objects, err := yamlfile.ParseObjects("the output of "+name, []byte(printed+"\n"))
	for _, one := range objects {
		s.objects = append(s.objects, one.Object)
	}
	return err
}

// plainFiles lists the files at or below a place that deploy something. Samples often lie among them.
func plainFiles(repo *repository, place string) []string {
	paths, _, _ := yamlfile.Files(nil, repo.path(place))
	return slices.DeleteFunc(scenario.Each(paths, repo.relative), func(name string) bool {
		below := strings.TrimPrefix(name, place)
		return aside.MatchString(below) || strings.Contains("/"+below, "/vendor/") || len(ofKind(repo.objects(name), deployedKinds...)) == 0
	})
}

func plainObjects(repo *repository, place string) (objects []*kube.Object) {
	for _, name := range plainFiles(repo, place) {
		objects = append(objects, repo.objects(name)...)
	}
	return objects
}

// findCRDs returns the wanted files of CRDs that lie apart from the Deployment, with each CRD once.
func findCRDs(repo *repository, wanted func(file string) bool) (files []string) {
	all := slices.DeleteFunc(repo.filesWith(crdKind), func(file string) bool { return !wanted(file) })
	bestFirst(all, func(name string) int { return points(100, isBelow(name, crdFolder)) - strings.Count(name, "/") })
	seen := map[string]bool{}
	for _, name := range all {
		definitions := ofKind(repo.objects(name), crdKind)
		if slices.ContainsFunc(definitions, func(definition *kube.Object) bool {
			_, isWhole, _ := unstructured.NestedFieldNoCopy(definition.Object, "spec", "versions")
			return seen[definition.GetName()] || !isWhole || definition.GroupVersionKind().Version != "v1"
		}) {
			continue
		}
		for _, definition := range definitions {
			seen[definition.GetName()] = true
		}
		files = append(files, name)
	}
	return files
}

// findExternalCRDs adds the repository's copies of others' CRDs, which its tests often have, for the
// kinds that the controller's roles name. It would not start without those that it watches.
func (c *controller) findExternalCRDs(repo *repository, roles []*kube.Object) {
	named := map[string]bool{}
	for _, object := range roles {
		var role rbacv1.ClusterRole
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role) // They have been checked.
		for _, rule := range role.Rules {
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					named[resource+"."+group] = !scheme.Scheme.IsGroupRegistered(group)
				}
			}
		}
	}
	isOwn := func(object *kube.Object) bool {
		return slices.ContainsFunc(c.definitions, func(own *apiextensionsv1.CustomResourceDefinition) bool { return own.Name == object.GetName() })
	}
	c.externalCRDs = findCRDs(repo, func(file string) bool {
		definitions := ofKind(repo.objects(file), crdKind)
		return !slices.ContainsFunc(definitions, isOwn) && slices.ContainsFunc(definitions, func(object *kube.Object) bool {
			_, group, _ := strings.Cut(object.GetName(), ".")
			return named[object.GetName()] || named["*."+group]
		})
	})
}

// own makes the CRDs among the objects the controller's.
func (c *controller) own(objects []*kube.Object) {
	for _, object := range ofKind(objects, crdKind) {
		definition := &apiextensionsv1.CustomResourceDefinition{}
		if text, err := json.Marshal(object.Object); err != nil || json.Unmarshal(text, definition) != nil {
			continue // Loading the project says what is wrong with it.
		}
		if kind := (schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}); !slices.Contains(c.kinds, kind) {
			c.kinds, c.definitions = append(c.kinds, kind), append(c.definitions, definition)
		}
	}
}
