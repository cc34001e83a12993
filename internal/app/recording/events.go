package recording

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

func asEvent(object *kube.Object) (event corev1.Event) {
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &event) // The server has stored it as one.
	return event
}

// eventExpectations names the Events of a look that are about the test's own objects, and that the replays had too.
func (d *draft) eventExpectations(l look, replays []snapshot) (verbs []scenario.Verb) {
	var all []step.ExpectEvent
	for _, object := range l.objects {
		event := asEvent(object)
		about := d.cluster.ByUID[event.InvolvedObject.UID]
		if about == nil || !about.Given || event.Reason == "" {
			continue
		}
		ref := d.ref(about.Object)
		if !slices.ContainsFunc(replays, func(replay snapshot) bool {
			return !slices.ContainsFunc(replay.events, func(object *kube.Object) bool {
				other := asEvent(object)
				return other.Type == event.Type && other.Reason == event.Reason &&
					other.InvolvedObject.Kind == about.Key.Kind && other.InvolvedObject.Name == replay.expand(ref.Name)
			})
		}) {
			all = append(all, step.ExpectEvent{Object: &ref, Type: event.Type, Reason: event.Reason})
		}
	}
	slices.SortFunc(all, func(a, b step.ExpectEvent) int { return strings.Compare(a.Subject(), b.Subject()) })
	for _, expectation := range all {
		verbs = append(verbs, expectation)
	}
	return verbs
}
