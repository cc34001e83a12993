package builtin

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func eventRules() strategy.Rules[*corev1.Event] {
	return strategy.Rules[*corev1.Event]{
		ValidName: pathSegmentName, BareFinalizers: true, Validate: judge((*problems).coreEvent), CreateOnUpdate: true, IgnoresPropagation: true,
		Columns: columns("Last Seen", "Type", "Reason", "Object", "Message"),
		Cells: func(event *corev1.Event) []any {
			about := strings.ToLower(event.InvolvedObject.Kind) + "/" + event.InvolvedObject.Name
			return []any{age(event), event.Type, event.Reason, about, strings.TrimSpace(event.Message)}
		},
		Fields: func(event *corev1.Event) fields.Set {
			return withReference("involvedObject", event.InvolvedObject, fields.Set{
				"reason": event.Reason, "type": event.Type, "reportingComponent": event.ReportingController,
				"source": cmp.Or(event.Source.Component, event.ReportingController),
			})
		},
	}
}

func newEventRules() strategy.Rules[*eventsv1.Event] {
	return strategy.Rules[*eventsv1.Event]{
		Validate: judge((*problems).newEvent), CreateOnUpdate: true, IgnoresPropagation: true,
		Fields: func(event *eventsv1.Event) fields.Set {
			return withReference("regarding", event.Regarding, fields.Set{
				"reason": event.Reason, "type": event.Type, "reportingController": event.ReportingController,
			})
		},
	}
}

func withReference(prefix string, to corev1.ObjectReference, set fields.Set) fields.Set {
	set[prefix+".kind"], set[prefix+".apiVersion"] = to.Kind, to.APIVersion
	set[prefix+".namespace"], set[prefix+".name"], set[prefix+".uid"] = to.Namespace, to.Name, string(to.UID)
	set[prefix+".resourceVersion"], set[prefix+".fieldPath"] = to.ResourceVersion, to.FieldPath
	return set
}

func convertEvent(object strategy.Object, _ *strategy.Kind) strategy.Object {
	if in, isCore := object.(*corev1.Event); isCore {
		in = in.DeepCopy()
		out := &eventsv1.Event{
			ObjectMeta: in.ObjectMeta, EventTime: in.EventTime, Action: in.Action, Reason: in.Reason, Type: in.Type,
			ReportingController: in.ReportingController, ReportingInstance: in.ReportingInstance,
			Regarding: in.InvolvedObject, Related: in.Related, Note: in.Message,
			DeprecatedSource: in.Source, DeprecatedCount: in.Count,
			DeprecatedFirstTimestamp: in.FirstTimestamp, DeprecatedLastTimestamp: in.LastTimestamp,
		}
		out.Series = (*eventsv1.EventSeries)(in.Series)
		return out
	}
	in := object.(*eventsv1.Event).DeepCopy()
	return &corev1.Event{
		ObjectMeta: in.ObjectMeta, EventTime: in.EventTime, Action: in.Action, Reason: in.Reason, Type: in.Type,
		ReportingController: in.ReportingController, ReportingInstance: in.ReportingInstance,
		InvolvedObject: in.Regarding, Related: in.Related, Message: in.Note,
		Source: in.DeprecatedSource, Count: in.DeprecatedCount,
		FirstTimestamp: in.DeprecatedFirstTimestamp, LastTimestamp: in.DeprecatedLastTimestamp,
		Series: (*corev1.EventSeries)(in.Series),
	}
}
