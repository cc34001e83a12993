package scaffold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/executable"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

const (
	scenarioNamespace = "${NAMESPACE}"
	watchNamespace    = "WATCH_NAMESPACE"
	// maxSetupSize leaves out shipped ConfigMaps such as dashboards.
	maxSetupSize = 4096
)

var (
	controllerWord = regexp.MustCompile(`manager|operator|controller`)
	helperWord     = regexp.MustCompile(`webhook|admission|proxy|inject|cert|agent|exporter|dashboard`)
	leaderFlag     = regexp.MustCompile(`^--?(enable-)?leader-elect(ion)?(=true)?$`)
	envReference   = regexp.MustCompile(`\$\$|\$\([-.\w]+\)`)
)

// chooseWorkload returns the one that runs the controller, or nil if there is none.
func chooseWorkload(objects []*kube.Object) *kube.Object {
	workloads := slices.DeleteFunc(slices.Clone(objects), func(object *kube.Object) bool {
		return !operator.IsWorkload(object) || len(podOf(object).Spec.Containers) == 0
	})
	if len(workloads) == 0 {
		return nil
	}
	var c controller
	if len(workloads) > 1 {
		c.own(objects)
	}
	bestFirst(workloads, func(workload *kube.Object) int {
		name, role := workload.GetName(), roleOf(workload, objects)
		return points(16, c.anyKindAllows(role, "update", "status") || c.anyKindAllows(role, "patch", "status")) + points(8, c.anyKindAllows(role, "watch", "")) +
			points(2, workload.GetKind() == "Deployment") + points(1, controllerWord.MatchString(name)) - 3*len(helperWord.FindAllString(name, -1))
	})
	return workloads[0]
}

// podOf returns an empty template for a workload that has no valid one.
func podOf(workload *kube.Object) (pod corev1.PodTemplateSpec) {
	fields, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template")
	if text, err := json.Marshal(fields); err == nil {
		_ = json.Unmarshal(text, &pod) // A field of the wrong type leaves the others usable.
	}
	return pod
}

func accountOf(pod corev1.PodTemplateSpec) string {
	return cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount, "default")
}

func roleOf(workload *kube.Object, objects []*kube.Object) *rbac.Role {
	return rbac.New(&operator.Operator{RBAC: ofKind(objects, roleKinds...), ServiceAccounts: []string{accountOf(podOf(workload))}}, "unused")
}

// allows reports whether a role grants a verb in all namespaces. With no role, anything goes.
func allows(role *rbac.Role, verb, group, resource, subresource, name string) bool {
	return role == nil || role.Allows(&history.Request{Verb: verb, Key: kube.Key{Group: group, Name: name}, Resource: resource, Subresource: subresource})
}

func (c *controller) anyKindAllows(role *rbac.Role, verb, subresource string) bool {
	return slices.ContainsFunc(c.definitions, func(definition *apiextensionsv1.CustomResourceDefinition) bool {
		return allows(role, verb, definition.Spec.Group, definition.Spec.Names.Plural, subresource, "")
	})
}

// deployment is the controller's container, with what is shipped around it.
type deployment struct {
	*shipment
	repo      *repository
	pod       corev1.PodTemplateSpec
	container corev1.Container
	// home is what stands for the pod's namespace in a run.
	home string
}

