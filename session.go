package rehearse

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/app/gostep"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/engine"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/step"
)

// Session takes the steps of a story told in Go. Each method is the YAML step of the same name, and
// names objects as kubectl does. It is valid only inside the story, on the story's goroutine.
type Session struct {
	live *engine.Live
}

// Namespace returns the run's own namespace, which objects are put in by default.
func (s *Session) Namespace() string { return s.live.Namespace() }

// Given creates objects, written in YAML, before the controller starts. It precedes the first step.
func (s *Session) Given(manifests string, fields ...step.Field) {
	applied := s.parse("apply", fields, gostep.SetManifests("objects", manifests))
	s.endOn(s.live.Given(applied.At, applied.Verb.(verbs.Apply).Manifests))
}

// Apply creates or updates objects written in YAML.
func (s *Session) Apply(manifests string, fields ...step.Field) {
	s.do("apply", fields, gostep.SetManifests("objects", manifests))
}

// ApplyObject creates or updates a typed or unstructured object.
func (s *Session) ApplyObject(object runtime.Object, fields ...step.Field) {
	s.do("apply", fields, gostep.SetObject("objects", object, s.live.Catalog()))
}

// Patch changes an object by a merge, JSON or strategic merge patch, written in YAML or JSON. Given a
// kind and step.Labels, it changes every object selected.
func (s *Session) Patch(object string, patchType types.PatchType, patch string, fields ...step.Field) {
	name, known := map[types.PatchType]string{types.MergePatchType: "merge", types.JSONPatchType: "json", types.StrategicMergePatchType: "strategic"}[patchType]
	if !known {
		s.refuse(fmt.Errorf("a patch step does not take the type %q", patchType))
	}
	s.do("patch", fields, selecting(object), gostep.SetYAML(name, patch))
}

// Delete deletes an object, or given a kind and step.Labels every object selected.
func (s *Session) Delete(object string, fields ...step.Field) {
	s.do("delete", fields, selecting(object))
}

// Expect waits until an object is as the fields say. Given just a kind, it judges all its objects.
func (s *Session) Expect(object string, fields ...step.Field) {
	s.do("expect", fields, selecting(object))
}

func selecting(objectOrKind string) step.Field {
	if strings.Contains(objectOrKind, "/") {
		return gostep.Set("object", objectOrKind)
	}
	return gostep.Set("kind", objectOrKind)
}

// ExpectGone waits until an object does not exist.
func (s *Session) ExpectGone(object string, fields ...step.Field) {
	s.do("expectGone", fields, gostep.Set("object", object))
}

// ExpectEvent waits for an Event about an object.
func (s *Session) ExpectEvent(object string, fields ...step.Field) {
	s.do("expectEvent", fields, gostep.Set("object", object))
}

// ExpectCalls counts the calls that a mock has accepted.
func (s *Session) ExpectCalls(mock string, fields ...step.Field) {
	s.do("expectCalls", fields, gostep.Set("mock", mock))
}

// ExpectMail counts the mail that the Mailgun mock has accepted.
func (s *Session) ExpectMail(fields ...step.Field) { s.do("expectMail", fields) }

// ExpectLog counts the lines that hold a message, among those that the controllers have logged.
func (s *Session) ExpectLog(message string, fields ...step.Field) {
	s.do("expectLog", fields, gostep.Set("message", message))
}

// Capture waits for the field at a path, and returns its value as text.
func (s *Session) Capture(object, path string, fields ...step.Field) string {
	const name = "captured"
	s.do("capture", fields, gostep.Set("as", name), gostep.Set("object", object), gostep.Set("path", path))
	return vars.Format(s.live.Captured(name))
}

// Mock changes what a route answers from here on: the replies in turn, and the last one repeats.
func (s *Session) Mock(name, route string, replies ...Reply) {
	s.endOn(s.live.Do(scenario.Step{At: callerPosition(), Verb: verbs.Mock{Name: name, Route: route, Replies: replies}}))
}

// Wait lets time pass.
func (s *Session) Wait(length time.Duration, fields ...step.Field) {
	s.do("wait", fields, gostep.Set("for", length.String()))
}

// Restart stops the controller and starts it again.
func (s *Session) Restart(fields ...step.Field) { s.do("restart", fields) }

// Stop stops the controller.
func (s *Session) Stop(fields ...step.Field) { s.do("stop", fields) }

// Start starts a stopped controller.
func (s *Session) Start(fields ...step.Field) { s.do("start", fields) }

// Upgrade replaces the controller's Previous release by its own. A story that calls it is called again, to start
// on that release.
func (s *Session) Upgrade(fields ...step.Field) { s.do("upgrade", fields) }

// StartOnPrevious comes first in a story that calls Upgrade, if its earlier steps hold only for the previous release.
func (s *Session) StartOnPrevious() { s.endOn(s.live.StartOnPrevious()) }

// Restore replaces every object as a restore from backup does.
func (s *Session) Restore(fields ...step.Field) { s.do("restore", fields) }

// Fault arms a fault for the steps that follow.
func (s *Session) Fault(fault Fault) {
	fields := []step.Field{gostep.Set("do", fault.Do), gostep.SetNonZero("when", fault.When)}
	if fault.Code != 0 {
		fields = append(fields, gostep.Set("code", fault.Code))
	}
	if fault.Times != 0 {
		fields = append(fields, gostep.Set("times", fault.Times))
	}
	if fault.For != 0 {
		fields = append(fields, gostep.Set("for", fault.For.String()))
	}
	s.do("fault", fields)
}

// Get returns an object as it is now, or nil. It takes step.Namespace.
func (s *Session) Get(object string, fields ...step.Field) *unstructured.Unstructured {
	found, err := s.live.Get(s.parse("expectGone", fields, gostep.Set("object", object)).Verb.(verbs.ExpectGone).Object)
	s.endOn(err)
	return found
}

// Mail returns the mail that has been accepted so far.
func (s *Session) Mail() []Mail { return s.live.Mail() }

func (s *Session) do(verb string, fields []step.Field, own ...step.Field) {
	s.endOn(s.live.Do(s.parse(verb, fields, own...)))
}

func (s *Session) parse(verb string, fields []step.Field, own ...step.Field) scenario.Step {
	parsed, err := gostep.Parse(callerPosition(), verb, slices.Concat(own, fields)...)
	if err != nil {
		s.refuse(err)
	}
	return parsed
}

func (s *Session) refuse(mistake error) {
	s.live.Abort(callerPosition(), mistake)
	s.endOn(mistake)
}

// endOn leaves the story after an error, which the run has already recorded.
func (s *Session) endOn(err error) {
	if err != nil {
		panic(storyOver{})
	}
}
