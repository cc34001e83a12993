package rehearse

import (
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/inprocess"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/scenario"
)

type (
	// Controller describes a controller written in Go: its Name, its Start function, and the files
	// that hold its CRDs, roles and webhooks.
	Controller = inprocess.Controller
	// Env is what a Controller's Start function is given: a rest.Config, an HTTP client for the mocks,
	// a logger, and ManagerOptions for controller-runtime.
	Env = inprocess.Env
	// Waiver silences a check, as allow does in a scenario.
	Waiver = scenario.Waiver
	// Backend is a kind of API server that scenarios run on. The packages fakes, envtest and kind
	// each make one. Its methods are not for callers.
	Backend = backend.Backend

	// Mock is an external HTTP service, for Controller.Mocks. Service.Define makes one, and so does
	// Mock in the package fakes/mailgun.
	Mock = mock.Definition
	// Service declares a mock by its routes, by a Go handler, or by both.
	Service = mock.Service
	// Route is one kind of call to a Service.
	Route = mock.Route
	// Reply is one answer of a mock.
	Reply = scenario.Reply
	// Mail is a message that the Mailgun mock accepted.
	Mail = mock.Mail

	// Fault is trouble for Session.Fault to arm, with the fields of a scenario's fault step.
	Fault = scenario.Fault
	// Trigger picks the call that a Fault hits.
	Trigger = scenario.Trigger
)
