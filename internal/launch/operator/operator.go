// Package operator describes a controller under test, however it is run.
package operator

import (
	"context"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// Operator is a controller with its files read. It is shared by runs and never changed.
type Operator struct {
	Name string
	// CRDs are its own and the external ones.
	CRDs       []*apiextensionsv1.CustomResourceDefinition
	Reconciles []schema.GroupKind
	// Namespace is its own, made for it in every run. It may be empty.
	Namespace string
	// Setup objects are present in every run.
	Setup []*kube.Object
	// RBAC holds the roles and bindings that it ships. With none, nothing is enforced.
	RBAC []*kube.Object
	// ServiceAccounts names the accounts whose bindings count. With none, any account's do.
	ServiceAccounts []string
	// Manifests is everything that it deploys, its own workload included.
	Manifests []*kube.Object
	// Webhooks holds its validating and mutating webhook configurations.
	Webhooks []*kube.Object
	Allow    []scenario.Waiver
	// ReadyConditions are those by which it says that an object is ready, if they are not the conventional ones.
	ReadyConditions []string
	// Env and Args come before the scenario's, and may hold ${...} names for the Launcher.
	Env  map[string]string
	Args []string
	// Mocks are the services that it can call, by name.
	Mocks    map[string]mock.Definition
	Launcher Launcher
	// Previous is the release before it, or nil. It has the same Name.
	Previous *Operator
	// Replicas is 2 for a leader and a standby.
	Replicas int
}

// Launcher starts a controller: a Go function, an executable or a pod.
type Launcher interface {
	// InProcess says that it runs in the caller's goroutines, and so can use the virtual clock.
	InProcess() bool
	// Prepare does slow work, such as a build. It does so once, however often it is called.
	Prepare(ctx context.Context) error
	// Launch starts one instance of the controller, without waiting for it to be ready.
	Launch(ctx context.Context, wiring Wiring) (Instance, error)
}

// SetUpAdvice is the error of an Instance that its set-up ended. It says how to mend that.
type SetUpAdvice string

func (a SetUpAdvice) Error() string { return string(a) }

// Wiring connects one instance of a controller to its run.
type Wiring struct {
	// Run is the same for every instance in one run, and ends with it. Until then a launcher keeps the
	// controller's ports and certificates, which it may have written into objects. It may be nil.
	Run context.Context
	// Replica is 1 or 2 for a controller that has two, and otherwise 0.
	Replica int
	// API is the tap. It takes any scheme and host, and needs no credentials. An error from it
	// stands for a broken connection, as does one from a response's body.
	API http.RoundTripper
	// Mocks reaches each mock, by name, through the tap.
	Mocks map[string]MockEndpoint
	// Stray takes a call to a host that no mock answers for, and fails the scenario.
	Stray http.RoundTripper
	// World is for launchers that run the controller inside the cluster.
	World backend.World
	// Namespace is the controller's own, or else the scenario's.
	Namespace string
	// Env and Args are the operator's and the scenario's together. ${NAMESPACE} is replaced; the
	// launcher replaces ${mocks.NAME.url}, ${PORT.name} and the like.
	Env  map[string]string
	Args []string
	// NoShortcuts is the job's.
	NoShortcuts bool
	// Log takes each line that it logs, and Mark each Panicked or CacheMutated mark.
	Log  func(history.Log)
	Mark func(history.Mark)
}

// MockEndpoint says how to reach one mock.
type MockEndpoint struct {
	Hosts     []string
	Transport http.RoundTripper
}

// Instance is a controller from one start to its end.
type Instance interface {
	// Kill ends it with no chance to clean up, and frees what Launch made. The tap is cut first.
	Kill()
	// Done is closed when it has ended, by itself or not.
	Done() <-chan struct{}
	// Err says, once it is done, how it ended, with its last output.
	Err() error
	// Busy reports whether it has computed, or waited for a processor, since the last call. It
	// keeps a controller on a loaded machine from looking idle.
	Busy() bool
	// Webhooks serves its admission and conversion webhooks, by path, waiting until they are up.
	Webhooks() http.Handler
}

// Pausable is an Instance that can be stopped in its tracks, as a process can.
type Pausable interface {
	// Pause stops it, or lets it go on. Its clock does not stop.
	Pause(paused bool)
}
