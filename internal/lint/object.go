package lint

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/match"
	"github.com/rehearse/rehearse/internal/scenario"
)

// purpose is what a scenario does with a manifest.
type purpose int

const (
	given purpose = iota
	applied
	// refused is an apply that the server must reject, and so may hold anything.
	refused
)

func (l *linter) manifest(manifest scenario.Manifest, purpose purpose) {
	object := manifest.Object
	at := func(path ...string) scenario.Position { return manifest.Source.Locate(manifest.At, path...) }
	l.variables(manifest.Source)
	l.ref(scenario.Step{At: manifest.At}, manifest.OwnedBy)
	if unsettled(object.GetKind()) || unsettled(object.GetAPIVersion()) {
		return
	}
	resource, err := l.api.catalog.ForVersion(object.GroupVersionKind())
	if err != nil {
		place := at("kind")
		if strings.Contains(err.Error(), "apiVersion") {
			place = at("apiVersion")
		}
		l.unknownKind(place, object.GetKind(), err)
		return
	}
	if purpose == refused {
		return
	}
	problems := match.Problems(l.api.schema(resource), object.Object, match.AsObject)
	if crd := l.api.definition(resource.GroupKind()); crd != nil && (purpose == given || !l.mutates(resource)) {
		partial := l.existing[resource.Key("", object.GetName())]
		problems = append(problems, l.validator(crd, resource.Version).problems(object, partial, problems)...)
	}
	for _, problem := range problems {
		l.Add(at(problem.Path...), "%s: %s", manifest, problem.Message)
	}
	if key := resource.Key("", object.GetName()); !l.existing[key] {
		l.existing[key] = false
	}
	if crd := asCRD(object); crd != nil {
		l.api = l.api.with(crd)
	}
}

// ref checks the kind of a reference, which may be nil.
func (l *linter) ref(step scenario.Step, ref *scenario.Ref) (resource kube.Resource, known bool) {
	if ref == nil {
		return resource, false
	}
	at := ref.At
	if at.File == "" {
		at = step.At
	}
	resource, known = l.kind(at, ref.Kind)
	if _, named := l.existing[resource.Key("", ref.Name)]; !named && step.ExpectGone == nil {
		l.existing[resource.Key("", ref.Name)] = true
	}
	return resource, known
}

func (l *linter) kind(at scenario.Position, name string) (resource kube.Resource, known bool) {
	if unsettled(name) {
		return resource, false
	}
	resource, err := l.api.catalog.Resolve(name)
	if err != nil {
		l.unknownKind(at, name, err)
	}
	return resource, err == nil
}

// unknownKind records err, unless the scenario is only for servers that may have the kind.
func (l *linter) unknownKind(at scenario.Position, name string, err error) {
	elsewhere := !l.mayRunOnFake() && (slices.Contains(l.scenario.Backends, "cluster") || isBuiltIn(name))
	if l.complete && !elsewhere {
		l.Include(at, err)
	}
}

func (l *linter) mayRunOnFake() bool {
	return len(l.scenario.Backends) == 0 || slices.Contains(l.scenario.Backends, "fake")
}

// isBuiltIn reports whether Kubernetes has a kind of this name, which the fake may lack.
func isBuiltIn(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	for kind := range scheme.Scheme.AllKnownTypes() {
		if plural, singular := meta.UnsafeGuessKindToResource(kind); name == plural.Resource || name == singular.Resource {
			return true
		}
	}
	return false
}
