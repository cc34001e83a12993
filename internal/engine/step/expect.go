package step

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/check/nearmiss"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Expect judges the selected objects. With no Count, one or more will do.
type Expect struct {
	Selection
	Count *int
	Match map[string]any
	// OwnedBy must be the controlling owner. Unowned is `ownedBy: none`.
	OwnedBy   *scenario.Ref
	Unowned   bool
	CEL       []string
	Unchanged bool
}

type expectFile struct {
	selecting
	counting
	Match     map[string]any `yaml:"match" doc:"A subset of the object. null means absent."`
	OwnedBy   string         `yaml:"ownedBy,beside" doc:"KIND/NAME of its controlling owner, or none."`
	CEL       []string       `yaml:"cel" doc:"CEL expressions over self that must be true."`
	Unchanged bool           `yaml:"unchanged" doc:"It has not changed since before the last acting step."`
	expecting
}

func (f expectFile) read(step *scenario.Step, r *scenario.Reader) Expect {
	f.fill(step)
	x := Expect{Selection: f.selection("expect", step, r), Count: f.count(step, r), Match: f.Match, CEL: f.CEL, Unchanged: f.Unchanged}
	if x.Unowned = f.OwnedBy == "none"; !x.Unowned {
		x.OwnedBy = r.Ref(step.Source.Get("ownedBy"), "")
	}
	refuseEmpty(step, r, "match", "cel")
	if step.Source.Get("unchanged") != nil && !f.Unchanged {
		r.AddFollowing(step.Locate("unchanged"), "unchanged: false checks nothing; capture a field and compare it in cel to see a change")
	}
	return x
}

func (x Expect) Traits() scenario.Traits {
	if x.Unchanged {
		return scenario.Traits{Expects: true, ReadsPastOf: x.Object.Kind}
	}
	return scenario.Traits{Expects: true}
}

func (x Expect) Subject() string { return x.String() }

func (x Expect) Expand(e *scenario.Expander) scenario.Verb {
	x.Selection, x.Count, x.Match = x.expand(e), e.Count(x.Count), e.Match(x.Match)
	x.OwnedBy, x.CEL = e.OptionalRef(x.OwnedBy), scenario.Each(x.CEL, e.Text)
	return x
}

func (x Expect) Marshal(step scenario.Step) (any, scenario.Fields) {
	body := x.fields().Count(step, x.Count)
	if x.Unowned {
		body = body.Set("ownedBy", "none")
	} else if x.OwnedBy != nil {
		body = body.Set("ownedBy", x.OwnedBy.String())
	}
	return body.Set("match", x.Match).Set("cel", scenario.OneOrList(x.CEL)).Set("unchanged", x.Unchanged), nil
}

func (x Expect) Lint(l *lint.Linter, step scenario.Step) {
	resource, _ := l.Ref(step, &x.Object)
	l.Ref(step, x.OwnedBy)
	l.Fields(step, "match", l.Schema(resource), x.Match, match.AsMatch)
	for i, expression := range x.CEL {
		if expression != "" {
			l.Include(step.Locate("cel", strconv.Itoa(i)), match.ValidateCEL(l.Schema(resource), expression))
		}
	}
	if x.Unchanged && !l.Acted {
		l.Add(step.Locate("unchanged"), "unchanged compares with the time before the last acting step, and none comes before this one")
	}
}

func (x Expect) Play(r *run.Run, step scenario.Step) error {
	t, err := r.Objects.Resolve(x.Object)
	if err == nil && isZero(x.Count) {
		err = r.Objects.ExpectNone(t, x.Labels)
	}
	if err != nil {
		return err
	}
	if x.Match != nil {
		if err := match.Validate(r.Controllers.Kinds, t.Resource.GroupKind().WithVersion(t.Resource.Version), x.Match); err != nil {
			return run.Mistake(err)
		}
	}
	if x.Unchanged && len(r.Before) == 0 {
		return run.Mistake(errors.New("`unchanged` needs an acting step before it"))
	}
	expectNoFields(r, t.Key, x.Match, nil)
	return r.Expect(step, func() (*run.Failure, error) {
		if t.Key.Name != "" {
			object, err := r.Objects.Get(t)
			if object == nil {
				return r.Objects.Missing(t.Key), err
			}
			return x.compare(r, object)
		}
		objects, wrong, err := x.list(r, t, x.Count)
		for i := 0; i < len(objects) && wrong == nil && err == nil; i++ {
			wrong, err = x.compare(r, objects[i])
		}
		return wrong, err
	})
}

