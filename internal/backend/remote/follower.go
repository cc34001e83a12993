package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// watchGrace is how long a watch may lag before a list takes its place. A list is as accurate, but
// skips the states in between.
const watchGrace = 3 * time.Second

// follower reports the changes to the run's objects of one kind. The run's mutex guards it.
type follower struct {
	run      *run
	resource kube.Resource
	// started is closed once no later change can be missed.
	started chan struct{}

	known map[kube.Key]state
	// watched is how far the watch has come, and written the latest write that the run has made.
	watched, written revision
	// writing counts writes under way. unclear counts those whose reply did not tell their revision,
	// and cleared how many of those a list has since covered.
	writing, unclear, cleared int
}

// state is the last that is known of an object. One that is gone is remembered, so that older events
// for it are ignored.
type state struct {
	object   *kube.Object
	revision revision
	gone     bool
}

// follow returns a kind's follower, which it starts if need be.
func (r *run) follow(ctx context.Context, resource kube.Resource) (*follower, error) {
	r.mutex.Lock()
	f := r.followers[resource.GroupKind()]
	if f == nil && !r.closed {
		f = &follower{run: r, resource: resource, started: make(chan struct{}), known: map[kube.Key]state{}}
		r.followers[resource.GroupKind()] = f
		r.goroutines.Go(f.loop)
	}
	r.mutex.Unlock()
	if f == nil {
		return nil, errClosed
	}
	select {
	case <-f.started:
		return f, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *follower) loop() {
	ctx := f.run.ctx
	// The server's cache answers at once, and the watch brings whatever the cache lacks. If the list
	// fails, the request that waits for it goes ahead, to get its own answer from the server.
	err := f.relist(ctx, "0")
	close(f.started)
	for ctx.Err() == nil {
		if err != nil {
			_ = retry(ctx, func() error { return f.relist(ctx, "") })
		}
		err = f.watch(ctx)
	}
}

// relist reads all the run's objects, and sets where the watch goes on.
func (f *follower) relist(ctx context.Context, resourceVersion string) error {
	// Listing an empty area first gives a revision that is no later than that of any list below.
	nowhere := area{namespace: f.run.namespace, name: f.run.namespace + "-none"}
	start, err := f.run.server.list(ctx, f.resource, nowhere, url.Values{"resourceVersion": {resourceVersion}}, onlyMetadata)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if err := errors.Join(err, f.refresh(ctx, f.areas(), resourceVersion)); err != nil {
		return err
	}
	f.run.mutex.Lock()
	defer f.run.mutex.Unlock()
	f.watched = start.revision
	f.run.notifyProgress()
	return nil
}

func (f *follower) areas() []area {
	f.run.mutex.Lock()
	defer f.run.mutex.Unlock()
	return f.run.areas(f.resource)
}

// refresh reports how the areas differ from what is known of them.
func (f *follower) refresh(ctx context.Context, areas []area, resourceVersion string) error {
	for _, where := range areas {
		found, err := f.list(ctx, where, resourceVersion, wholeObjects)
		if err != nil {
			return err
		}
		f.run.mutex.Lock()
		for _, key := range f.vanished(found) {
			f.observe(watch.Deleted, f.known[key].object, max(found.revision, f.known[key].revision+1))
		}
		for _, object := range found.objects {
			f.observe(watch.Modified, object, revisionOf(object))
		}
		f.run.notifyProgress()
		f.run.mutex.Unlock()
	}
	return nil
}

// list treats a kind that is no longer served as empty.
func (f *follower) list(ctx context.Context, where area, resourceVersion, accept string) (listing, error) {
	found, err := f.run.server.list(ctx, f.resource, where, url.Values{"resourceVersion": {resourceVersion}}, accept)
	if apierrors.IsNotFound(err) {
		return listing{area: where}, nil
	}
	return found, err
}

// vanished returns the objects that are known, but were deleted before a listing was made.
func (f *follower) vanished(found listing) []kube.Key {
	listed := make(map[kube.Key]bool, len(found.objects))
	for _, object := range found.objects {
		listed[kube.KeyOf(object)] = true
	}
	var keys []kube.Key
	for key, last := range f.known {
		if !last.gone && found.area.holds(key) && !listed[key] && (last.revision <= found.revision || found.revision == 0) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, kube.Key.Compare)
	return keys
}

// watch returns nil when the server ends the stream in good order.
func (f *follower) watch(ctx context.Context) error {
	f.run.mutex.Lock()
	from := strconv.FormatUint(uint64(f.watched), 10)
	f.run.mutex.Unlock()
	query := url.Values{"watch": {"true"}, "resourceVersion": {from}, "allowWatchBookmarks": {"true"}}
	var body io.ReadCloser
	var refusal error
	// A new cache refuses watches for a moment, and holds back no change meanwhile.
	if err := retry(ctx, func() error {
		if body, refusal = f.run.server.stream(ctx, f.resource.Path("", "", ""), query, wholeObjects); apierrors.IsResourceExpired(refusal) {
			return nil
		}
		return refusal
	}); err != nil || refusal != nil {
		return errors.Join(err, refusal)
	}
	defer func() { _ = body.Close() }()

	for events := json.NewDecoder(body); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		if err := events.Decode(&event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if event.Type == watch.Error {
			return kube.Refusal(http.StatusInternalServerError, event.Object)
		}
		object, err := kube.Decode(event.Object)
		if err != nil {
			return err
		}
		f.run.mutex.Lock()
		if event.Type != watch.Bookmark {
			f.observe(event.Type, object, revisionOf(object))
		}
		f.watched = revisionOf(object)
		f.run.notifyProgress()
		f.run.mutex.Unlock()
	}
}

// observe reports a state that is newer than the known one. Watches, lists and reads all feed it.
func (f *follower) observe(event watch.EventType, object *kube.Object, at revision) {
	r, key := f.run, kube.KeyOf(object)
	last, met := f.known[key]
	if r.closed || !r.covers(key) || at <= last.revision {
		return
	}
	present := met && !last.gone
	if isInstalledController(object) {
		f.known[key] = state{object: object, revision: at, gone: event == watch.Deleted}
		return
	}
	if present && last.object.GetUID() != object.GetUID() {
		r.onChange(kube.Change{Type: watch.Deleted, Object: last.object})
		present = false
	}
	f.known[key] = state{object: object, revision: at, gone: event == watch.Deleted}
	if !kube.IsEventOrLock(object) {
		r.lastChange = time.Now()
	}
	switch {
	case event == watch.Deleted && present:
		r.onChange(kube.Change{Type: watch.Deleted, Object: object})
	case event == watch.Deleted:
	case present:
		r.onChange(kube.Change{Type: watch.Modified, Object: object})
	default:
		r.onChange(kube.Change{Type: watch.Added, Object: object})
	}
}

func isInstalledController(object *kube.Object) bool {
	return object.GetLabels()[backend.InstallLabel] != ""
}

// needsList reports whether there may be changes that no reply has told of.
func (f *follower) needsList() bool {
	return f.run.hasOtherWriters() || f.writing > 0 || f.unclear > f.cleared
}

func (f *follower) isCurrent() bool { return !f.needsList() && f.watched >= f.written }

// catchUp returns once every change committed before the call has been reported. The exception is
// an object that somebody else both made and deleted while the watch lagged: no list can show it.
func (f *follower) catchUp(ctx context.Context) error {
	r := f.run
	r.mutex.Lock()
	written, unclear, needsList := f.written, f.unclear, f.needsList()
	r.mutex.Unlock()

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err := retry(ctx, func() error {
		var listings []listing
		if needsList {
			for _, where := range f.areas() {
				found, err := f.list(ctx, where, "", onlyMetadata)
				if err != nil {
					return err
				}
				listings = append(listings, found)
			}
		}
		grace, cancel := context.WithTimeout(ctx, watchGrace)
		defer cancel()
		err := r.await(grace, func() bool { return f.watched >= written && !slices.ContainsFunc(listings, f.isBehind) })
		if errors.Is(err, context.DeadlineExceeded) {
			return f.refresh(ctx, f.areas(), "")
		}
		return ctx.Err()
	})
	if err != nil {
		return fmt.Errorf("following %s: %w", f.resource.Plural, err)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	f.cleared = max(f.cleared, unclear)
	if f.written == written {
		f.written = 0
	}
	return nil
}

func (f *follower) isBehind(found listing) bool {
	return len(f.vanished(found)) > 0 || slices.ContainsFunc(found.objects, func(object *kube.Object) bool {
		return f.known[kube.KeyOf(object)].revision < revisionOf(object)
	})
}
