package inprocess

import (
	"bytes"
	"context"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/features"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rehearse/rehearse/internal/base/bubble"
)

// adoptGlobals points the process-wide hooks of the Kubernetes libraries at the running controllers.
var adoptGlobals = sync.OnceFunc(func() {
	// The stock handlers end with a back-off that remembers the time of the last error. The virtual
	// clock starts in 2000, so it would put a worker to sleep for decades.
	utilruntime.ErrorHandlers = []utilruntime.ErrorHandler{
		func(ctx context.Context, err error, message string, keysAndValues ...any) {
			klog.FromContext(ctx).Error(err, message, keysAndValues...)
		},
	}

	// A controller's panic fails its scenario instead of the process. Anyone else's goes on as before.
	crashes := utilruntime.ReallyCrash
	utilruntime.ReallyCrash = false
	utilruntime.PanicHandlers = append(utilruntime.PanicHandlers, func(ctx context.Context, value any) {
		if owner := instanceOf(ctx); owner != nil {
			owner.panicked(value)
		} else if crashes && bubble.ID() == "" && !recoversItself() {
			panic(value)
		}
	})

	// client-go logs its feature gates when they are first read, which is no news of any run.
	features.FeatureGates().Enabled(features.WatchListClient)

	shared := logr.New(&sink{})
	klog.SetLoggerWithOptions(shared, klog.ContextualLogger(true))
	ctrllog.SetLogger(shared)
})

// instanceOf finds the instance that the caller belongs to.
func instanceOf(ctx context.Context) *instance {
	if logger, err := logr.FromContext(ctx); err == nil {
		if own, ours := logger.GetSink().(*sink); ours && own.instance != nil {
			return own.instance
		}
	}
	return liveInstances.ofCaller()
}

// registry lists the controllers that run in this process.
type registry struct {
	mutex sync.Mutex
	all   []*instance
}

var liveInstances registry

func (r *registry) add(started *instance) {
	started.bubble = bubble.ID()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.all = append(r.all, started)
}

func (r *registry) remove(ended *instance) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.all = slices.DeleteFunc(r.all, func(other *instance) bool { return other == ended })
}

// ofCaller returns the youngest instance on the caller's clock.
func (r *registry) ofCaller() *instance {
	caller := bubble.ID()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, candidate := range slices.Backward(r.all) {
		if candidate.bubble == caller {
			return candidate
		}
	}
	return nil
}

// recoversItself reports whether the panic handlers were called by code that goes on afterwards, as
// controller-runtime does, rather than by HandleCrash, which would have panicked again.
func recoversItself() bool {
	return !bytes.Contains(debug.Stack(), []byte("util/runtime.handleCrash("))
}
