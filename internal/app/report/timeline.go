package report

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Lane says who acted.
type Lane string

// The lanes.
const (
	LaneScenario   Lane = "scenario"
	LaneController Lane = "controller"
	LaneCluster    Lane = "cluster"
	LaneMocks      Lane = "mocks"
)

// EventKind says what an Event is.
type EventKind string

// The kinds of event.
const (
	EventStep  EventKind = "step"
	EventWrite EventKind = "write"
	EventRead  EventKind = "read"
	EventWatch EventKind = "watch"
	EventCall  EventKind = "call"
	EventLog   EventKind = "log"
	EventFault EventKind = "fault"
	EventMark  EventKind = "mark"
)

// Event is one line of a timeline.
type Event struct {
	// At is in seconds since the run began, on the controller's clock.
	At         float64              `json:"at"`
	Lane       Lane                 `json:"lane"`
	Kind       EventKind            `json:"kind"`
	Controller string               `json:"controller,omitempty"`
	Text       string               `json:"text"`
	Failed     bool                 `json:"failed,omitempty"`
	Fault      scenario.Action      `json:"fault,omitempty"`
	Detail     string               `json:"detail,omitempty"`
	Diff       []verdict.Difference `json:"diff,omitempty"`
	// Owners is, for a step, the ownership tree as the step left it.
	Owners []Node `json:"owners,omitempty"`
}

type timeline struct {
	events []Event
	// ofEntry maps the indexes of a history to those of events.
	ofEntry map[int]int
}

func newTimeline(past *history.History, mask *masker) timeline {
	if past == nil {
		return timeline{}
	}
	t := timeline{ofEntry: map[int]int{}, events: []Event{{Lane: LaneScenario, Kind: EventStep, Text: "start"}}}
	requested := requestedWrites(past)
	objects := map[types.UID]*kube.Object{}
	step := 0
	for i, entry := range past.Entries {
		event := eventOf(entry, mask)
		if change := entry.Change; change != nil {
			before := objects[change.Object.GetUID()]
			objects[change.Object.GetUID()] = change.Object
			if change.Type == watch.Deleted {
				delete(objects, change.Object.GetUID())
			}
			if request, found := requested[versionOf(change.Object, change.Type == watch.Deleted)]; found {
				t.ofEntry[i] = -request - 1
				continue
			}
			event = changeEvent(change, before, mask)
		}
		if event.Kind == "" {
			continue
		}
		if event.Kind == EventStep {
			t.events[step].Owners, step = ownershipTree(objects), len(t.events)
		}
		event.At, event.Controller = entry.At.Seconds(), entry.Controller
		if entry.Replica > 0 {
			event.Text = fmt.Sprintf("replica %d: %s", entry.Replica, event.Text)
		}
		t.ofEntry[i] = len(t.events)
		t.events = append(t.events, event)
	}
	t.events[step].Owners = ownershipTree(objects)
	// A change that a request made is shown as that request, which may come later.
	for entry, event := range t.ofEntry {
		if event < 0 {
			t.ofEntry[entry] = t.ofEntry[-event-1]
		}
	}
	return t
}

// version names one state of an object. A removed object has no resourceVersion.
type version struct {
	uid             types.UID
	resourceVersion string
}

func versionOf(object *kube.Object, removed bool) version {
	if removed {
		return version{uid: object.GetUID()}
	}
	return version{object.GetUID(), object.GetResourceVersion()}
}

// requestedWrites maps the states that controllers and the scenario wrote to the entries that did.
func requestedWrites(past *history.History) map[version]int {
	requested := map[version]int{}
	for i, entry := range past.Entries {
		for _, request := range [...]*history.Request{entry.Request, entry.Input} {
			if request == nil {
				continue
			}
			for _, write := range request.Writes {
				if write.Object() != nil && write.Changed() {
					requested[versionOf(write.Object(), write.After == nil)] = i
				}
			}
		}
	}
	return requested
}