// fromManifests runs the controller as its Deployment would.
func (c *controller) fromManifests(repo *repository, shipped *shipment, goPackage string) error {
	c.render, c.manifests = shipped.command, shipped.files
	if c.own(shipped.objects); len(c.kinds) == 0 {
		c.crds = findCRDs(repo, func(file string) bool { return !aside.MatchString(file) })
		for _, name := range c.crds {
			c.own(repo.objects(name))
		}
	}
	if len(ofKind(shipped.objects, workloadKinds...)) > 1 {
		c.workload = shipped.workload.GetName()
		repo.notef("Of several workloads, %s is taken for the controller. The others are not run, and their webhooks are not called.", c.workload)
	}
	files := operator.Files{Workload: c.workload}
	for _, object := range shipped.objects {
		files.Rendered = append(files.Rendered, yamlfile.Object{At: yamlfile.Position{File: kube.KeyOf(object).String()}, Object: object})
	}
	op := &operator.Operator{}
	if err := files.ReadInto(op, apiserver.Catalog); err != nil {
		return err
	}
	c.findExternalCRDs(repo, op.RBAC)

	d := &deployment{shipment: shipped, repo: repo, pod: podOf(shipped.workload), home: scenarioNamespace}
	containers := slices.Clone(d.pod.Spec.Containers)
	bestFirst(containers, func(container corev1.Container) int {
		return points(4, container.Name == d.pod.Annotations["kubectl.kubernetes.io/default-container"]) +
			points(2, controllerWord.MatchString(container.Name)) - points(1, helperWord.MatchString(container.Name))
	})
	d.container = containers[0]
	role := roleOf(shipped.workload, shipped.objects)
	shipped.namespace = cmp.Or(shipped.workload.GetNamespace(), shipped.namespace)
	if validation.IsDNS1123Label(shipped.namespace) == nil &&
		(c.anyKindAllows(role, "watch", "") || len(c.kinds) == 0 && len(ofKind(shipped.objects, "ClusterRoleBinding")) > 0) {
		c.namespace, d.home = shipped.namespace, shipped.namespace
	}

	main, err := c.findProgram(repo, goPackage, d.container)
	if err != nil {
		return err
	}
	c.takeEnv(d)
	c.takeArgs(d, main)
	ownCertificates := c.takeMounts(d)
	c.freePorts(repo, main, d.webhookPort(op), d.container.Ports)
	c.takeSetup(d, main)
	if ownCertificates && len(ofKind(c.setup, "Secret")) > 0 {
		c.allowCertificates("Secret", "data")
	}
	if ownCertificates || main.texts["caBundle"] || main.imports["k8s.io/api/admissionregistration/v1"] {
		c.addIdleWebhooks(op.Webhooks, role)
	}
	return nil
}

func (c *controller) takeEnv(d *deployment) {
	for _, from := range d.container.EnvFrom {
		var data map[string]string
		if source := from.ConfigMapRef; source != nil {
			data = d.needed("ConfigMap", source.Name, source.Optional, "its variables under `env`")
		} else if source := from.SecretRef; source != nil {
			data = d.needed("Secret", source.Name, source.Optional, "its variables under `env`")
		}
		for key, value := range data {
			c.env[from.Prefix+key] = vars.Escape(value)
		}
	}
	for _, variable := range d.container.Env {
		if value, known := c.valueOf(d, variable); known {
			c.env[variable.Name] = value
		}
	}
	for name, value := range c.env {
		switch {
		case name == "KUBECONFIG" || name == "HOME" || name == "TMPDIR" || strings.HasSuffix(strings.ToUpper(name), "_PROXY") && strings.Count(name, "_") == 1:
			delete(c.env, name) // Rehearse sets these.
		case strings.Contains(name, "WATCH") && value == d.home:
			c.env[name] = scenarioNamespace
		}
	}
}

