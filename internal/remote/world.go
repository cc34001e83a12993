package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/rehearse/rehearse/internal/kube"
)

const namespacePrefix = "rehearse-"

var errClosed = errors.New("the run has ended")

// world is one run's part of a server.
type world struct {
	server    *server
	onChange  func(kube.Change)
	namespace string
	catalog   *kube.Catalog
	// life ends when the world is closed, and with it all of goroutines.
	life       context.Context
	end        context.CancelFunc
	goroutines sync.WaitGroup
	writes     sync.WaitGroup
	close      func() error

	mutex  sync.Mutex
	closed bool
	// kinds has each kind at the version that it is followed at, those defined by the run included.
	kinds     *kube.Catalog
	followers map[schema.GroupKind]*follower
	// namespaces are those that the run made, and elsewhere the objects outside them that it wrote
	// to. made has those among the latter that it created.
	namespaces []string
	elsewhere  map[kube.Key]bool
	made       []createdObject
	// changedCRDs names the CRDs that the run wrote to.
	changedCRDs []string
	exposed     []*http.Server
	lastChange  time.Time
	// progress is closed and replaced whenever a follower learns something.
	progress chan struct{}
}

func newWorld(server *server, onChange func(kube.Change), release func()) *world {
	w := &world{
		server: server, onChange: onChange, namespace: namespacePrefix + rand.String(8),
		followers: map[schema.GroupKind]*follower{}, elsewhere: map[kube.Key]bool{},
		progress: make(chan struct{}),
	}
	if onChange == nil {
		w.onChange = func(kube.Change) {}
	}
	w.life, w.end = context.WithCancel(context.Background())
	w.close = sync.OnceValue(func() error {
		defer release()
		return w.dismantle()
	})
	return w
}

func (w *world) begin(ctx context.Context, definitions []*apiextensionsv1.CustomResourceDefinition) error {
	catalog, err := w.server.definitions.ensure(ctx, definitions)
	if err != nil {
		return err
	}
	w.mutex.Lock()
	w.catalog, w.kinds = catalog, asStored(catalog, definitions)
	w.mutex.Unlock()

	client := &kube.Client{Transport: w}
	if _, err := client.Create(ctx, namespaces, newObject(namespaces, w.namespace)); err != nil {
		return fmt.Errorf("making the run's namespace: %w", err)
	}
	return nil
}

// asStored prefers the storage versions of custom kinds, which are read with no conversion.
func asStored(catalog *kube.Catalog, definitions []*apiextensionsv1.CustomResourceDefinition) *kube.Catalog {
	var stored []kube.Resource
	for _, crd := range definitions {
		version, _ := apihelpers.GetCRDStorageVersion(crd)
		if resource, err := catalog.ForVersion(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version, Kind: crd.Spec.Names.Kind}); err == nil {
			stored = append(stored, resource)
		}
	}
	return kube.NewCatalog(append(stored, catalog.Preferred()...))
}

func (w *world) Transport() http.RoundTripper { return w }

func (w *world) Catalog() *kube.Catalog { return w.catalog }

func (w *world) Namespace() string { return w.namespace }

// Close takes no notice of its context, since it must do its work after Ctrl-C too.
func (w *world) Close(context.Context) error { return w.close() }

func (w *world) Sync(ctx context.Context) error {
	w.mutex.Lock()
	if w.closed {
		w.mutex.Unlock()
		return errClosed
	}
	behind := slices.DeleteFunc(slices.Collect(maps.Values(w.followers)), (*follower).isCurrent)
	w.mutex.Unlock()

	group, ctx := errgroup.WithContext(ctx)
	for _, follower := range behind {
		group.Go(func() error { return follower.catchUp(ctx) })
	}
	return group.Wait()
}

// hasOtherWriters reports whether objects can change by other means than Transport. The server
// itself deletes the objects of a deleted CRD, and writes a CRD's status.
func (w *world) hasOtherWriters() bool {
	return w.server.realControllers || len(w.changedCRDs) > 0 || !w.server.access.Disposable
}

// covers reports whether an object is one of the run's.
func (w *world) covers(key kube.Key) bool {
	return slices.Contains(w.namespaces, key.Namespace) || w.elsewhere[key]
}

// areas returns where the run's objects of a kind lie.
func (w *world) areas(resource kube.Resource) []area {
	var areas []area
	if resource.Namespaced {
		for _, namespace := range w.namespaces {
			areas = append(areas, area{namespace: namespace})
		}
	}
	for key := range w.elsewhere {
		if key.GroupKind() == resource.GroupKind() {
			areas = append(areas, area{namespace: key.Namespace, name: key.Name})
		}
	}
	return areas
}

func (w *world) announceProgress() {
	close(w.progress)
	w.progress = make(chan struct{})
}

// await returns once condition, which is called under the mutex, holds.
func (w *world) await(ctx context.Context, condition func() bool) error {
	for {
		w.mutex.Lock()
		holds, progress := condition(), w.progress
		w.mutex.Unlock()
		if holds {
			return nil
		}
		select {
		case <-progress:
		case <-w.life.Done():
			return errClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
