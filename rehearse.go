package rehearse

import (
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

type (
	// Controller describes a controller written in Go. Name and Start are required.
	//
	//	Name         string                           what scenarios call it
	//	Start        func(context.Context, Env) error runs it until the context ends; called for every run and restart
	//	FS           fs.FS                            holds the files below; the default is the working directory
	//	CRDs         []string                         files or folders with its own CRDs
	//	ExternalCRDs []string                         those of kinds that it only uses
	//	RBAC         []string                         its roles, which are then enforced
	//	Webhooks     []string                         its webhook configurations
	//	Manifests    []string                         any mix of those
	//	Setup        []string                         objects that are present in every scenario
	//	Reconciles   []string                         its kinds; the default is those of its CRDs
	//	Namespace    string                           its own namespace, which is created for it
	//	Env          map[string]string                variables, which a scenario's env overrides
	//	Args         []string                         arguments, which a scenario's args follow
	//	Allow        []Waiver                         waivers for every scenario
	//	ReadyConditions []string                      the conditions that say ready, if not Ready and Available
	//	Mocks        map[string]Mock                  the external services that it calls, by name
	//	Previous     *Controller                      the release before it, for upgrades
	//	Replicas     int                              2 for a leader and a standby, with leader election
	Controller = inprocess.Controller

	// Env is given to a Controller's Start function, which must use no other way out of the process.
	//
	//	Config     *rest.Config  reaches the API server
	//	HTTPClient *http.Client  reaches the mocks; a call to any other host fails the scenario
	//	Logger     logr.Logger   writes to the run's history
	//	Namespace  string        the controller's own, or else the scenario's
	//	Args       []string      the controller's arguments, then the scenario's
	//
	//	ManagerOptions(manager.Options) manager.Options  turns off listeners and leader election
	//	Getenv(name string) string                       reads the scenario's or the controller's env
	//	MockURL(name string) string                      is where HTTPClient reaches a mock
	//	GuardCache(object any) (any, error)              is an informer transform for the check cache
	Env = inprocess.Env

	// Waiver silences a check, as allow does in a scenario. Check and Because are required. Kind,
	// Verbs and Path narrow it. At is Rehearse's own.
	Waiver = scenario.Waiver

	// Backend is a kind of API server that scenarios run on. The packages fakes, envtest and kind
	// each make one. Its methods are not for callers.
	Backend = backend.Backend

	// Mock is an external HTTP service, for Controller.Mocks. Service.Define makes one, and so does
	// Mock in the package fakes/mailgun.
	Mock = mock.Definition
	// Service declares a mock by its Routes, by a Go Handler, or by both, and the Hosts that it
	// answers for.
	Service = mock.Service
	// Route is one kind of call to a Service. It has a Name, a Request such as "GET /v1/accounts/{id}",
	// and Replies that are given in turn. Effect marks a call that must not happen twice, and
	// IdempotencyKey names the header that makes a repeat harmless. With Command or Logs in place of
	// Request it answers for pods, which Labels and Container narrow.
	Route = mock.Route
	// Reply is one answer of a mock: Status, Headers, and JSON or Body. Accept says whether the call
	// takes effect, and Break breaks the connection. Lag and Retention time a mail mock's events.
	// A pod's has Stdout, Stderr and ExitCode.
	Reply = scenario.Reply
	// Mail is a message that the Mailgun mock accepted: From, To, Subject and Text.
	Mail = mock.Mail

	// Fault is what Session.Fault injects. When is its Trigger, and Do an action such as "error" or
	// "crash-after". Code is an error's status, For a delay's length, and Times how many calls it hits.
	// RetryAfter gives an error that header.
	Fault = scenario.Fault
	// Trigger picks the call that a Fault hits: a request by Verb, Kind, Name and Subresource, or a
	// call to a Mock by Route. Controller limits it to one caller, and Nth counts matching calls from 1.
	Trigger = scenario.Trigger
)
