package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/check/nearmiss"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// Objects is how steps read and write the run's objects. It records each write in the history.
type Objects struct {
	run       *Run
	client    *kube.Client
	directory *kube.Directory

	// applied holds each object as it was last applied, to tell which fields were left out since.
	applied map[kube.Key]*kube.Object
	// created lists what the scenario or a controller's setup made, in order.
	created []kube.Key
	setup   map[kube.Key]bool
	// status marks the objects whose status the scenario wrote, and finalizers holds those that it added.
	status     map[kube.Key]bool
	finalizers map[kube.Key][]string
	// warnings are those that the writes of the present step drew.
	warnings []string
}

func newObjects(r *Run, client *kube.Client, directory *kube.Directory) *Objects {
	return &Objects{
		run: r, client: client, directory: directory, applied: map[kube.Key]*kube.Object{}, setup: map[kube.Key]bool{},
		status: map[kube.Key]bool{}, finalizers: map[kube.Key][]string{},
	}
}

// Target is a reference with its kind and namespace resolved.
type Target struct {
	Resource kube.Resource
	Key      kube.Key
}

func namespaceNamed(name string) Target {
	return Target{kube.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}, kube.Key{Kind: "Namespace", Name: name}}
}

// Catalog returns the kinds that the server has.
func (o *Objects) Catalog() *kube.Catalog { return o.directory.Catalog() }

// IsSetup reports whether an object belongs to a controller's setup.
func (o *Objects) IsSetup(key kube.Key) bool { return o.setup[key] }

// HasGivenStatus reports whether the scenario has written an object's status.
func (o *Objects) HasGivenStatus(key kube.Key) bool { return o.status[key] }

// Resolve finds a reference's kind and namespace.
func (o *Objects) Resolve(ref scenario.Ref) (Target, error) {
	resource, err := o.directory.Resolve(o.run.Context, ref.Kind)
	return Target{resource, resource.Key(cmp.Or(ref.Namespace, o.run.World.Namespace()), ref.Name)}, mistakeAt(ref.At, err)
}

// TargetOf returns the target that names an object.
func (o *Objects) TargetOf(object *kube.Object) (Target, error) {
	resource, err := o.directory.ForVersion(o.run.Context, object.GroupVersionKind())
	return Target{resource, kube.KeyOf(object)}, err
}

// List returns the objects of the target's kind and namespace that have some labels.
func (o *Objects) List(t Target, having map[string]string) ([]*kube.Object, error) {
	return o.client.List(o.run.Context, t.Resource, t.Key.Namespace, labels.Set(having).String())
}

// Get reads the target from the server. It is nil when there is none.
func (o *Objects) Get(t Target) (*kube.Object, error) {
	prefix, wild := strings.CutSuffix(t.Key.Name, "*")
	if !wild {
		object, err := o.client.Get(o.run.Context, t.Resource, t.Key.Namespace, t.Key.Name)
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return object, err
	}
	objects, err := o.List(t, nil)
	generatedFromPrefix := func(object *kube.Object) bool { return object.GetGenerateName() == prefix }
	anyGenerated := slices.ContainsFunc(objects, generatedFromPrefix)
	objects = slices.DeleteFunc(objects, func(object *kube.Object) bool {
		return !generatedFromPrefix(object) && (anyGenerated || !t.MatchesName(object.GetName()))
	})
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	return slices.MinFunc(objects, func(a, b *kube.Object) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	}), nil
}

// MatchesName compares a name with the target's, which may end in *.
func (t Target) MatchesName(name string) bool {
	prefix, wild := strings.CutSuffix(t.Key.Name, "*")
	// The server cuts a long generateName to leave room for its suffix.
	if len(name) == validation.DNS1123LabelMaxLength && len(prefix) > names.MaxGeneratedNameLength {
		prefix = prefix[:names.MaxGeneratedNameLength]
	}
	return name == t.Key.Name || wild && strings.HasPrefix(name, prefix)
}

// Need returns an object that a step acts on, waiting for it to be made.
func (o *Objects) Need(ref scenario.Ref) (Target, *kube.Object, error) {
	t, err := o.Resolve(ref)
	if err != nil {
		return t, nil, err
	}
	object, err := o.Get(t)
	if object == nil && err == nil && o.run.Step >= 0 {
		_, err = o.run.Await(scenario.Step{}, func() (found bool, err error) {
			object, err = o.Get(t)
			return object != nil, err
		})
	}
	if err != nil {
		return t, nil, err
	}
	if object == nil {
		return t, nil, o.Missing(t.Key)
	}
	t.Key.Name = object.GetName()
	return t, object, nil
}

// Missing says that an object does not exist, and suggests one of the same kind.
func (o *Objects) Missing(missing kube.Key) *Failure {
	var others []string
	for key := range o.run.Recorder.Objects() {
		if key.GroupKind() == missing.GroupKind() && key != missing {
			others = append(others, key.Name)
		}
	}
	return Failf(&missing, "%v does not exist%s", missing, suggest.Hint(missing.Name, others))
}

// ExpectNone is ExpectAbsence for objects. It also tells of a namespace that has never existed, which may
// be the very thing that the step means, and so is no error.
func (o *Objects) ExpectNone(t Target, having map[string]string) error {
	r, name := o.run, t.Key.Namespace
	r.ExpectAbsence(nearmiss.NoObject(t.Key, having))
	if name == "" || name == r.World.Namespace() || r.Purpose != Main {
		return nil
	}
	seen := record.Query(r.Recorder, namespacesSeen)
	if found, err := o.Get(namespaceNamed(name)); seen[name] || found != nil || err != nil {
		return err
	}
	r.Notes = append(r.Notes, fmt.Sprintf("%v: there has been no namespace %q, so nothing could be in it%s",
		r.position(), name, suggest.Hint(name, slices.Collect(maps.Keys(seen)))))
	return nil
}

func namespacesSeen(h *history.History) map[string]bool {
	seen := map[string]bool{}
	for _, entry := range h.Entries {
		if entry.Change == nil {
			continue
		}
		if key := kube.KeyOf(entry.Change.Object); key.Namespace != "" {
			seen[key.Namespace] = true
		} else if key.Group == "" && key.Kind == "Namespace" {
			seen[key.Name] = true
		}
	}
	return seen
}