// eventOf returns the zero Event for a change, and for an entry that readers do not need.
func eventOf(entry history.Entry, mask *masker) Event {
	switch {
	case entry.Request != nil:
		return requestEvent(LaneController, entry.Request, mask)
	case entry.Input != nil:
		return requestEvent(LaneScenario, entry.Input, mask)
	case entry.Read != nil && entry.Read.Verb != "watch":
		event := requestEvent(LaneScenario, entry.Read, mask)
		event.Kind = EventRead
		return event
	case entry.Call != nil:
		return callEvent(entry.Call, mask)
	case entry.Delivery != nil:
		text := fmt.Sprintf("sees %s %s", entry.Delivery.Key, strings.ToLower(string(entry.Delivery.Type)))
		if entry.Delivery.Resent {
			text = fmt.Sprintf("sees %s again", entry.Delivery.Key)
		}
		return Event{Lane: LaneController, Kind: EventWatch, Text: text}
	case entry.Log != nil:
		return Event{Lane: LaneController, Kind: EventLog, Text: clip(mask.text(entry.Log.Text), maxValue), Failed: entry.Log.Error}
	case entry.Mark != nil:
		return markEvent(entry.Mark, mask)
	}
	return Event{}
}

func requestEvent(lane Lane, request *history.Request, mask *masker) Event {
	event := Event{Lane: lane, Kind: EventRead, Text: describeRequest(request, mask), Failed: failed(request.Code), Fault: request.Fault}
	if request.IsWrite() {
		event.Kind = EventWrite
	}
	for _, write := range request.Writes {
		if write.After != nil && (write.Changed() || removesLastFinalizer(write)) {
			event.Diff = append(event.Diff, writeDiff(write.Before, write.After, mask)...)
		}
	}
	return event
}

func changeEvent(change *history.Change, before *kube.Object, mask *masker) Event {
	key := kube.KeyOf(change.Object)
	event := Event{Lane: LaneCluster, Kind: EventWrite, Text: fmt.Sprintf("%s %s", key, strings.ToLower(string(change.Type)))}
	if change.Type != watch.Deleted {
		event.Diff = writeDiff(before, change.Object, mask)
	}
	return event
}

// writeDiff lists every field of an object that is new, but for those that name it.
func writeDiff(before, after *kube.Object, mask *masker) []verdict.Difference {
	if before == nil {
		before = &kube.Object{}
		before.SetKind(after.GetKind())
		before.SetNamespace(after.GetNamespace())
		before.SetName(after.GetName())
		before.SetCreationTimestamp(after.GetCreationTimestamp())
	}
	return mask.differences(diff.Objects(before, after), isSecret(kube.KeyOf(after)))
}

func callEvent(call *history.Call, mask *masker) Event {
	event := Event{Lane: LaneMocks, Kind: EventCall, Text: describeCall(call, mask), Failed: failed(call.Code) || call.ExitCode != 0, Fault: call.Fault}
	var detail strings.Builder
	fmt.Fprintf(&detail, "%s %s\n", call.Method, call.URL)
	if receipt := call.Receipt; receipt != nil && receipt.Mail != nil {
		mail := receipt.Mail
		fmt.Fprintf(&detail, "\nFrom: %s\nTo: %s\nSubject: %s\n\n%s", mail.From, strings.Join(mail.To, ", "), mail.Subject, mail.Text)
	} else if receipt != nil && receipt.Body != nil {
		encoder := json.NewEncoder(&detail)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(receipt.Body) // It was decoded from JSON or a form.
	}
	event.Detail = clip(mask.text(strings.TrimSpace(detail.String())), maxValue)
	return event
}

