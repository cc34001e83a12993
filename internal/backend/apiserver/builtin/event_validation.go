package builtin

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// event checks what both Event APIs ask for. They differ in their name for the reporter.
func (p *problems) event(event *corev1.Event, reporter string) {
	about, timed := event.InvolvedObject.Namespace, !event.EventTime.IsZero()
	// An event about a cluster-scoped object goes in the default namespace.
	homeless := event.Namespace != metav1.NamespaceDefault && (!timed || event.Namespace != metav1.NamespaceSystem)
	if about == "" && homeless || about != "" && about != event.Namespace && !timed {
		p.invalid(field.NewPath("involvedObject", "namespace"), about, "does not match event.namespace")
	}
	if !timed {
		return
	}
	p.present(field.NewPath(reporter), event.ReportingController)
	p.labelName(field.NewPath(reporter), event.ReportingController)
	for _, text := range []struct {
		name, value string
		limit       int
	}{{"reportingInstance", event.ReportingInstance, 128}, {"action", event.Action, 128}, {"reason", event.Reason, 128}, {"message", event.Message, 1024}} {
		if text.name != "message" {
			p.present(field.NewPath(text.name), text.value)
		}
		if len(text.value) > text.limit {
			p.invalid(field.NewPath(text.name), "", fmt.Sprintf("can have at most %d characters", text.limit))
		}
	}
}

func (p *problems) coreEvent(event, _ *corev1.Event) { p.event(event, "reportingComponent") }

func (p *problems) newEvent(given, stored *eventsv1.Event) {
	event := convertEvent(given, nil).(*corev1.Event)
	p.event(event, "reportingController")
	if event.Series != nil && event.Series.Count < 2 {
		p.invalid(field.NewPath("series.count"), "", "should be at least 2")
	}
	if stored != nil {
		old := convertEvent(stored, nil).(*corev1.Event)
		p.immutable(field.NewPath("involvedObject"), event.InvolvedObject, old.InvolvedObject)
		p.immutable(field.NewPath("reason"), event.Reason, old.Reason)
		p.immutable(field.NewPath("message"), event.Message, old.Message)
		p.immutable(field.NewPath("type"), event.Type, old.Type)
		p.immutable(field.NewPath("action"), event.Action, old.Action)
		return
	}
	if event.EventTime.IsZero() {
		p.required(field.NewPath("eventTime"), "")
	}
	if event.Type != corev1.EventTypeNormal && event.Type != corev1.EventTypeWarning {
		p.invalid(field.NewPath("type"), "", "has invalid value: "+event.Type)
	}
	outdated := map[string]bool{
		"firstTimestamp": !event.FirstTimestamp.IsZero(), "lastTimestamp": !event.LastTimestamp.IsZero(),
		"count": event.Count != 0, "source": event.Source != corev1.EventSource{},
	}
	for _, name := range sortedKeys(outdated) {
		if outdated[name] {
			p.invalid(field.NewPath(name), "", "needs to be unset")
		}
	}
}
