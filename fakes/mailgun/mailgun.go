// Package mailgun is a mock of Mailgun's sending and events APIs.
//
// A [Server] is an http.RoundTripper for code in the same process, and an http.Handler for
// everything else. It opens no socket and touches no global client, so it also works on a virtual
// clock. Like Mailgun, it never removes duplicates: a mail offered twice is in its ledger twice.
//
// The types are aliases. Their links lead to their fields and methods, as does
//
//	go doc -all github.com/rehearse/rehearse/internal/format/mock/mailgun
package mailgun

import (
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/mock/mailgun"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// The routes, as scenarios and a Server's Script name them.
const (
	// RouteSend is POST /v3/{domain}/messages.
	RouteSend = mailgun.RouteSend
	// RouteEvents is GET /v3/{domain}/events, and the paging links below it.
	RouteEvents = mailgun.RouteEvents
)

// The values of a Reply's Break.
const (
	// Drop closes the connection with no reply.
	Drop = scenario.BreakDrop
	// Hang never replies, until the caller gives up.
	Hang = scenario.BreakHang
	// Cut ends the connection in the middle of the body.
	Cut = scenario.BreakCut
)

// Server is one Mailgun account, with the methods Client, Messages, Requests and Script. It is safe
// for concurrent use. See [mailgun.Server].
type Server = mailgun.Server

// Options can limit the account to one Domain and one APIKey. See [mailgun.Options].
type Options = mailgun.Options

// Message is a mail that the mock accepted. See [mailgun.Message].
type Message = mailgun.Message

// Request is an entry in the log of all calls, whether or not they sent anything. See [mailgun.Request].
type Request = mailgun.Request

// Reply is one scripted answer, with the fields of a scenario's mock step. The zero Reply is the
// route's ordinary success. Lag and Retention, on either route, hold from the first call that gets
// the reply until another reply changes them.
type Reply = scenario.Reply

// New returns an account with an empty ledger.
func New(options Options) *Server { return mailgun.New(options) }

// Mock describes the mock for a controller's Mocks. Each run gets an account of its own, which
// takes any domain and key. It answers at the mock's URL and for Mailgun's US and EU hosts.
func Mock() mock.Definition { return Options{}.Mock() }
