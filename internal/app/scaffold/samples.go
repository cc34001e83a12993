package scaffold

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// maxSamples bounds the samples of one kind that are tried.
const maxSamples = 4

var (
	sampleFolder = regexp.MustCompile(`(?i)(^|/)(samples?|examples?)/`)
	plainSample  = regexp.MustCompile(`(?i)sample|basic|simple|minimal|quick|hello|default`)
	wrongSample  = regexp.MustCompile(`(?i)invalid|bad|fail|error|deprecated|legacy`)
)

// findSamples returns, for each scenario to write, the samples to try in turn.
func findSamples(repo *repository, c *controller, named []string) ([][]lifecycle, error) {
	if len(named) > 0 {
		return namedSamples(repo, c, named)
	}
	var listed kustomization
	if err := repo.decode("config/samples/kustomization.yaml", &listed); err != nil {
		return nil, err
	}
	var all [][]lifecycle
	for _, kind := range c.kinds {
		var found []lifecycle
		for _, file := range repo.filesWith(kind.Kind) {
			for _, object := range repo.objects(file) {
				if object.GroupVersionKind().GroupKind() == kind && c.serves(object) && validation.IsDNS1123Subdomain(object.GetName()) == nil {
					found = append(found, c.lifecycleOf(repo, file, object))
				}
			}
		}
		slices.SortStableFunc(found, func(a, b lifecycle) int { return a.size - b.size })
		bestFirst(found, func(l lifecycle) int {
			return points(8, sampleFolder.MatchString(l.file)) + points(4, isBelow(l.file, "config/samples") && slices.Contains(listed.Resources, path.Base(l.file))) +
				points(2, plainSample.MatchString(path.Base(l.file))) + points(1, len(l.fixtures) == 0) - points(16, wrongSample.MatchString(path.Base(l.file)))
		})
		found = found[:min(len(found), maxSamples)]
		if definition := c.definitionOf(kind); definition != nil {
			if smallest := smallestObject(definition); smallest != nil {
				found = append(found, lifecycle{sample: smallest})
			}
		}
		if len(found) > 0 {
			all = append(all, found)
		}
	}
	return all, nil
}

// namedSamples takes from each file the first object of the controller's kinds that no other there
// names, or with none of those kinds the last object.
func namedSamples(repo *repository, c *controller, files []string) (all [][]lifecycle, err error) {
	for _, file := range scenario.Each(files, repo.relative) {
		if _, err := yamlfile.Objects(nil, repo.path(file)); err != nil {
			return nil, fmt.Errorf("--sample: %w", err)
		}
		objects := slices.DeleteFunc(slices.Clone(repo.objects(file)), func(object *kube.Object) bool { return object.GetName() == "" })
		if len(objects) == 0 {
			return nil, fmt.Errorf("--sample: %s has no object with a name", file)
		}
		var found []lifecycle
		for _, object := range objects {
			if slices.Contains(c.kinds, object.GroupVersionKind().GroupKind()) {
				found = append(found, c.lifecycleOf(repo, file, object))
			}
		}
		if last := objects[len(objects)-1]; found == nil {
			found = []lifecycle{c.lifecycleOf(repo, file, last)}
			if len(c.kinds) == 0 {
				c.reconciles = append(c.reconciles, kindName(last))
			}
		}
		bestFirst(found, func(l lifecycle) int { return len(l.fixtures) })
		all = append(all, found[:1])
	}
	return all, nil
}

func (c *controller) definitionOf(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	if i := slices.Index(c.kinds, kind); i >= 0 && i < len(c.definitions) {
		return c.definitions[i]
	}
	return nil
}

// serves reports whether a run will know an object's kind and version.
func (c *controller) serves(object *kube.Object) bool {
	kind := object.GroupVersionKind()
	if definition := c.definitionOf(kind.GroupKind()); definition != nil {
		return versionOf(definition, kind.Version) != nil
	}
	return slices.Contains(c.kinds, kind.GroupKind()) || scheme.Scheme.Recognizes(kind)
}

// lifecycleOf gives a sample the objects that it names, and those that they name, from its file or folder.
func (c *controller) lifecycleOf(repo *repository, file string, sample *kube.Object) lifecycle {
	l := lifecycle{file: file, sample: c.prepared(sample)}
	nearby := slices.Clone(repo.objects(file))
	for _, other := range repo.manifests {
		if other != file && path.Dir(other) == path.Dir(file) {
			// Another sample of the kind, in another file, is an alternative to this one.
			nearby = append(nearby, slices.DeleteFunc(slices.Clone(repo.objects(other)), func(object *kube.Object) bool { return object.GetKind() == sample.GetKind() })...)
		}
	}
	taken := map[string]bool{sample.GetKind() + "/" + sample.GetName(): true}
	for pending := []*kube.Object{sample}; len(pending) > 0; pending = pending[1:] {
		names := map[string]bool{}
		for key, value := range pending[0].Object {
			if key != "metadata" && key != "kind" && key != "status" {
				collectNames(key, value, names)
			}
		}
		for _, object := range nearby {
			key := object.GetKind() + "/" + object.GetName()
			if names[object.GetName()] && !taken[key] && c.serves(object) && object.GetKind() != "Namespace" && object.GetKind() != crdKind {
				taken[key], pending = true, append(pending, object)
				l.fixtures = slices.Insert(l.fixtures, 0, c.prepared(object))
			}
		}
	}
	for _, object := range append(slices.Clone(l.fixtures), l.sample) {
		l.size += len(vars.JSON(object.Object))
	}
	return l
}

// collectNames adds the texts that may name another object. Labels and selectors often repeat a name by chance.
func collectNames(key string, value any, names map[string]bool) {
	switch value := value.(type) {
	case string:
		names[value] = value != ""
	case []any:
		for _, item := range value {
			collectNames(key, item, names)
		}
	case map[string]any:
		if key == "labels" || key == "matchLabels" {
			return
		}
		for inner, item := range value {
			collectNames(inner, item, names)
		}
	}
}

// prepared returns a copy that can be applied in any namespace, with the fields that its CRD requires.
func (c *controller) prepared(object *kube.Object) *kube.Object {
	clean := &kube.Object{Object: object.DeepCopy().Object}
	delete(clean.Object, "status")
	delete(clean.Object, "metadata")
	clean.SetName(object.GetName())
	labels := object.GetLabels()
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasPrefix(key, "app.kubernetes.io/") })
	if len(labels) > 0 {
		clean.SetLabels(labels)
	}
	clean.SetAnnotations(object.GetAnnotations())
	if spec, written := clean.Object["spec"]; written && spec == nil {
		clean.Object["spec"] = map[string]any{} // a fresh sample has only a comment there
	}
	kind := object.GroupVersionKind()
	if definition := c.definitionOf(kind.GroupKind()); definition != nil {
		if version := versionOf(definition, kind.Version); version != nil && version.Schema != nil {
			completed(clean.Object, version.Schema.OpenAPIV3Schema)
		}
	}
	return clean
}
