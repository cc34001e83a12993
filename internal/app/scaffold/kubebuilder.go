package scaffold

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

const (
	crdFolder     = "config/crd/bases"
	webhookFile   = "config/webhook/manifests.yaml"
	defaultConfig = "config/default"
)

// sideRoles are the scaffold's roles for what a controller does not do without its Deployment's
// flags: leader election, guarding metrics, and serving as users' roles.
var sideRoles = regexp.MustCompile(`^(leader_election|metrics|auth_proxy)_|_(admin|editor|viewer)_role\.`)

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

// isKubebuilder reports whether config/ is laid out as scaffolded, so that it can be read unrendered.
func isKubebuilder(repo *repository) bool {
	return repo.has(crdFolder) || repo.has("PROJECT") && (repo.has("config/crd") || repo.has("config/rbac") || !repo.has(defaultConfig))
}

// fromKubebuilder reads config/ without kustomize.
func (c *controller) fromKubebuilder(repo *repository, project kubebuilderProject, goPackage string) error {
	var deployed, crds, roles kustomization
	if err := errors.Join(repo.decode(defaultConfig+"/kustomization.yaml", &deployed),
		repo.decode("config/crd/kustomization.yaml", &crds), repo.decode("config/rbac/kustomization.yaml", &roles)); err != nil {
		return err
	}
	ungenerated, err := c.findKinds(repo, project)
	if err != nil {
		return err
	}
	c.findPatches(repo, crds)
	c.findRoles(repo, roles)
	main, err := c.findProgram(repo, goPackage, corev1.Container{})
	if err != nil {
		return err
	}
	if ungenerated {
		c.build = []string{"make", "manifests", "generate"}
		repo.notef("Some manifests are not generated yet, so the build runs `make manifests generate` first.")
	}
	hooks := 0
	if c.webhooks != nil || len(c.crds) > 1 {
		hooks = defaultWebhookPort
	}
	c.freePorts(repo, main, hooks, nil)
	if main.texts[watchNamespace] {
		c.env[watchNamespace] = scenarioNamespace
	} else {
		c.namespace = deployed.Namespace
	}
	return nil
}

// findKinds reports whether the PROJECT file promises manifests that are yet to be generated.
func (c *controller) findKinds(repo *repository, project kubebuilderProject) (ungenerated bool, err error) {
	c.own(repo.objects(crdFolder))
	var foreign []string
	admits := repo.has(webhookFile) && len(repo.objects(webhookFile)) > 0
	for _, resource := range project.Resources {
		kind := schema.GroupKind{Group: strings.Trim(resource.Group+"."+resource.Domain, "."), Kind: resource.Kind}
		switch {
		case slices.Contains(c.kinds, kind):
		case resource.API != nil:
			c.kinds, ungenerated = append(c.kinds, kind), true
		case resource.Controller:
			foreign = append(foreign, resource.Kind)
		}
		if !admits && (resource.Webhooks.Defaulting || resource.Webhooks.Validation) {
			admits, ungenerated = true, true
		}
	}
	if len(c.kinds) == 0 && len(foreign) == 0 {
		return false, errors.New("this project has no API yet; add one with `kubebuilder create api`")
	}
	if len(c.kinds) > 0 {
		c.crds = []string{crdFolder}
	}
	if admits {
		c.webhooks = []string{webhookFile}
	}
	if len(foreign) > 0 {
		repo.notef("It has a controller for %s: list all that it reconciles under `reconciles`, and others' CRDs under `externalCRDs`.",
			strings.Join(foreign, ", "))
	}
	return ungenerated, nil
}

// findPatches adds the patches that turn conversion webhooks on, which spares us kustomize.
func (c *controller) findPatches(repo *repository, crds kustomization) {
	patches := crds.PatchesStrategicMerge
	for _, patch := range crds.Patches {
		patches = append(patches, patch.Path)
	}
	for _, patch := range patches {
		name := path.Join("config/crd", patch)
		if patch != "" && slices.ContainsFunc(repo.objects(name), func(object *kube.Object) bool {
			_, converts, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion")
			return converts
		}) {
			c.crds = append(c.crds, name)
		}
	}
}

func (c *controller) findRoles(repo *repository, roles kustomization) {
	if roles.Resources == nil {
		roles.Resources = []string{"role.yaml"}
	}
	for _, file := range roles.Resources {
		name := path.Join("config/rbac", file)
		if !sideRoles.MatchString(path.Base(file)) && slices.ContainsFunc(repo.objects(name), func(object *kube.Object) bool {
			return operator.IsBinding(object) || strings.HasSuffix(object.GetKind(), "Role")
		}) {
			c.rbac = append(c.rbac, name)
		}
	}
}
