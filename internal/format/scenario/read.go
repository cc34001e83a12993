package scenario

import (
	"path/filepath"
	"strings"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Reader turns the documents of one file into scenarios.
type Reader struct {
	*yamlfile.Mistakes
	folder string
	// manifests holds the documents of each path that was read.
	manifests map[string]manifestFile
	// values counts towards MaxValues.
	values int

	// row holds the variables of the case being read.
	row *yamlfile.Node
	// captures are all that the scenario being read makes, true once their step has been read.
	captures map[string]bool
	// misread says that the decoder found a mistake in the step being read.
	misread bool
}

// AddFollowing records a mistake that would follow from any that the decoder found, such as a
// field that is missing because it is misspelt. In that case it is left out.
func (r *Reader) AddFollowing(at Position, format string, args ...any) {
	if !r.misread {
		r.Add(at, format, args...)
	}
}

func (r *Reader) scenario(document *yamlfile.Node) *Scenario {
	var file scenarioFile
	yamlfile.Decode(document, "scenario", &file, r.Mistakes)
	s := &Scenario{
		At: document.At, Source: document,
		Name: file.Name, Description: file.Description, Controllers: file.Controllers, Tags: file.Tags,
		Backends: file.Backends, Env: file.Env, Args: file.Args, ManualWorkloads: file.Workloads == "manual",
		Simulate: file.Simulate, FailingPods: file.FailingPods,
		Allow: Waivers(file.Allow), Checks: file.Checks, Seed: file.Seed, RecoverWithin: file.RecoverWithin,
	}
	if len(file.Steps) > MaxSteps {
		r.Add(document.Locate(s.At, "steps"), "%d steps are more than the limit of %d", len(file.Steps), MaxSteps)
		return s
	}
	r.findCaptures(document)
	r.checkLaunchVariables(document.Get("env"))
	r.checkLaunchVariables(document.Get("args"))
	CheckWords(document, "args", r.Mistakes)
	CheckEnv(document.Get("env"), r.Mistakes)
	if tags := document.Get("tags"); tags != nil && tags.Plain && strings.Contains(tags.Text, ",") {
		r.Add(tags.At, "several tags take a list: [%s]", tags.Text)
	}
	CheckWaivers(document.Get("allow"), r.Mistakes)
	r.checkFailingPods(s)
	r.misread = false
	s.Given = r.Objects(file.Given)
	for _, node := range file.Steps {
		if step, known := r.step(node); known {
			s.Steps = append(s.Steps, step)
		}
	}
	r.refuseMisplacedSteps(document)
	return s
}

func (r *Reader) findCaptures(document *yamlfile.Node) {
	r.captures = map[string]bool{}
	for _, step := range document.Get("steps").Each() {
		if name := step.Get("capture").TextOf("as"); name != "" {
			r.captures[name] = false
		}
	}
}

// Objects reads an object, a path, or a list of these.
func (r *Reader) Objects(node *yamlfile.Node) []Manifest {
	var manifests []Manifest
	for _, item := range node.Each() {
		switch item.Kind {
		case yamlfile.List:
			manifests = append(manifests, r.Objects(item)...)
		case yamlfile.Scalar:
			for _, document := range r.documentsAt(item) {
				manifests = append(manifests, r.manifestsIn(r.substitute(document, nil))...)
			}
		default:
			yamlfile.CheckDoubts(item, r.Mistakes)
			r.checkList(item)
			manifests = append(manifests, r.manifestsIn(item)...)
		}
	}
	return manifests
}

// checkList refuses the fields beside the items of a List, which nothing reads.
func (r *Reader) checkList(node *yamlfile.Node) {
	if yamlfile.IsList(node) {
		for _, field := range without(node, "apiVersion", "kind", "metadata", "items").Fields {
			if !strings.HasPrefix(field.Key, "x-") {
				r.Add(field.At, "a List has only items, and %s would be ignored here", field.Key)
			}
		}
	}
}

type manifestFile struct {
	documents []*yamlfile.Node
	err       error
}

func (r *Reader) documentsAt(node *yamlfile.Node) []*yamlfile.Node {
	path, err := vars.Text(node.Text, vars.Env)
	switch {
	case err != nil:
		r.Include(node.At, err)
		return nil
	case path == "" || strings.Contains(path, "\n"):
		r.Add(node.At, "expected an object or the path of a manifest, not %s", node.Describe())
		return nil
	case !filepath.IsAbs(path):
		path = filepath.Join(r.folder, filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")))
	}
	file, read := r.manifests[path]
	if !read {
		file.documents, file.err = yamlfile.Manifests(nil, path)
		r.manifests[path] = file
	}
	r.Include(node.At, file.err)
	return file.documents
}

func (r *Reader) manifestsIn(node *yamlfile.Node) []Manifest {
	var manifests []Manifest
	for _, object := range yamlfile.ObjectsIn(node, r.Mistakes) {
		r.checkObjectVariables(object.Source, false)
		manifest := Manifest{At: object.At, Object: object.Object, Source: object.Source}
		if owner := object.Source.Get("ownedBy"); owner != nil {
			delete(object.Object.Object, "ownedBy")
			manifest.OwnedBy = r.Ref(owner, "")
		}
		object.CheckName(r.Mistakes)
		manifests = append(manifests, manifest)
	}
	return asWritten(manifests)
}

// Ref reads KIND/NAME. A nil node gives nil; after a mistake, the Ref has no Kind.
func (r *Reader) Ref(node *yamlfile.Node, namespace string) *Ref {
	if node == nil {
		return nil
	}
	ref, err := ParseRef(node.Text)
	if node.Kind == yamlfile.Scalar && node.Text != "" {
		r.Include(node.At, err)
	} else {
		r.AddFollowing(node.At, "expected KIND/NAME, such as deployment/web, not %s", node.Describe())
	}
	ref.At, ref.Namespace = node.At, namespace
	return &ref
}
