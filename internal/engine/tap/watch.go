package tap

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// stream is an open watch, and the body of its response. Events wait in queue until the scheduler
// and any filter let them into ready, from which the controller reads.
type stream struct {
	connection *Connection
	call       *apiCall
	ctx        context.Context
	cancel     context.CancelFunc
	wake       chan struct{}
	encode     func(frame) ([]byte, error)

	queue []frame
	// through is how many of the queued events a filter lets pass.
	through int
	ready   bytes.Buffer
	ended   bool
	view    *listing
	// hidesBookmarks says that the tap asked for bookmarks, and the controller did not.
	hidesBookmarks bool
}

func (c *Connection) watch(call *apiCall) (*http.Response, error) {
	hidesBookmarks := c.markEndOfList(call)
	ctx, cancel := context.WithCancel(call.http.Context())
	response, err := c.tap.config.Upstream.RoundTrip(call.http.WithContext(ctx))
	if err == nil {
		call.record.Code = response.StatusCode
	}
	if err != nil || response.StatusCode != http.StatusOK {
		defer cancel()
		c.record(history.Entry{Request: call.record})
		if err != nil {
			return nil, err
		}
		defer func(body io.Closer) { _ = body.Close() }(response.Body)
		body, err := io.ReadAll(response.Body)
		return call.reply(response, body), err
	}
	c.record(history.Entry{Request: call.record})

	s := &stream{connection: c, call: call, ctx: ctx, cancel: cancel, wake: make(chan struct{}, 1), encode: frame.asJSON, hidesBookmarks: hidesBookmarks}
	read := readJSONFrame
	if strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		read, s.encode = readProtobufFrame, frame.asProtobuf
	} else if call.protobufOnly {
		s.encode = frame.asProtobuf
		response.Header.Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	}
	if !c.attach(s) {
		cancel()
		_ = response.Body.Close()
		return nil, ErrReset
	}
	initial := func() {}
	if call.lists() {
		initial = c.tap.count(&c.tap.inFlight)
	}
	go s.pump(response.Body, read, initial)
	response.Body = s
	return response, nil
}

func (c *Connection) attach(s *stream) bool {
	c.tap.mutex.Lock()
	defer c.tap.mutex.Unlock()
	if c.isClosed {
		return false
	}
	c.hasListed = true
	s.view = c.listingFor(s.call, s.call.lists())
	s.queue, s.view.catchUp = s.view.catchUp, nil
	c.streams = append(c.streams, s)
	slices.SortStableFunc(c.streams, func(a, b *stream) int { return strings.Compare(a.view.key, b.view.key) })
	s.flush()
	return true
}

// pump moves the server's events into the queue. A watch's first events are its list, and go to
// the controller together.
func (s *stream) pump(upstream io.ReadCloser, read func(*bufio.Reader) frame, listed func()) {
	defer context.AfterFunc(s.ctx, func() { _ = upstream.Close() })()
	defer func() { _ = upstream.Close() }()
	reader := bufio.NewReader(upstream)
	next := func() frame { return read(reader) }
	event := frame{Type: watch.Bookmark}
	if s.call.lists() {
		var objects []frame
		for event = next(); event.carriesObject() || (event.Type == watch.Bookmark && !endsList(event)); event = next() {
			if event.carriesObject() {
				objects = append(objects, event)
			}
		}
		s.deliverList(objects, event)
	}
	listed()
	for event.Type != "" {
		event = next()
		s.enqueue(event)
	}
}

func endsList(bookmark frame) bool {
	return bytes.Contains(bookmark.Object, []byte(metav1.InitialEventsAnnotationKey))
}

func (s *stream) deliverList(objects []frame, end frame) {
	t := s.connection.tap
	t.mutex.Lock()
	defer t.mutex.Unlock()
	objects, s.queue = s.connection.listed(s.call, objects)
	for _, object := range append(objects, end) {
		s.deliver(object)
	}
	s.flush()
}

func (s *stream) enqueue(event frame) {
	t := s.connection.tap
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if f := s.filter(); f != nil && event.Type != "" {
		if event.carriesObject() && f.Past == nil {
			f.OnEffect(s.connection.controller)
		}
		if f.Drop {
			return
		}
	}
	s.queue = append(s.queue, event)
	s.flush()
}

// releasable is how many queued events no filter or pause holds back.
func (s *stream) releasable() int {
	if s.connection.election.Paused {
		return 0
	}
	if f := s.filter(); f != nil && !f.Drop {
		return min(s.through, len(s.queue))
	}
	return len(s.queue)
}

// flush delivers what is releasable, or on the virtual clock leaves that to the scheduler.
func (s *stream) flush() {
	if s.connection.tap.config.Clock.Virtual() {
		s.connection.tap.config.Recorder.Signal()
		return
	}
	for s.releasable() > 0 {
		s.deliverNext()
	}
}

func (s *stream) deliverNext() {
	event := s.queue[0]
	s.queue, s.through = s.queue[1:], max(s.through-1, 0)
	s.deliver(event)
}

func (s *stream) deliver(event frame) {
	if s.ended || s.connection.isClosed || s.hidesBookmarks && event.Type == watch.Bookmark {
		return
	}
	defer func() {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}()
	if s.ended = event.Type == "" || s.write(event) != nil; s.ended {
		return
	}
	s.view.note(event)
	if !event.carriesObject() {
		return
	}
	delivery := s.call.deliveryOf(event)
	s.connection.record(history.Entry{Delivery: &delivery})
	// On a shared server, other people's objects may change for ever.
	if t := s.connection.tap; !delivery.Key.IsEventOrLease() && !t.isAnnotatedLock(delivery.Key, nil) && t.config.Recorder.Knows(delivery.UID) {
		t.config.Recorder.NoteActivity()
	}
}

func (s *stream) write(event frame) error {
	encoded, err := s.encode(event)
	s.ready.Write(encoded)
	return err
}

func (s *stream) Read(buffer []byte) (int, error) {
	t := s.connection.tap
	for {
		t.mutex.Lock()
		length, _ := s.ready.Read(buffer)
		ended := s.ended
		t.mutex.Unlock()
		if length > 0 || len(buffer) == 0 {
			return length, nil
		}
		if ended {
			return 0, io.EOF
		}
		select {
		case <-s.wake:
		case <-s.ctx.Done():
			return 0, io.EOF
		}
	}
}

func (s *stream) Close() error {
	s.cancel()
	s.connection.tap.mutex.Lock()
	defer s.connection.tap.mutex.Unlock()
	s.connection.streams = remove(s.connection.streams, s)
	return nil
}

func (s *stream) key() kube.Key { return s.call.record.Key }
