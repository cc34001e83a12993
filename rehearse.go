package rehearse

import (
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/inprocess"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/scenario"
)

type (
	// Controller describes a controller written in Go.
	Controller = inprocess.Controller
	// Env is what a Controller's Start function is given.
	Env = inprocess.Env
	// Waiver silences a check, as `allow` does in a scenario.
	Waiver = scenario.Waiver
	// Mock describes an external HTTP service.
	Mock = mock.Definition
	// Backend is a kind of API server that scenarios run on.
	Backend = backend.Backend
)