func (c *controller) valueOf(d *deployment, variable corev1.EnvVar) (value string, known bool) {
	cure := variable.Name + " under `env`"
	switch from := variable.ValueFrom; {
	case from == nil:
		return c.expand(d, variable.Value), true
	case from.FieldRef != nil:
		return d.podField(from.FieldRef.FieldPath), true
	case from.ResourceFieldRef != nil:
		// Go's runtime reads these, and the limits of a pod do not suit a test.
		return "1", !strings.HasPrefix(variable.Name, "GO")
	case from.ConfigMapKeyRef != nil:
		value, known = d.needed("ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional, cure)[from.ConfigMapKeyRef.Key]
	case from.SecretKeyRef != nil:
		value, known = d.needed("Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Optional, cure)[from.SecretKeyRef.Key]
	}
	return vars.Escape(value), known
}

// expand replaces $(NAME) as kubelet does, and the shipped namespace with the one of a run.
func (c *controller) expand(d *deployment, text string) string {
	if before, found := strings.CutSuffix(text, d.namespace); found && d.namespace != "" && (before == "" || strings.HasSuffix(before, "=")) && d.namespace != "default" {
		return vars.Escape(before) + d.home
	}
	var expanded strings.Builder
	for text != "" {
		at := envReference.FindStringIndex(text)
		if at == nil {
			break
		}
		reference := text[at[0]:at[1]]
		value, known := c.env[strings.Trim(reference, "$()")]
		if reference == "$$" {
			value = "$"
		} else if !known {
			value = reference
		}
		expanded.WriteString(vars.Escape(text[:at[0]]) + value)
		text = text[at[1]:]
	}
	return expanded.String() + vars.Escape(text)
}

// podField is the downward API.
func (d *deployment) podField(fieldPath string) string {
	name, key, _ := strings.Cut(strings.TrimSuffix(fieldPath, "']"), "['")
	switch name {
	case "metadata.namespace":
		return d.home
	case "metadata.name":
		return d.workload.GetName() + "-0"
	case "metadata.uid":
		return "00000000-0000-0000-0000-000000000001"
	case "metadata.labels":
		return vars.Escape(d.pod.Labels[key])
	case "metadata.annotations":
		return vars.Escape(d.pod.Annotations[key])
	case "spec.serviceAccountName":
		return accountOf(d.pod)
	case "spec.nodeName":
		return "node"
	}
	return "127.0.0.1" // The rest are the addresses of the pod and its node.
}

func (c *controller) takeArgs(d *deployment, main *program) {
	words := slices.Concat(d.container.Command, d.container.Args)
	if len(words) > 0 && slices.Contains([]string{"sh", "bash"}, path.Base(words[0])) {
		d.repo.notef("Its container starts through a shell. Add the program's flags under `args`.")
		return
	}
	if len(d.container.Command) > 0 || len(words) > 0 && (path.IsAbs(words[0]) || words[0] == path.Base(main.dir)) {
		words = words[1:]
	}
	for _, word := range words {
		if leaderFlag.MatchString(word) && !executable.CanImitatePod() {
			d.repo.notef("%s is left out, as this machine cannot give a process a pod's files.", word)
		} else {
			c.args = append(c.args, c.expand(d, word))
		}
	}
}

// takeSetup adds the shipped ConfigMaps and Secrets that the controller may ask the API for.
func (c *controller) takeSetup(d *deployment, main *program) {
	pod, _ := json.Marshal(d.pod)
	for _, object := range ofKind(d.objects, "ConfigMap", "Secret") {
		name := object.GetName()
		text, _ := json.Marshal(object.Object)
		givenToPod, named := bytes.Contains(pod, []byte(strconv.Quote(name))), main.texts[name] || c.mentions(name)
		// An empty one is there for the controller to fill.
		wanted := named || len(dataOf(object)) == 0 || !givenToPod && len(text) <= maxSetupSize && object.GetKind() == "ConfigMap"
		if !wanted || object.GetAPIVersion() != "v1" || object.Object["type"] == string(corev1.SecretTypeServiceAccountToken) ||
			object.GetNamespace() != "" && object.GetNamespace() != d.namespace {
			continue
		}
		object = object.DeepCopy()
		object.SetNamespace("")
		object.SetAnnotations(nil)
		d.noteIfSecret(object)
		c.setup = append(c.setup, object)
	}
}

// addIdleWebhooks serves a controller that puts its own certificate authority into its webhook
// configurations. The live ones have other names, so it gets copies that match no request.
func (c *controller) addIdleWebhooks(configurations []*kube.Object, role *rbac.Role) {
	for _, shipped := range configurations {
		kind, name := shipped.GroupVersionKind(), shipped.GetName()
		if resource := strings.ToLower(kind.Kind) + "s"; !allows(role, "update", kind.Group, resource, "", name) && !allows(role, "patch", kind.Group, resource, "", name) {
			continue
		}
		idle := &kube.Object{}
		idle.SetGroupVersionKind(kind)
		idle.SetName(name)
		var hooks []any
		for _, hook := range hooksOf(shipped) {
			hooks = append(hooks, map[string]any{"name": hook["name"], "clientConfig": hook["clientConfig"], "sideEffects": "None", "admissionReviewVersions": []any{"v1"}})
		}
		idle.Object["webhooks"] = hooks
		c.setup = append(c.setup, idle)
		c.allowCertificates(kind.Kind, "webhooks[*].clientConfig.caBundle")
	}
}

// allowCertificates lets the controller write its certificates into objects that it ships and did not make.
func (c *controller) allowCertificates(kind, path string) {
	waiver := field("check", "ownership").with("kind", kind).with("verbs", []string{"update", "patch"}).with("path", path).with("because", "it makes its own certificates")
	if !slices.ContainsFunc(c.allow, func(other ordered) bool { return reflect.DeepEqual(other, waiver) }) {
		c.allow = append(c.allow, waiver)
	}
}

func hooksOf(configuration *kube.Object) (hooks []map[string]any) {
	items, _, _ := unstructured.NestedSlice(configuration.Object, "webhooks")
	for _, item := range items {
		if hook, _ := item.(map[string]any); hook != nil {
			unstructured.RemoveNestedField(hook, "clientConfig", "caBundle")
			hooks = append(hooks, hook)
		}
	}
	return hooks
}
