package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/match"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

func (r *run) expectGone(ref scenario.Ref) (expectation, error) {
	t, err := r.resolve(ref)
	if err != nil {
		return nil, err
	}
	return func() (*mismatch, error) {
		object, err := r.get(t)
		if object == nil {
			return nil, err
		}
		key := kube.KeyOf(object)
		if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) > 0 {
			return mismatchf(&key, "%v is still terminating, held by %s", key, strings.Join(object.GetFinalizers(), ", ")), nil
		}
		return mismatchf(&key, "%v still exists", key), nil
	}, r.expectNoObject(t, nil)
}

func (r *run) expectObjects(wanted *scenario.Expect) (expectation, error) {
	t, err := r.resolve(wanted.Object)
	if err != nil {
		return nil, err
	}
	if wanted.Match != nil {
		if err := match.Validate(r.cast.kinds, t.resource.GroupKind().WithVersion(t.resource.Version), wanted.Match); err != nil {
			return nil, r.mistake(err)
		}
	}
	if wanted.Unchanged && len(r.progress.before) == 0 {
		return nil, r.mistake(errors.New("`unchanged` needs an acting step before it"))
	}
	r.expectNoFields(t.key, wanted.Match, nil)
	if isZero(wanted.Count) {
		if err := r.expectNoObject(t, wanted.Labels); err != nil {
			return nil, err
		}
	}
	if t.key.Name == "" {
		return func() (*mismatch, error) { return r.compareSelected(t, wanted) }, nil
	}
	return func() (*mismatch, error) {
		object, err := r.get(t)
		if object == nil {
			return mismatchf(&t.key, "%v does not exist%s", t.key, r.nearestName(t.key)), err
		}
		return r.compare(object, wanted)
	}, nil
}

// compareSelected holds every selected object to the expectation.
func (r *run) compareSelected(t target, wanted *scenario.Expect) (*mismatch, error) {
	selector := labels.Set(wanted.Labels).String()
	objects, err := r.client.List(r.ctx, t.resource, t.key.Namespace, selector)
	if err != nil {
		return nil, err
	}
	what := t.resource.Plural
	if selector != "" {
		what += " with " + selector
	}
	if wrong := miscount(len(objects), wanted.Count, what); wrong != nil {
		wrong.object = &t.key
		return wrong, nil
	}
	for _, object := range objects {
		if wrong, err := r.compare(object, wanted); wrong != nil || err != nil {
			return wrong, err
		}
	}
	return nil, nil
}

func (r *run) compare(object *kube.Object, wanted *scenario.Expect) (*mismatch, error) {
	key := kube.KeyOf(object)
	if wanted.Match != nil {
		if differences := match.Object(r.cast.kinds, wanted.Match, object); len(differences) > 0 {
			return &mismatch{object: &key, message: fmt.Sprintf("%v does not match", key), diff: differences}, nil
		}
	}
	if wrong, err := r.compareOwner(object, wanted); wrong != nil || err != nil {
		return wrong, err
	}
	for _, expression := range wanted.CEL {
		holds, why, err := match.CEL(expression, object)
		if err != nil {
			return nil, r.mistake(err)
		}
		if !holds {
			return mismatchf(&key, "%v does not satisfy `%s`%s", key, expression, strings.TrimSuffix(": "+why, ": ")), nil
		}
	}
	if wanted.Unchanged {
		return r.compareWithBefore(object), nil
	}
	return nil, nil
}

func (r *run) compareOwner(object *kube.Object, wanted *scenario.Expect) (*mismatch, error) {
	key := kube.KeyOf(object)
	name := func(owner metav1.OwnerReference) string { return strings.ToLower(owner.Kind) + "/" + owner.Name }
	if owners := object.GetOwnerReferences(); wanted.Unowned && len(owners) > 0 {
		return mismatchf(&key, "%v is owned by %s, and should have no owner", key, name(owners[0])), nil
	}
	if wanted.OwnedBy == nil {
		return nil, nil
	}
	ref := *wanted.OwnedBy
	if ref.Namespace == "" {
		ref.Namespace = key.Namespace
	}
	t, err := r.resolve(ref)
	if err != nil {
		return nil, err
	}
	owner, err := r.get(t)
	controller := metav1.GetControllerOfNoCopy(object)
	switch {
	case err != nil:
		return nil, err
	case controller == nil:
		return mismatchf(&key, "%v has no controlling owner, and should be controlled by %v", key, t.key), nil
	case owner == nil:
		return mismatchf(&key, "%v should be controlled by %v, which does not exist", key, t.key), nil
	case controller.UID == owner.GetUID():
		return nil, nil
	case name(*controller) == t.key.String():
		return mismatchf(&key, "%v is controlled by an earlier %v, with another UID", key, t.key), nil
	}
	return mismatchf(&key, "%v is controlled by %s, not by %v", key, name(*controller), t.key), nil
}

// compareWithBefore compares an object with itself before the last acting step.
func (r *run) compareWithBefore(object *kube.Object) *mismatch {
	key := kube.KeyOf(object)
	before := r.progress.before[len(r.progress.before)-1][key]
	if before == nil {
		return mismatchf(&key, "%v did not exist before the last acting step", key)
	}
	if before.GetResourceVersion() == object.GetResourceVersion() {
		return nil
	}
	differences := diff.Objects(before, object)
	switch {
	case r.lastActRestored():
		differences = slices.DeleteFunc(differences, lostInRestore)
	case before.GetUID() != object.GetUID():
		return mismatchf(&key, "%v was deleted and made again", key)
	case r.anyFaultFired():
		differences = slices.DeleteFunc(differences, func(d verdict.Difference) bool { return strings.Contains(d.Path, scenario.RivalLabel) })
	case len(differences) == 0:
		return mismatchf(&key, "%v was written to, though its fields are as they were", key)
	}
	if len(differences) == 0 {
		return nil
	}
	return &mismatch{object: &key, message: fmt.Sprintf("%v has changed", key), diff: differences}
}

func (r *run) lastActRestored() bool {
	for _, step := range slices.Backward(r.scenario.Steps[:r.progress.step]) {
		if step.Acts() {
			return step.Restore != nil
		}
	}
	return false
}

func lostInRestore(difference verdict.Difference) bool {
	return slices.ContainsFunc([]string{"uid", "eneration", "Timestamp", "Time", "clusterIP"}, func(suffix string) bool {
		return strings.HasSuffix(difference.Path, suffix)
	}) || strings.Contains(difference.Path, "clusterIPs")
}

// followUnchanged names to the server each kind that a step will compare with its past, since a
// real one reports the changes only of kinds that were named.
func (r *run) followUnchanged() error {
	for _, step := range r.scenario.Steps {
		if step.Expect == nil || !step.Expect.Unchanged || r.traits.InMemory {
			continue
		}
		if resource, err := r.directory.Catalog().Resolve(step.Expect.Object.Kind); err == nil {
			if _, err := r.client.List(r.ctx, resource, r.world.Namespace(), ""); err != nil {
				return err
			}
		}
	}
	return nil
}