func markEvent(mark *history.Mark, mask *masker) Event {
	text := mask.text(mark.Text)
	switch mark.Kind {
	case history.StepBegan:
		return Event{Lane: LaneScenario, Kind: EventStep, Text: text}
	case history.CleanupBegan:
		return Event{Lane: LaneScenario, Kind: EventStep, Text: "clean up"}
	case history.FaultFired:
		return Event{Lane: LaneScenario, Kind: EventFault, Text: text}
	case history.ProbeBegan:
		return Event{Lane: LaneScenario, Kind: EventMark, Text: "probe with " + text}
	case history.Rest:
		return Event{Lane: LaneScenario, Kind: EventMark, Text: "at rest"}
	case history.Restored:
		return Event{Lane: LaneScenario, Kind: EventMark, Text: "restored from copies"}
	case history.Restless:
		return Event{Lane: LaneScenario, Kind: EventMark, Text: "never came to rest", Detail: text, Failed: true}
	case history.Started, history.Stopped:
		return Event{Lane: LaneController, Kind: EventMark, Text: string(mark.Kind)}
	case history.Upgraded, history.Resumed:
		return Event{Lane: LaneController, Kind: EventMark, Text: string(mark.Kind)}
	case history.StandbyStarted:
		return Event{Lane: LaneController, Kind: EventMark, Text: "started as a standby"}
	case history.TookOver:
		return Event{Lane: LaneController, Kind: EventMark, Text: "took over the Lease"}
	case history.NoTakeover:
		return Event{Lane: LaneController, Kind: EventMark, Text: "did not take over the Lease", Failed: true}
	case history.LeaderEnded:
		return Event{Lane: LaneController, Kind: EventMark, Text: "ended"}
	case history.Crashed:
		return Event{Lane: LaneController, Kind: EventFault, Text: "crashed"}
	case history.Panicked, history.Exited, history.Leaked:
		return Event{Lane: LaneController, Kind: EventMark, Text: string(mark.Kind), Detail: text, Failed: true}
	case history.CacheMutated:
		return Event{Lane: LaneController, Kind: EventMark, Text: fmt.Sprintf("changed %v in its cache", mark.Key), Detail: strings.Join(mark.Paths, "\n"), Failed: true}
	}
	return Event{}
}

func failed(code int) bool { return code == 0 || code >= 400 }

func status(code int) string {
	if code == 0 {
		return "no reply"
	}
	return fmt.Sprint(code)
}

func describeRequest(request *history.Request, mask *masker) string {
	text := request.Verb + " " + request.Key.String()
	if request.Key.Name == "" && request.Resource != "" {
		text = request.Verb + " " + request.Resource
	}
	// A name that the server refused is no object's, and may be a secret in the wrong place.
	if failed(request.Code) {
		text = mask.known.Hide(text)
	}
	if request.Subresource != "" {
		text += "/" + request.Subresource
	}
	text += " -> " + status(request.Code)
	switch {
	case request.Error != "":
		text += " " + clip(mask.text(request.Error), maxLine)
	case request.DryRun:
		text += " (dry run)"
	case len(request.Writes) == 1 && removesLastFinalizer(request.Writes[0]):
		text += " (removed the last finalizer)"
	case len(request.Writes) == 1 && !request.Writes[0].Changed():
		text += " (no change)"
	}
	return text
}

// removesLastFinalizer is true of a write that the server answers with the old resourceVersion, because
// it deletes the object in place of storing it.
func removesLastFinalizer(write history.Write) bool {
	return write.Before != nil && write.After != nil && write.Before.GetDeletionTimestamp() != nil &&
		len(write.Before.GetFinalizers()) > 0 && len(write.After.GetFinalizers()) == 0
}

func describeCall(call *history.Call, mask *masker) string {
	text := fmt.Sprintf("call %s.%s -> %s", call.Mock, call.Route, status(call.Code))
	if call.ExitCode != 0 {
		text = fmt.Sprintf("call %s.%s -> exit code %d", call.Mock, call.Route, call.ExitCode)
	}
	if call.Route == "" {
		text = fmt.Sprintf("%s %s -> no route", call.Method, clip(mask.text(call.URL), maxLine))
	}
	switch {
	case call.IsEffect():
		text += " (took effect)"
	case call.Receipt != nil && call.Receipt.Replay:
		text += " (replayed)"
	}
	return text
}