// expectNoFields finds the nulls of a match.
func expectNoFields(r *run.Run, key kube.Key, pattern map[string]any, path []string) {
	for _, name := range slices.Sorted(maps.Keys(pattern)) {
		below := append(slices.Clip(path), name)
		if inner, isMap := pattern[name].(map[string]any); isMap {
			expectNoFields(r, key, inner, below)
		} else if pattern[name] == nil {
			r.ExpectAbsence(nearmiss.NoField(key, below))
		}
	}
}

func (x Expect) compare(r *run.Run, object *kube.Object) (*run.Failure, error) {
	key := kube.KeyOf(object)
	if x.Match != nil {
		if differences := match.Object(r.Controllers.Kinds, x.Match, object); len(differences) > 0 {
			return &run.Failure{Object: &key, Message: fmt.Sprintf("%v does not match", key), Diff: differences}, nil
		}
	}
	if wrong, err := x.compareOwner(r, object); wrong != nil || err != nil {
		return wrong, err
	}
	for _, expression := range x.CEL {
		if holds, why, err := match.CEL(expression, object); err != nil || !holds {
			return run.Failf(&key, "%v does not satisfy `%s`%s", key, expression, strings.TrimSuffix(": "+why, ": ")), run.Mistake(err)
		}
	}
	if x.Unchanged {
		return compareWithBefore(r, object), nil
	}
	return nil, nil
}

func (x Expect) compareOwner(r *run.Run, object *kube.Object) (*run.Failure, error) {
	key := kube.KeyOf(object)
	name := func(owner metav1.OwnerReference) string { return strings.ToLower(owner.Kind) + "/" + owner.Name }
	if owners := object.GetOwnerReferences(); x.Unowned && len(owners) > 0 {
		return run.Failf(&key, "%v is owned by %s, and should have no owner", key, name(owners[0])), nil
	}
	if x.OwnedBy == nil {
		return nil, nil
	}
	ref := *x.OwnedBy
	ref.Namespace = cmp.Or(ref.Namespace, key.Namespace)
	t, err := r.Objects.Resolve(ref)
	if err != nil {
		return nil, err
	}
	owner, err := r.Objects.Get(t)
	controller := metav1.GetControllerOfNoCopy(object)
	switch {
	case err != nil:
		return nil, err
	case controller == nil:
		return run.Failf(&key, "%v has no controlling owner, and should be controlled by %v", key, t.Key), nil
	case owner == nil:
		return run.Failf(&key, "%v should be controlled by %v, which does not exist", key, t.Key), nil
	case controller.UID == owner.GetUID():
		return nil, nil
	case name(*controller) == t.Key.String():
		return run.Failf(&key, "%v is controlled by an earlier %v, with another UID", key, t.Key), nil
	}
	return run.Failf(&key, "%v is controlled by %s, not by %v", key, name(*controller), t.Key), nil
}

// compareWithBefore compares an object with itself before the last acting step.
func compareWithBefore(r *run.Run, object *kube.Object) *run.Failure {
	key := kube.KeyOf(object)
	before := r.Before[len(r.Before)-1].Objects()[key]
	if before == nil {
		return run.Failf(&key, "%v did not exist before the last acting step", key)
	}
	if before.GetResourceVersion() == object.GetResourceVersion() {
		return nil
	}
	differences, restored := diff.Objects(before, object), lastActRestored(r)
	switch {
	case !restored && before.GetUID() != object.GetUID():
		return run.Failf(&key, "%v was deleted and made again", key)
	case restored || r.Faults.AnyFired():
		var guessed []verdict.Difference
		r.Recorder.With(func(h *history.History) { differences, guessed = equiv.Changes(h, before, object, restored) })
		if len(differences) == 0 && len(guessed) > 0 {
			r.Warn(&run.Failure{Object: &key, Message: fmt.Sprintf("%v has changed, though perhaps only in times or counters", key), Diff: guessed})
		}
	case len(differences) == 0:
		return run.Failf(&key, "%v was written to, though its fields are as they were", key)
	}
	if len(differences) == 0 {
		return nil
	}
	return &run.Failure{Object: &key, Message: fmt.Sprintf("%v has changed", key), Diff: differences}
}

func lastActRestored(r *run.Run) bool {
	for _, step := range slices.Backward(r.Scenario.Steps[:r.Step]) {
		if step.Acts() {
			return step.Verb.Traits().Restores
		}
	}
	return false
}
