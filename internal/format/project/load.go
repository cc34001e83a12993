package project

import (
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Load reads a project file. The error lists every mistake. It reads none of the files that the
// project names, since a build may be what makes them.
func Load(path string) (*Project, error) {
	content, err := yamlfile.ReadFile(nil, path, yamlfile.Handwritten)
	if err != nil {
		return nil, err
	}
	return Parse(path, content)
}

// Parse is Load for a file's content.
func Parse(path string, content []byte) (*Project, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	r := &reader{hosts: map[string]string{}}
	documents, err := yamlfile.Parse(path, content, yamlfile.Handwritten)
	if r.Include(yamlfile.Position{File: path}, err); err != nil && documents == nil {
		return nil, r.Err()
	}
	// Scenarios may share the file.
	documents = slices.DeleteFunc(documents, func(document *yamlfile.Node) bool { return document.TextOf("kind") == "Scenario" })
	if len(documents) == 0 {
		r.Add(yamlfile.Position{File: path}, "no project here: one begins with %q and %q", "apiVersion: "+scenario.APIVersion, "kind: Project")
		return nil, r.Err()
	}
	for _, extra := range documents[1:] {
		r.Add(extra.At, "a project file holds one Project")
	}
	document := r.withEnvironment(documents[0])
	var file projectFile
	yamlfile.Decode(document, "project", &file, &r.Mistakes)

	project := &Project{Path: path, Dir: dir, Quiet: file.Quiet, Controllers: map[string]*Controller{}, Mocks: map[string]mock.Definition{}}
	for _, field := range document.Get("mocks").Entries() {
		r.mocks = append(r.mocks, field.Key)
		project.Mocks[field.Key] = r.mock(field, file.Mocks[field.Key])
	}
	for _, field := range document.Get("controllers").Entries() {
		project.Controllers[field.Key] = r.controller(field, file.Controllers[field.Key])
	}
	for _, field := range document.Get("controllers").Entries() {
		r.previous(project, project.Controllers[field.Key], file.Controllers[field.Key].Previous)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return project, nil
}

type reader struct {
	yamlfile.Mistakes
	mocks []string
	// hosts gives the mock that answers for each host.
	hosts map[string]string
}

// withEnvironment returns node with ${env.NAME} replaced. What it puts in stays text in later passes.
func (r *reader) withEnvironment(node *yamlfile.Node) *yamlfile.Node {
	result := *node
	if strings.Contains(node.Text, "${") {
		text, err := vars.Partial(node.Text, func(name string) (any, bool, error) {
			value, known, err := vars.Env(name)
			if err != nil {
				r.Include(node.At, err)
				return "0", true, nil // It suits any field, and so brings no second complaint.
			}
			return vars.EscapeData(value), known, nil
		})
		r.Include(node.At, err)
		result.Text, result.Value, result.Plain = text, text, false
	}
	result.Items, result.Fields = slices.Clone(node.Items), slices.Clone(node.Fields)
	for i, item := range node.Items {
		result.Items[i] = r.withEnvironment(item)
	}
	for i, field := range node.Fields {
		result.Fields[i].Value = r.withEnvironment(field.Value)
	}
	return &result
}

// settled returns text that is used as it is, before any run.
func (r *reader) settled(at yamlfile.Position, text string) string {
	text, _ = vars.Text(text, func(name string) (any, bool, error) { // This lookup knows every name.
		r.Add(at, "${%s} has no value here, before any run; ${env.%s} is the caller's variable, and $${ a literal ${", name, name)
		return "", true, nil
	})
	return text
}

// allSettled does the same for the texts under a key.
func (r *reader) allSettled(source *yamlfile.Node, key string, texts []string) []string {
	for i, node := range source.Get(key).Each() {
		texts[i] = r.settled(node.At, texts[i])
	}
	return texts
}

// paths reads the paths under a key. Those from Windows work anywhere.
func (r *reader) paths(source *yamlfile.Node, key string, texts []string) []string {
	for i, node := range source.Get(key).Each() {
		texts[i] = r.path(node.At, texts[i])
	}
	return texts
}

func (r *reader) path(at yamlfile.Position, text string) string {
	return filepath.FromSlash(strings.ReplaceAll(r.settled(at, text), `\`, "/"))
}

func (r *reader) controller(field yamlfile.Field, file controllerFile) *Controller {
	source := file.Source
	at := func(key string) yamlfile.Position { return source.Locate(field.At, key) }
	c := &Controller{
		At: field.At, Name: field.Key, Source: source, Go: r.goSource(file),
		Build: r.allSettled(source, "build", file.Build), Command: file.Command, Args: file.Args, Env: file.Env,
		Image: r.settled(at("image"), file.Image), Namespace: r.settled(at("namespace"), file.Namespace),
		CRDs: r.paths(source, "crds", file.CRDs), RBAC: r.paths(source, "rbac", file.RBAC), Webhooks: r.paths(source, "webhooks", file.Webhooks),
		Reconciles: r.allSettled(source, "reconciles", file.Reconciles), WebhookPort: file.WebhookPort, Allow: scenario.Waivers(file.Allow),
		Files: file.Files, Workload: r.settled(at("workload"), file.Workload), WebhookCertDir: r.settled(at("webhookCertDir"), file.WebhookCertDir),
	}
	r.checkFiles(source.Get("files"))
	c.Fields, c.Samples, c.ReadyConditions = file.Fields, r.paths(source, "samples", file.Samples), r.allSettled(source, "readyConditions", file.ReadyConditions)
	r.checkFields(c.Fields)
	if dir := strings.TrimSuffix(c.WebhookCertDir, "/"); c.WebhookCertDir != "" && (!strings.HasPrefix(dir, "/") || !isPlainPath(dir)) {
		r.Add(at("webhookCertDir"), "webhookCertDir takes an absolute path, such as /etc/webhook/certs")
	}
	for _, key := range [...]string{"build", "command", "args"} {
		scenario.CheckWords(source, key, &r.Mistakes)
	}
	scenario.CheckEnv(source.Get("env"), &r.Mistakes)
	scenario.CheckWaivers(source.Get("allow"), &r.Mistakes)
	if len(c.Command) == 0 && c.Image == "" && c.Go == nil && !source.Misspells("command") && source.Kind == yamlfile.Map {
		r.Add(field.At, "the controller %s needs a command, or an image, or go with its main package", field.Key)
	}
	if c.Replicas = file.Replicas; source.Get("replicas") != nil && c.Replicas != 1 && c.Replicas != 2 {
		r.Add(at("replicas"), "replicas takes 1, or 2 for a leader and a standby")
	}
	if c.WebhookPort > 65535 {
		r.Add(at("webhookPort"), "webhookPort takes a port up to 65535")
	}
	if problems := validation.IsDNS1123Label(c.Namespace); c.Namespace != "" && problems != nil {
		r.Add(at("namespace"), "%q cannot name a namespace: use up to 63 lower-case letters, digits and -", c.Namespace)
	}
	for _, key := range [...]string{"command", "args", "env", "files"} {
		source.Get(key).Walk("", func(_ string, node *yamlfile.Node) { r.checkLaunchVariables(c, node) })
	}
	for _, external := range file.ExternalCRDs {
		external.Path, external.Module = r.path(external.At, external.Path), r.settled(external.At, external.Module)
		c.ExternalCRDs = append(c.ExternalCRDs, external)
	}
	for i, node := range source.Get("manifests").Each() {
		manifests := file.Manifests[i]
		if (manifests.Path == "") == (manifests.Command == nil) && !node.Misspells("command") {
			r.Add(node.At, "an entry of manifests is a path or {command: [...]}")
		}
		scenario.CheckWords(node, "command", &r.Mistakes)
		manifests.Path, manifests.Command = r.path(node.At, manifests.Path), r.allSettled(node, "command", manifests.Command)
		c.Manifests = append(c.Manifests, manifests)
	}
	for _, node := range file.Setup.Each() {
		if node.Kind == yamlfile.Scalar {
			c.Setup = append(c.Setup, r.path(node.At, node.Text))
			continue
		}
		yamlfile.CheckDoubts(node, &r.Mistakes)
		for _, object := range yamlfile.ObjectsIn(node, &r.Mistakes) {
			object.CheckName(&r.Mistakes)
			c.SetupObjects = append(c.SetupObjects, object.Object)
		}
	}
	return c
}

func (r *reader) checkLaunchVariables(c *Controller, node *yamlfile.Node) {
	for _, name := range vars.Names(node.Text) {
		complaint := scenario.UnknownLaunchVariable(name)
		if mock, isMock := scenario.MockOf(name); isMock && !slices.Contains(r.mocks, mock) {
			complaint = yamlfile.Unknown("mock", mock, r.mocks)
		}
		if name == BinaryVariable && c.Go != nil {
			complaint = ""
		} else if name == BinaryVariable {
			complaint = "${BINARY} is the program that go names, and this controller has no go"
		}
		if name == FilesVariable && len(c.Files) > 0 {
			complaint = ""
		} else if name == FilesVariable {
			complaint = "${FILES} is the folder of what files lists, and this controller has no files"
		}
		if complaint != "" {
			r.Add(node.At, "%s", complaint)
		}
	}
}
