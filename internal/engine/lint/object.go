package lint

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// purpose is what a scenario does with a manifest.
type purpose int

const (
	given purpose = iota
	applied
)

// manifest checks an object. With a rejection, which may be nil, its values may be anything.
func (l *Linter) manifest(manifest scenario.Manifest, purpose purpose, rejection *scenario.Rejection) {
	object := manifest.Object
	at := func(path ...string) scenario.Position { return manifest.Source.Locate(manifest.At, path...) }
	l.variables(manifest.Source)
	l.Ref(scenario.Step{At: manifest.At}, manifest.OwnedBy)
	if Unsettled(object.GetKind()) || Unsettled(object.GetAPIVersion()) {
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
	problems := unmeant(rejection, match.Problems(l.api.schema(resource), object.Object, match.AsObject))
	if crd := l.api.definition(resource.GroupKind()); crd != nil && rejection == nil && (purpose == given || !l.mutates(resource)) {
		partial := l.existing[resource.Key("", object.GetName())]
		problems = append(problems, l.validator(crd, resource.Version).problems(object, partial, problems)...)
	}
	for _, problem := range problems {
		l.Add(at(problem.Path...), "%s: %s", manifest, problem.Message)
	}
	key := resource.Key("", object.GetName())
	if rejection != nil {
		l.rejected = append(l.rejected, key)
		return
	}
	if !l.existing[key] {
		l.existing[key] = false
	}
	if crd := asCRD(object); crd != nil {
		l.api = l.api.with(crd)
	}
}

// Applied checks an object that a step applies.
func (l *Linter) Applied(manifest scenario.Manifest, rejection *scenario.Rejection) {
	l.manifest(manifest, applied, rejection)
}

// Ref checks the kind and the name of a reference, which may be nil, to an object that may exist.
func (l *Linter) Ref(step scenario.Step, ref *scenario.Ref) (resource kube.Resource, known bool) {
	if ref == nil {
		return resource, false
	}
	resource, known = l.AbsentRef(step, *ref)
	if _, named := l.existing[resource.Key("", ref.Name)]; !named {
		l.existing[resource.Key("", ref.Name)] = true
	}
	return resource, known
}

// AbsentRef is Ref for an object that must not exist.
func (l *Linter) AbsentRef(step scenario.Step, ref scenario.Ref) (resource kube.Resource, known bool) {
	at := cmp.Or(ref.At, step.At)
	if resource, known = l.Kind(at, ref.Kind); known && ref.Name != "" {
		l.name(at, resource, ref.Name)
	}
	return resource, known
}

// name refuses one that no object of the kind can have, unless a write that must be rejected had it.
func (l *Linter) name(at scenario.Position, resource kube.Resource, name string) {
	sample := vars.Sample(name)
	if prefix, starred := strings.CutSuffix(sample, "*"); starred {
		sample = prefix + "x"
	}
	kind := resource.GroupKind().WithVersion(resource.Version)
	rule := l.api.kinds.BrokenNameRule(kind, sample)
	// The loader has refused a name with / or * in it.
	if rule == "" || strings.ContainsAny(sample, "/*") || slices.Contains(l.rejected, resource.Key("", name)) {
		return
	}
	if tidy := strings.ToLower(strings.TrimSpace(name)); l.api.kinds.BrokenNameRule(kind, tidy) == "" {
		l.Add(at, "no %s can be named %q; did you mean %q?", resource.Kind, name, tidy)
	} else {
		l.Add(at, "no %s can be named %q: a name is %s", resource.Kind, name, rule)
	}
}

// Kind checks the name of a kind, which may be empty.
func (l *Linter) Kind(at scenario.Position, name string) (resource kube.Resource, known bool) {
	if Unsettled(name) {
		return resource, false
	}
	resource, err := l.api.catalog.Resolve(name)
	if err != nil {
		l.unknownKind(at, name, err)
	}
	return resource, err == nil
}

// unknownKind records err, unless the scenario is only for servers that may have the kind.
func (l *Linter) unknownKind(at scenario.Position, name string, err error) {
	elsewhere := !l.MayRunOnFake() && (slices.Contains(l.scenario.Backends, "cluster") || isBuiltIn(name))
	if l.Complete && !elsewhere {
		l.Include(at, err)
	}
}

// MayRunOnFake reports whether the kinds that the fake knows are all that count.
func (l *Linter) MayRunOnFake() bool {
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
