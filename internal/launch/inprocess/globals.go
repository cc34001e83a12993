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
		if owner := lifeOf(ctx); owner != nil {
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

// lifeOf finds the life that the caller belongs to.
func lifeOf(ctx context.Context) *life {
	if logger, err := logr.FromContext(ctx); err == nil {
		if own, ours := logger.GetSink().(*sink); ours && own.life != nil {
			return own.life
		}
	}
	return living.ofCaller()
}

// lives lists the controllers that run in this process.
type lives struct {
	mutex sync.Mutex
	all   []*life
}

var living lives

func (l *lives) add(started *life) {
	started.bubble = bubble.ID()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.all = append(l.all, started)
}

func (l *lives) remove(ended *life) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.all = slices.DeleteFunc(l.all, func(other *life) bool { return other == ended })
}

// ofCaller returns the youngest life on the caller's clock.
func (l *lives) ofCaller() *life {
	caller := bubble.ID()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, candidate := range slices.Backward(l.all) {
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
