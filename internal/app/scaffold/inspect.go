package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

const (
	crdFolder   = "config/crd/bases"
	webhookFile = "config/webhook/manifests.yaml"
)

var (
	notInNames = regexp.MustCompile(`[^a-z0-9]+`)
	// sideRoles are the scaffold's roles for what a rehearsed controller does not do: leader
	// election, guarding metrics, and serving as users' roles.
	sideRoles = regexp.MustCompile(`^(leader_election|metrics|auth_proxy)_|_(admin|editor|viewer)_role\.`)
)

// layout is what an operator's folder shows about it.
type layout struct {
	dir, name, namespace string
	build, command       []string
	// watchesOne says that it takes its one namespace from WATCH_NAMESPACE.
	watchesOne           bool
	crds, rbac, webhooks []string
	// kinds are those of its own CRDs, and foreign the others that it has a controller for.
	kinds   []schema.GroupKind
	foreign []string
	notes   []string
}

// kubebuilderProject is the part of a PROJECT file that matters here.
type kubebuilderProject struct {
	ProjectName string `json:"projectName"`
	Resources   []struct {
		Group      string    `json:"group"`
		Domain     string    `json:"domain"`
		Kind       string    `json:"kind"`
		API        *struct{} `json:"api"`
		Controller bool      `json:"controller"`
		Webhooks   struct {
			Defaulting bool `json:"defaulting"`
			Validation bool `json:"validation"`
		} `json:"webhooks"`
	} `json:"resources"`
}

type kustomization struct {
	Namespace string   `json:"namespace"`
	Resources []string `json:"resources"`
	Patches   []struct {
		Path string `json:"path"`
	} `json:"patches"`
	PatchesStrategicMerge []string `json:"patchesStrategicMerge"`
}

func inspect(dir string) (*layout, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	l := &layout{dir: dir}
	if !l.has("PROJECT") && !l.has(crdFolder) {
		return nil, fmt.Errorf("%s has no PROJECT file and no %s, so it is not the top of a kubebuilder or operator-sdk project; "+
			"for any other controller, write %s by hand", dir, crdFolder, projectFile)
	}
	var project kubebuilderProject
	var deployed, crds, roles kustomization
	if err := errors.Join(l.read("PROJECT", &project), l.read("config/default/kustomization.yaml", &deployed),
		l.read("config/crd/kustomization.yaml", &crds), l.read("config/rbac/kustomization.yaml", &roles)); err != nil {
		return nil, err
	}
	l.name = cmp.Or(strings.Trim(notInNames.ReplaceAllString(strings.ToLower(cmp.Or(project.ProjectName, filepath.Base(dir))), "-"), "-"), "operator")

	ungenerated, err := l.findKinds(project)
	if err != nil {
		return nil, err
	}
	l.findPatches(crds)
	l.findRoles(roles)
	if err := l.findCommand(ungenerated); err != nil {
		return nil, err
	}
	if !l.watchesOne {
		l.namespace = deployed.Namespace
	}
	return l, nil
}

func (l *layout) has(name string) bool {
	_, err := os.Stat(filepath.Join(l.dir, name))
	return err == nil
}

