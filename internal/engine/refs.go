package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/match"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/suggest"
	"github.com/rehearse/rehearse/internal/vars"
)

// target is a reference with its kind and namespace resolved.
type target struct {
	resource kube.Resource
	key      kube.Key
}

func (r *run) resolve(ref scenario.Ref) (target, error) {
	resource, err := r.directory.Resolve(r.ctx, ref.Kind)
	if err != nil {
		if ref.At.Line == 0 {
			return target{}, r.mistake(err)
		}
		return target{}, &badInput{ref.At, err}
	}
	return target{resource, resource.Key(cmp.Or(ref.Namespace, r.world.Namespace()), ref.Name)}, nil
}

// get reads the target from the server. It is nil when there is none.
func (r *run) get(t target) (*kube.Object, error) {
	prefix, generated := strings.CutSuffix(t.key.Name, "*")
	if !generated {
		object, err := r.client.Get(r.ctx, t.resource, t.key.Namespace, t.key.Name)
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return object, err
	}
	objects, err := r.client.List(r.ctx, t.resource, t.key.Namespace, "")
	generatedFromPrefix := func(object *kube.Object) bool { return object.GetGenerateName() == prefix }
	anyGenerated := slices.ContainsFunc(objects, generatedFromPrefix)
	objects = slices.DeleteFunc(objects, func(object *kube.Object) bool {
		return !generatedFromPrefix(object) && (anyGenerated || !nameMatches(t.key.Name, object.GetName()))
	})
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	return slices.MinFunc(objects, func(a, b *kube.Object) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	}), nil
}

// nameMatches compares a name with one that may end in *.
func nameMatches(pattern, name string) bool {
	prefix, wild := strings.CutSuffix(pattern, "*")
	// The server cuts a long generateName to leave room for its suffix.
	cut := len(name) == validation.DNS1123LabelMaxLength && len(prefix) > names.MaxGeneratedNameLength
	if cut {
		prefix = prefix[:names.MaxGeneratedNameLength]
	}
	return name == pattern || wild && strings.HasPrefix(name, prefix)
}

// patience is how long a step waits for what it needs.
func (r *run) patience(step scenario.Step) time.Duration {
	within := r.timing.within
	if step.Within != nil {
		within = *step.Within
		// A real machine may be slow, and must not be wrong for it.
		if r.bubble == nil {
			within = min(within, longestRealWait)
		}
	}
	if r.anyFaultFired() {
		return max(within, r.timing.recoverWithin)
	}
	return within
}

// awaitPatiently waits for as long as a step may, which is longer if a fault fires meanwhile.
func (r *run) awaitPatiently(step scenario.Step, condition func() (bool, error)) (bool, error) {
	if met, err := r.awaitUnderWatchFaults(condition); met || err != nil {
		return met, err
	}
	first := r.patience(step)
	met, err := r.await(first, condition)
	if longer := r.patience(step); !met && err == nil && longer > first {
		return r.await(longer, condition)
	}
	return met, err
}

// need returns an object that a step acts on, waiting for it to be made.
func (r *run) need(ref scenario.Ref) (target, *kube.Object, error) {
	t, err := r.resolve(ref)
	if err != nil {
		return t, nil, err
	}
	object, err := r.get(t)
	if object == nil && err == nil && r.progress.step >= 0 {
		_, err = r.awaitPatiently(scenario.Step{}, func() (bool, error) {
			var err error
			object, err = r.get(t)
			return object != nil, err
		})
	}
	if err != nil {
		return t, nil, err
	}
	if object == nil {
		return t, nil, r.fail(&t.key, nil, "%v does not exist%s", t.key, r.nearestName(t.key))
	}
	t.key.Name = object.GetName()
	return t, object, nil
}

// nearestName suggests an object of the same kind.
func (r *run) nearestName(missing kube.Key) string {
	var others []string
	for key := range maps.Keys(r.recorder.Objects()) {
		if key.GroupKind() == missing.GroupKind() && key != missing {
			others = append(others, key.Name)
		}
	}
	return suggest.Hint(missing.Name, others)
}

// lookup gives the value of a ${name} in a step.
func (r *run) lookup(name string) (value any, known bool, err error) {
	if name == "NAMESPACE" {
		return r.world.Namespace(), true, nil
	}
	if value, captured := r.captured[name]; captured {
		return value, true, nil
	}
	if object, found := strings.CutPrefix(name, "uid:"); found {
		kind, objectName, _ := strings.Cut(object, "/")
		_, owner, err := r.need(scenario.Ref{Kind: kind, Name: objectName})
		if err != nil {
			return "", true, err
		}
		return string(owner.GetUID()), true, nil
	}
	if service, found := strings.CutPrefix(name, "mocks."); found && strings.HasSuffix(name, ".url") {
		return r.mockURL(strings.TrimSuffix(service, ".url"))
	}
	return vars.Env(name)
}

func (r *run) mockURL(name string) (any, bool, error) {
	if _, err := r.mockNamed(name); err != nil {
		return "", true, err
	}
	return mock.URL(name), true, nil
}

// blameExpansion tells a missing object, which is the controller's failure, from a bad scenario.
func (r *run) blameExpansion(step scenario.Step, err error) error {
	if errors.As(err, new(*stepFailure)) || errors.Is(err, errOver) {
		return err
	}
	return asBadInput(step.At, err)
}

func (r *run) capture(step scenario.Step) error {
	wanted := step.Capture
	t, err := r.resolve(wanted.Object)
	if err != nil {
		return err
	}
	var value any
	found, err := r.awaitPatiently(step, func() (found bool, err error) {
		object, err := r.get(t)
		if object != nil {
			value, found = match.Field(object, wanted.Path)
		}
		return found, err
	})
	if err != nil {
		return err
	}
	if !found {
		return r.fail(&t.key, nil, "%v has no %s to capture", t.key, wanted.Path)
	}
	r.captured[wanted.As] = value
	return nil
}
