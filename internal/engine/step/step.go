// Package step holds the steps of a scenario. Each has a file, with its format, its lint and its action, and
// a line in the table below. Importing the package teaches package scenario to read them.
package step

import (
	"reflect"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

func init() {
	scenario.Register(
		define[applyFile]("apply", "Create or update objects, as kubectl apply does. A status is written too."),
		define[patchFile]("patch", "Change part of an object."),
		define[deleteFile]("delete", "Delete an object."),
		define[expectFile]("expect", "Wait until an object, or the objects of a kind, are as described."),
		define[expectGoneFile]("expectGone", "Wait until an object does not exist."),
		define[expectEventFile]("expectEvent", "Wait for an Event."),
		define[expectCallsFile]("expectCalls", "Count the calls that a mock has accepted."),
		define[expectMailFile]("expectMail", "Count the mail that the Mailgun mock has accepted."),
		define[expectLogFile]("expectLog", "Count the lines that the controller has logged."),
		define[captureFile]("capture", "Keep a field's value for later steps."),
		define[mockFile]("mock", "Change what a mock's route answers, from here on."),
		define[waitFile]("wait", "Let time pass. It is instant on the virtual clock."),
		define[restartFile]("restart", "Stop the controller and start it again. Its memory is lost."),
		define[stopFile]("stop", "Stop the controller."),
		define[startFile]("start", "Start a stopped controller."),
		define[upgradeFile]("upgrade", "Replace the previous release, which the scenario then starts on, by this one."),
		define[restoreFile]("restore", "Replace all objects as a restore from backup does: new UIDs, no status."),
		define[faultFile]("fault", "Arm a fault for the steps that follow."),
	)
}

// verb is all that a step must supply. One that lacks a part does not compile.
type verb interface {
	scenario.Verb
	lint.Verb
	run.Verb
}

// file is a step's body as a scenario spells it. Its tags drive the decoder and the JSON Schema.
type file[V verb] interface {
	read(step *scenario.Step, r *scenario.Reader) V
}

func define[F file[V], V verb](key, doc string) scenario.Definition {
	return scenario.Definition{
		Key: key, Doc: doc, File: reflect.TypeFor[F](), Verb: reflect.TypeFor[V](),
		Read: func(decoded any, step *scenario.Step, r *scenario.Reader) scenario.Verb {
			return (*decoded.(*F)).read(step, r)
		},
	}
}

// words joins those that are not empty.
func words(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(word string) bool { return word == "" }), " ")
}