// read decodes a YAML file, if it is there.
func (l *layout) read(name string, into any) error {
	text, err := os.ReadFile(filepath.Join(l.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = yaml.Unmarshal(yamlfile.UTF8(text), into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// objects reads manifests. Those of a path that is missing or unreadable are left to `rehearse run`
// to complain of, if the project file names it.
func (l *layout) objects(name string) []*kube.Object {
	found, _ := yamlfile.Objects(nil, filepath.Join(l.dir, name))
	objects := make([]*kube.Object, len(found))
	for i, one := range found {
		objects[i] = one.Object
	}
	return objects
}

// findKinds reports whether the PROJECT file promises manifests that are yet to be generated.
func (l *layout) findKinds(project kubebuilderProject) (ungenerated bool, err error) {
	for _, definition := range l.objects(crdFolder) {
		group, _, _ := unstructured.NestedString(definition.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(definition.Object, "spec", "names", "kind")
		l.kinds = append(l.kinds, schema.GroupKind{Group: group, Kind: kind})
	}
	admits := l.has(webhookFile) && len(l.objects(webhookFile)) > 0
	for _, resource := range project.Resources {
		kind := schema.GroupKind{Group: strings.Trim(resource.Group+"."+resource.Domain, "."), Kind: resource.Kind}
		switch {
		case slices.Contains(l.kinds, kind):
		case resource.API != nil:
			l.kinds, ungenerated = append(l.kinds, kind), true
		case resource.Controller:
			l.foreign = append(l.foreign, resource.Kind)
		}
		if !admits && (resource.Webhooks.Defaulting || resource.Webhooks.Validation) {
			admits, ungenerated = true, true
		}
	}
	if len(l.kinds) == 0 && len(l.foreign) == 0 {
		return false, errors.New("this project has no API yet; add one with `kubebuilder create api`")
	}
	if len(l.kinds) > 0 {
		l.crds = []string{crdFolder}
	}
	if admits {
		l.webhooks = []string{webhookFile}
	}
	if len(l.foreign) > 0 {
		l.notes = append(l.notes, fmt.Sprintf("It has a controller for %s: list all that it reconciles under `reconciles`, and others' CRDs under `externalCRDs`.",
			strings.Join(l.foreign, ", ")))
	}
	return ungenerated, nil
}

// findPatches adds the patches that turn conversion webhooks on, which spares us kustomize.
func (l *layout) findPatches(crds kustomization) {
	patches := crds.PatchesStrategicMerge
	for _, patch := range crds.Patches {
		patches = append(patches, patch.Path)
	}
	for _, patch := range patches {
		name := path.Join("config/crd", patch)
		if patch != "" && slices.ContainsFunc(l.objects(name), func(object *kube.Object) bool {
			_, converts, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion")
			return converts
		}) {
			l.crds = append(l.crds, name)
		}
	}
}

func (l *layout) findRoles(roles kustomization) {
	if roles.Resources == nil {
		roles.Resources = []string{"role.yaml"}
	}
	for _, file := range roles.Resources {
		name := path.Join("config/rbac", file)
		if !sideRoles.MatchString(path.Base(file)) && slices.ContainsFunc(l.objects(name), func(object *kube.Object) bool {
			return operator.IsBinding(object) || strings.HasSuffix(object.GetKind(), "Role")
		}) {
			l.rbac = append(l.rbac, name)
		}
	}
}

func (l *layout) findCommand(ungenerated bool) error {
	mains := []string{"cmd/main.go", "main.go", "cmd/manager/main.go", "cmd/operator/main.go"}
	found := slices.IndexFunc(mains, l.has)
	if found < 0 {
		return l.findPlayer(mains)
	}
	text, err := os.ReadFile(filepath.Join(l.dir, mains[found]))
	if err != nil {
		return err
	}
	mentions := func(name string) bool { return strings.Contains(string(text), `"`+name+`"`) }

	l.build = []string{"go", "build", "-o", "bin/manager", strings.TrimSuffix("./"+path.Dir(mains[found]), "/.")}
	if ungenerated {
		l.build = []string{"sh", "-c", "make manifests generate && " + strings.Join(l.build, " ")}
		l.notes = append(l.notes, "Some manifests are not generated yet, so the build runs `make manifests generate` first.")
	}
	l.command = []string{"bin/manager"}
	for _, flag := range [][2]string{
		{"health-probe-bind-address", "127.0.0.1:${PORT.health}"},
		{"metrics-bind-address", "0"}, {"metrics-addr", "0"},
		{"webhook-port", "${WEBHOOK_PORT}"},
	} {
		if mentions(flag[0]) {
			l.command = append(l.command, "--"+flag[0]+"="+flag[1])
		}
	}
	if !mentions("webhook-port") && (l.webhooks != nil || len(l.crds) > 1) {
		l.notes = append(l.notes, "Its webhook port is fixed, so scenarios run one at a time. Give it a flag, and pass ${WEBHOOK_PORT}, to run them side by side.")
	}
	l.watchesOne = mentions("WATCH_NAMESPACE")
	return nil
}

// findPlayer handles operator-sdk's projects with no Go code, which a stock program runs.
func (l *layout) findPlayer(mains []string) error {
	if !l.has("watches.yaml") {
		return fmt.Errorf("found none of %s; write %s by hand, with the command that starts the controller", strings.Join(mains, ", "), projectFile)
	}
	program := "ansible-operator"
	if l.has("helm-charts") {
		program = "helm-operator"
	}
	if l.has("bin/" + program) {
		program = "bin/" + program
	} else {
		l.notes = append(l.notes, program+" must be in PATH.")
	}
	l.command = []string{program, "run", "--health-probe-bind-address=127.0.0.1:${PORT.health}", "--metrics-bind-address=0"}
	return nil
}
