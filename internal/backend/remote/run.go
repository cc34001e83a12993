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

	"github.com/rehearse/rehearse/internal/base/kube"
)

const namespacePrefix = "rehearse-"

var errClosed = errors.New("the run has ended")

// run is the backend.World of one run on a real server.
type run struct {
	server    *server
	onChange  func(kube.Change)
	namespace string
	catalog   *kube.Catalog
	// ctx ends when the run is closed, which stops its goroutines.
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
	writes     sync.WaitGroup
	close      func() error

	mutex  sync.Mutex
	closed bool
	// kinds has each kind at the version that it is followed at, those defined by the run included.
	kinds     *kube.Catalog
	followers map[schema.GroupKind]*follower
	// namespaces are those that the run made.
	namespaces []string
	// elsewhere has the objects outside them that the run wrote to, and made those that it created.
	elsewhere map[kube.Key]bool
	made      []createdObject
	// changedCRDs names the CRDs that the run wrote to.
	changedCRDs []string
	exposed     []*http.Server
	lastChange  time.Time
	// progress is closed and replaced whenever a follower learns something.
	progress chan struct{}
}

func newRun(server *server, onChange func(kube.Change), release func()) *run {
	r := &run{
		server: server, onChange: onChange, namespace: namespacePrefix + rand.String(8),
		followers: map[schema.GroupKind]*follower{}, elsewhere: map[kube.Key]bool{},
		progress: make(chan struct{}),
	}
	if onChange == nil {
		r.onChange = func(kube.Change) {}
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.close = sync.OnceValue(func() error {
		defer release()
		return r.cleanUp()
	})
	return r
}

func (r *run) begin(ctx context.Context, definitions []*apiextensionsv1.CustomResourceDefinition) error {
	catalog, err := r.server.definitions.ensure(ctx, definitions)
	if err != nil {
		return err
	}
	r.mutex.Lock()
	r.catalog, r.kinds = catalog, asStored(catalog, definitions)
	r.mutex.Unlock()

	client := &kube.Client{Transport: r}
	if _, err := client.Create(ctx, namespaces, newObject(namespaces, r.namespace)); err != nil {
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

func (r *run) Transport() http.RoundTripper { return r }

func (r *run) Catalog() *kube.Catalog { return r.catalog }

func (r *run) Namespace() string { return r.namespace }

// Close takes no notice of its context, since it must do its work after Ctrl-C too.
func (r *run) Close(context.Context) error { return r.close() }

func (r *run) Sync(ctx context.Context) error {
	r.mutex.Lock()
	if r.closed {
		r.mutex.Unlock()
		return errClosed
	}
	behind := slices.DeleteFunc(slices.Collect(maps.Values(r.followers)), (*follower).isCurrent)
	r.mutex.Unlock()

	group, ctx := errgroup.WithContext(ctx)
	for _, follower := range behind {
		group.Go(func() error { return follower.catchUp(ctx) })
	}
	return group.Wait()
}

// hasOtherWriters reports whether objects can change by other means than Transport. The server
// itself deletes the objects of a deleted CRD, and writes a CRD's status.
func (r *run) hasOtherWriters() bool {
	return r.server.realControllers || len(r.changedCRDs) > 0 || !r.server.access.Disposable
}

// covers reports whether an object is one of the run's.
func (r *run) covers(key kube.Key) bool {
	return slices.Contains(r.namespaces, key.Namespace) || r.elsewhere[key]
}

// areas returns where the run's objects of a kind lie.
func (r *run) areas(resource kube.Resource) []area {
	var areas []area
	if resource.Namespaced {
		for _, namespace := range r.namespaces {
			areas = append(areas, area{namespace: namespace})
		}
	}
	for key := range r.elsewhere {
		if key.GroupKind() == resource.GroupKind() {
			areas = append(areas, area{namespace: key.Namespace, name: key.Name})
		}
	}
	return areas
}

func (r *run) notifyProgress() {
	close(r.progress)
	r.progress = make(chan struct{})
}

// await returns once condition, which is called under the mutex, holds.
func (r *run) await(ctx context.Context, condition func() bool) error {
	for {
		r.mutex.Lock()
		holds, progress := condition(), r.progress
		r.mutex.Unlock()
		if holds {
			return nil
		}
		select {
		case <-progress:
		case <-r.ctx.Done():
			return errClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
