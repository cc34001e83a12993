package inprocess

import (
	"context"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/rehearse/rehearse/internal/format/mock"
)

// Env is the world of one instance of a controller.
type Env struct {
	// Config reaches the API server.
	Config *rest.Config
	// HTTPClient reaches the mocks, by MockURL or by the hosts that they answer for. A call to any
	// other host fails the scenario and goes nowhere.
	HTTPClient *http.Client
	// Logger writes to the run's history. The context given to Start carries it too.
	Logger logr.Logger
	// Namespace is the controller's own namespace if it has one, and otherwise the scenario's.
	Namespace string
	// Args are the controller's arguments followed by the scenario's.
	Args []string

	variables map[string]string
	instance  *instance
}

// Getenv returns a variable from the scenario's env or the controller's, or "". The process's own
// environment is not consulted.
func (e Env) Getenv(name string) string { return e.variables[name] }

// MockURL returns the base URL at which HTTPClient reaches the named mock.
func (e Env) MockURL(name string) string { return mock.URL(name) }

// GuardCache is a transform for client-go informers, as in informers.WithTransform(env.GuardCache).
// It lets the check `cache` notice an object that was changed in place. ManagerOptions guards a
// manager's cache by itself.
func (e Env) GuardCache(object any) (any, error) {
	e.instance.guard.remember(object)
	return object, nil
}

// ManagerOptions returns options with only what a test cannot have turned off: listeners for
// metrics, probes and profiles, leader election, and the rule that a controller's name is used once
// in a process. Webhooks are served from memory, and logs go to the run's history. With two
// Replicas, leader election stays as it is, by default in Namespace.
func (e Env) ManagerOptions(options manager.Options) manager.Options {
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	options.HealthProbeBindAddress, options.PprofBindAddress = "", ""
	options.LeaderElection = options.LeaderElection && e.instance.wiring.Replica > 0
	if options.LeaderElection && options.LeaderElectionNamespace == "" {
		options.LeaderElectionNamespace = e.Namespace
	}
	options.Controller.SkipNameValidation = new(true)
	options.Logger, options.Controller.Logger = e.Logger, e.Logger
	options.WebhookServer = e.instance.webhooks

	baseContext := options.BaseContext
	if baseContext == nil {
		baseContext = context.Background
	}
	options.BaseContext = func() context.Context { return logr.NewContext(baseContext(), e.Logger) }

	newInformer := options.Cache.NewInformer
	if newInformer == nil {
		newInformer = toolscache.NewSharedIndexInformer
	}
	options.Cache.NewInformer = func(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		return guardedInformer{SharedIndexInformer: newInformer(source, example, resync, indexers), guard: e.instance.guard}
	}
	return options
}
