package step

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/nearmiss"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// ExpectEvent counts Events, repeats included. With no Count, one or more will do.
type ExpectEvent struct {
	Object                *scenario.Ref
	Type, Reason, Message string
	Count                 *int
}

type expectEventFile struct {
	Object string `yaml:"object" doc:"KIND/NAME of the object that the Event is about."`
	namespaced
	Type    string `yaml:"type" enum:"Normal,Warning" doc:"The Event's type."`
	Reason  string `yaml:"reason" doc:"The Event's reason."`
	Message string `yaml:"message" doc:"Text that the Event's message holds."`
	counting
	expecting
}

func (f expectEventFile) read(step *scenario.Step, r *scenario.Reader) ExpectEvent {
	f.fill(step)
	x := ExpectEvent{Object: r.Ref(step.Source.Get("object"), f.Namespace), Type: f.Type, Reason: f.Reason, Message: f.Message, Count: f.count(step, r)}
	refuseEmpty(step, r, "reason", "message")
	if x.Object == nil && f.Namespace != "" {
		r.Add(step.Locate("namespace"), "namespace goes with object")
	}
	if !slices.ContainsFunc(step.Source.Fields, func(field yamlfile.Field) bool {
		return !slices.Contains([]string{"name", "within", "holds"}, field.Key)
	}) {
		r.AddFollowing(step.Source.At, "expectEvent checks nothing: give an object, type, reason, message or count")
	}
	return x
}

func (ExpectEvent) Traits() scenario.Traits { return scenario.Traits{Expects: true} }

func (x ExpectEvent) Subject() string {
	if x.Object == nil {
		return words(x.Type, x.Reason)
	}
	return words(x.Type, x.Reason, "on", x.Object.String())
}

func (x ExpectEvent) Expand(e *scenario.Expander) scenario.Verb {
	x.Object, x.Count = e.OptionalRef(x.Object), e.Count(x.Count)
	x.Reason, x.Message = e.Word("reason", x.Reason), e.Literal(x.Count, "message", x.Message, "a substring")
	return x
}

func (x ExpectEvent) Marshal(step scenario.Step) (any, scenario.Fields) {
	var body scenario.Fields
	if x.Object != nil {
		body = x.Object.Fields()
	}
	return body.Set("type", x.Type).Set("reason", x.Reason).Set("message", x.Message).Count(step, x.Count), nil
}

func (x ExpectEvent) Lint(l *lint.Linter, step scenario.Step) { l.Ref(step, x.Object) }

// events is the core view, in which the server shows the Events of both API groups.
var events = kube.Resource{Version: "v1", Kind: "Event", Plural: "events", Namespaced: true}

func (x ExpectEvent) Play(r *run.Run, step scenario.Step) (err error) {
	about, what := run.Target{Key: kube.Key{Namespace: r.World.Namespace()}}, words(x.Type, x.Reason, "events")
	if x.Object != nil {
		if about, err = r.Objects.Resolve(*x.Object); err != nil {
			return err
		}
		what += " about " + about.Key.String()
	}
	if x.Message != "" {
		what += fmt.Sprintf(" that say %q", x.Message)
	}
	if isZero(x.Count) {
		r.ExpectAbsence(nearmiss.NoEvent(about.Key, x.Type, x.Reason, x.Message))
		r.ExpectAbsence(nearmiss.NoObject(about.Key, nil))
	}
	return r.Expect(step, func() (*run.Failure, error) {
		// Events about an object with no namespace may be put in any.
		objects, err := r.Objects.List(run.Target{Resource: events, Key: about.Key}, nil)
		if err != nil {
			return nil, err
		}
		found := 0
		var others []string
		for _, object := range objects {
			var event corev1.Event
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &event); err != nil {
				return nil, err
			}
			involved := event.InvolvedObject
			// An earlier run may have left Events about a cluster-scoped object of the same name.
			ofThisRun := involved.Namespace != "" || involved.UID == "" || r.Recorder.Knows(involved.UID)
			if x.Object != nil && (involved.Kind != about.Key.Kind || !about.MatchesName(involved.Name) || !ofThisRun) {
				continue
			}
			if cmp.Or(x.Type, event.Type) == event.Type && cmp.Or(x.Reason, event.Reason) == event.Reason && strings.Contains(event.Message, x.Message) {
				found += occurrences(event)
			} else {
				others = append(others, fmt.Sprintf("%s %s %q", event.Type, event.Reason, event.Message))
			}
		}
		wrong := miscount(found, x.Count, what)
		if wrong != nil {
			if wrong.Message += besides(others); x.Object != nil {
				wrong.Object = &about.Key
			}
		}
		return wrong, nil
	})
}

func occurrences(event corev1.Event) int {
	if event.Series != nil {
		return int(event.Series.Count)
	}
	return max(int(event.Count), 1)
}

// besides lists a few of the things that were there instead.
func besides(others []string) string {
	const most = 3
	if len(others) == 0 {
		return ""
	}
	slices.Sort(others)
	others = slices.Compact(others)
	return "; there are also: " + strings.Join(others[:min(len(others), most)], ", ")
}
