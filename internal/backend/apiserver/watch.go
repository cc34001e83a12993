package apiserver

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
)

const bookmarkInterval = time.Minute

// watcher is the body of a watch. It does its work inside Read, which returns at most one event.
type watcher struct {
	*call
	options *selection
	cursor  *store.Cursor
	// initial is what remains to be sent of the state at the revision told.
	initial    []*store.Version
	endInitial bool
	// told is the last revision that the client has heard of.
	told         int64
	nextBookmark time.Time
	deadline     time.Time
	unread       []byte
	ended        bool

	stopped  chan struct{}
	stopOnce sync.Once
}

func (c *call) watch() (reply, error) {
	options, err := c.selection(true)
	if err != nil {
		return reply{}, err
	}
	w := &watcher{call: c, options: options, stopped: make(chan struct{}), nextBookmark: time.Now().Add(bookmarkInterval)}
	if w.told, err = parseRevision(options.ResourceVersion); err != nil {
		return reply{}, errors.New(err.Error()) // Only for a watch does a real server make this a 500.
	}
	if seconds := ptr.Deref(options.TimeoutSeconds, 0); seconds > 0 {
		w.deadline = time.Now().Add(time.Duration(min(seconds, 1<<31)) * time.Second)
	}
	resource := c.kind.Family.Storage.Resource()
	if ptr.Deref(options.SendInitialEvents, false) {
		if _, err := c.reached(options.ResourceVersion); err != nil {
			w.unread = w.failure(err)
		}
		w.initial, w.told = c.store.List(resource, c.namespace)
		w.endInitial = options.AllowWatchBookmarks
	} else if w.told == 0 {
		w.told = c.store.Revision()
	}
	w.cursor = c.store.Follow(resource, w.told)
	answer := reply{code: http.StatusOK, contentType: c.format.media, stream: w}
	if c.format.isProtobuf() {
		answer.contentType += ";stream=watch"
	}
	return answer, nil
}

func (w *watcher) Close() error {
	w.stopOnce.Do(func() {
		close(w.stopped)
		w.cursor.Close()
	})
	return nil
}

func (w *watcher) Read(buffer []byte) (int, error) {
	for len(w.unread) == 0 {
		var err error
		if w.unread, err = w.next(); err != nil {
			w.cursor.Close()
			return 0, err
		}
	}
	n := copy(buffer, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

// next takes one step, which may yield a frame.
func (w *watcher) next() ([]byte, error) {
	select {
	case <-w.stopped:
		return nil, http.ErrBodyReadAfterClose
	default:
	}
	switch {
	case w.ctx.Err() != nil:
		return nil, w.ctx.Err()
	case w.ended || w.isClosed():
		return nil, io.EOF
	case len(w.initial) > 0:
		added := store.Event{Type: watch.Added, Revision: w.told, Current: w.initial[0]}
		w.initial = w.initial[1:]
		return w.change(added), nil
	case w.endInitial:
		w.endInitial = false
		return w.bookmark(w.told, map[string]string{metav1.InitialEventsAnnotationKey: "true"}), nil
	}
	event, err := w.cursor.Next()
	switch {
	case errors.Is(err, store.ErrEnded):
		return nil, io.EOF
	case err != nil:
		return w.failure(apierrors.NewResourceExpired(err.Error())), nil
	case event.Type != "":
		return w.change(event), nil
	default:
		return w.idle(event.Revision), nil
	}
}

// idle sends a bookmark if one is due, or else waits for something to do.
func (w *watcher) idle(revision int64) []byte {
	now := time.Now()
	w.ended = !w.deadline.IsZero() && !now.Before(w.deadline)
	due := !now.Before(w.nextBookmark)
	if due {
		w.nextBookmark = now.Add(bookmarkInterval)
	}
	if w.options.AllowWatchBookmarks && (due || w.ended) && revision > w.told {
		return w.bookmark(revision, nil)
	}
	if w.ended {
		return nil
	}
	alarm := w.nextBookmark
	if !w.deadline.IsZero() && w.deadline.Before(alarm) {
		alarm = w.deadline
	}
	timer := time.NewTimer(alarm.Sub(now))
	defer timer.Stop()
	select {
	case <-w.cursor.Wake():
	case <-timer.C:
	case <-w.ctx.Done():
	case <-w.stopped:
	case <-w.closed:
	}
	return nil
}

// change shows a write as this watch sees it: an object that leaves the selection is deleted, and
// one that enters it is added.
func (w *watcher) change(event store.Event) []byte {
	current, err := w.selected(w.options, event.Current)
	if err != nil {
		return w.failure(err)
	}
	if filtered := !w.options.LabelSelector.Empty() || !w.options.FieldSelector.Empty(); filtered && event.Type == watch.Modified {
		previous, err := w.selected(w.options, event.Previous)
		switch {
		case err != nil:
			return w.failure(err)
		case previous == nil:
			event.Type = watch.Added
		case current == nil:
			event.Type, current = watch.Deleted, previous.At(event.Revision)
		}
	}
	if current == nil {
		return nil
	}
	w.told = event.Revision
	return w.frame(event.Type, w.encode(current))
}

func (w *watcher) bookmark(revision int64, annotations map[string]string) []byte {
	w.told = revision
	object := w.kind.New()
	object.SetResourceVersion(strconv.FormatInt(revision, 10))
	object.SetAnnotations(annotations)
	if w.format.as == asTable {
		return w.frame(watch.Bookmark, w.encodeList(w.kind, nil, metav1.ListMeta{ResourceVersion: object.GetResourceVersion()}))
	}
	return w.frame(watch.Bookmark, w.encode(store.NewVersion(w.kind, object)))
}

// failure ends the watch with an error event.
func (w *watcher) failure(err error) []byte {
	w.ended = true
	if w.format.isProtobuf() {
		return w.frame(watch.Error, format{media: w.format.media}.wrap("v1", "Status", store.Must(statusOf(err).Marshal())))
	}
	return w.frame(watch.Error, store.Must(json.Marshal(statusOf(err))))
}

func (w *watcher) frame(change watch.EventType, object []byte) []byte {
	if !w.format.isProtobuf() {
		return slices.Concat([]byte(`{"type":"`+change+`","object":`), object, []byte("}\n"))
	}
	event := metav1.WatchEvent{Type: string(change), Object: runtime.RawExtension{Raw: object}}
	const lengthBytes = 4
	frame := make([]byte, lengthBytes+event.Size())
	binary.BigEndian.PutUint32(frame, uint32(store.Must(event.MarshalToSizedBuffer(frame[lengthBytes:]))))
	return frame
}
