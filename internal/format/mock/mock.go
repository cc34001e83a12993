// Package mock holds the external HTTP services that a controller calls during a run.
package mock

import (
	"net/http"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Definition describes a mock. Every run makes its own Mock from it.
type Definition struct {
	// Hosts are the real host names that it answers for. They may hold * and ${NAMESPACE}, or be address ranges.
	Hosts []string
	// Routes are the names that steps may use.
	Routes []string
	// Mail says that its receipts carry mail, for expectMail.
	Mail bool
	New  func() Mock
}

// Mock is one run's copy of an external service. It is safe for concurrent use, opens no socket
// and holds no lock while it waits, so it works on the virtual clock.
type Mock interface {
	// Route names the route that a request belongs to, without reading its body.
	Route(request *http.Request) (name string, found bool)
	// Call answers a request. It calls accept at the moment it takes the request for good, which
	// may be before it hangs or breaks the connection.
	Call(request *http.Request, accept func(Receipt)) (*http.Response, error)
	// Script sets a route's replies from here on: in turn, and the last one repeats.
	Script(route string, replies []scenario.Reply) error
}

// Receipt describes a call that a mock accepted.
type Receipt struct {
	// Effect marks something that must not happen twice.
	Effect bool `json:"effect,omitempty"`
	// Replay marks a repeat under a known idempotency key, which is no new effect or call.
	Replay bool `json:"replay,omitempty"`
	// Body is the request's JSON or form, decoded, or else its text.
	Body any   `json:"body,omitempty"`
	Mail *Mail `json:"mail,omitempty"`
}

// Mail is a message that a mail mock accepted.
type Mail struct {
	From    string   `json:"from"`
	To      []string `json:"to"`
	Subject string   `json:"subject"`
	Text    string   `json:"text"`
}

// Host returns the host name that every mock answers for, besides its own Hosts.
func Host(name string) string { return name + ".mock.rehearse.invalid" }

// URL returns the base URL of the mock at Host.
func URL(name string) string { return "http://" + Host(name) }
