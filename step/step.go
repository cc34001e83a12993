// Package step holds the fields of a scenario's steps, for the methods of rehearse.Session. Each is
// named after the YAML field that it sets, and is refused by a step that has no such field.
package step

import (
	"time"

	"github.com/rehearse/rehearse/internal/app/gostep"
)

// Field is one field of a step.
type Field = gostep.Field

// Name is what reports call the step.
func Name(name string) Field { return gostep.Set("name", name) }

// Namespace looks for the object in another namespace than the scenario's own.
func Namespace(namespace string) Field { return gostep.Set("namespace", namespace) }

// NoSettle lets the next step race with this one, as `settle: false` does.
func NoSettle() Field { return gostep.Set("settle", false) }

// Rejected says that the server must refuse the write. Either argument may be empty.
func Rejected(reason, message string) Field {
	return gostep.Set("rejected", map[string]string{"reason": reason, "message": message})
}

// Warns says that the server or a webhook must answer the write with a warning that holds the text.
func Warns(text string) Field { return gostep.Set("warns", text) }

// OwnedBy is the controlling owner, as KIND/NAME, to set or to expect. "none" expects no owner.
func OwnedBy(owner string) Field { return gostep.Set("ownedBy", owner) }

// Subresource is the subresource to patch, such as status.
func Subresource(name string) Field { return gostep.Set("subresource", name) }

// Cascade is what a delete does to dependents: background, foreground or orphan.
func Cascade(policy string) Field { return gostep.Set("cascade", policy) }

// Controller picks one of several controllers to stop, start or upgrade.
func Controller(name string) Field { return gostep.Set("controller", name) }

// Within is how long an expectation may take to come true.
func Within(limit time.Duration) Field { return gostep.Set("within", limit.String()) }

// Holds is how long an expectation must then stay true.
func Holds(length time.Duration) Field { return gostep.Set("holds", length.String()) }

// Match is a subset, in YAML or JSON, of an object or of a call's body.
func Match(subset string) Field { return gostep.SetYAML("match", subset) }

// CEL gives expressions over self that must be true.
func CEL(expressions ...string) Field { return gostep.Set("cel", expressions) }

// Unchanged expects that the object has not changed since before the last acting step.
func Unchanged() Field { return gostep.Set("unchanged", true) }

// Labels selects among the objects of a kind.
func Labels(labels map[string]string) Field { return gostep.Set("labels", labels) }

// Count is exactly how many objects, events, calls or mails there are.
func Count(count int) Field { return gostep.Set("count", count) }

// Type is an Event's type: Normal or Warning.
func Type(eventType string) Field { return gostep.Set("type", eventType) }

// Reason is an Event's reason.
func Reason(reason string) Field { return gostep.Set("reason", reason) }

// Message is text that an Event's message holds.
func Message(text string) Field { return gostep.Set("message", text) }

// Route counts only the calls to one route of a mock.
func Route(name string) Field { return gostep.Set("route", name) }

// From is a mail's sender.
func From(address string) Field { return gostep.Set("from", address) }

// To gives a mail's recipients.
func To(addresses ...string) Field { return gostep.Set("to", addresses) }

// Subject is a mail's subject.
func Subject(subject string) Field { return gostep.Set("subject", subject) }

// Text is text that a mail's body holds.
func Text(text string) Field { return gostep.Set("text", text) }
