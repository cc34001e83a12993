package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

// events is the core view, in which the server shows the Events of both API groups.
var events = kube.Resource{Version: "v1", Kind: "Event", Plural: "events", Namespaced: true}

func (r *run) expectEvents(wanted *scenario.ExpectEvent) (expectation, error) {
	namespace, what := r.world.Namespace(), strings.TrimSpace(wanted.Type+" "+wanted.Reason)+" events"
	var about *kube.Key
	if wanted.Object != nil {
		t, err := r.resolve(*wanted.Object)
		if err != nil {
			return nil, err
		}
		// Events about an object with no namespace may be put in any.
		about, namespace, what = &t.key, t.key.Namespace, what+" about "+t.key.String()
	}
	if wanted.Message != "" {
		what += fmt.Sprintf(" that say %q", wanted.Message)
	}
	if isZero(wanted.Count) {
		r.expectAbsence(check.NoEvent(*cmp.Or(about, &kube.Key{Namespace: namespace}), wanted))
	}
	return func() (*mismatch, error) {
		objects, err := r.client.List(r.ctx, events, namespace, "")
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
			if about != nil && (involved.Kind != about.Kind || !nameMatches(about.Name, involved.Name) || !r.ofThisRun(involved)) {
				continue
			}
			if cmp.Or(wanted.Type, event.Type) == event.Type && cmp.Or(wanted.Reason, event.Reason) == event.Reason && strings.Contains(event.Message, wanted.Message) {
				found += occurrences(event)
			} else {
				others = append(others, fmt.Sprintf("%s %s %q", event.Type, event.Reason, event.Message))
			}
		}
		wrong := miscount(found, wanted.Count, strings.TrimSpace(what))
		if wrong != nil {
			wrong.object, wrong.message = about, wrong.message+besides(others)
		}
		return wrong, nil
	}, nil
}

// ofThisRun keeps out an earlier run's Events about a cluster-scoped object of the same name.
func (r *run) ofThisRun(involved corev1.ObjectReference) bool {
	return involved.Namespace != "" || involved.UID == "" || r.recorder.Knows(involved.UID)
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
