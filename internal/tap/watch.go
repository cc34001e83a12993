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

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
)

// stream is an open watch, and the body of its response. Events wait in queue until the scheduler
// and any fault let them into ready, from which the controller reads.
type stream struct {
	line   *Line
	call   *apiCall
	ctx    context.Context
	cancel context.CancelFunc
	wake   chan struct{}
	encode func(frame) ([]byte, error)

	queue []frame
	// through is how many of the queued events a stale fault lets pass.
	through int
	ready   bytes.Buffer
	ended   bool
	view    *listing
	// hidesBookmarks says that the tap asked for bookmarks, and the controller did not.
	hidesBookmarks bool
}

func (l *Line) watch(call *apiCall) (*http.Response, error) {
	hidesBookmarks := l.markEndOfList(call)
	ctx, cancel := context.WithCancel(call.http.Context())
	response, err := l.tap.config.Upstream.RoundTrip(call.http.WithContext(ctx))
	if err == nil {
		call.record.Code = response.StatusCode
	}
	if err != nil || response.StatusCode != http.StatusOK {
		defer cancel()
		l.record(history.Entry{Request: call.record})
		if err != nil {
			return nil, err
		}
		defer func(body io.Closer) { _ = body.Close() }(response.Body)
		body, err := io.ReadAll(response.Body)
		return call.reply(response, body), err
	}
	l.record(history.Entry{Request: call.record})

	s := &stream{line: l, call: call, ctx: ctx, cancel: cancel, wake: make(chan struct{}, 1), encode: frame.asJSON, hidesBookmarks: hidesBookmarks}
	read := readJSONFrame
	if strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		read, s.encode = readProtobufFrame, frame.asProtobuf
	} else if call.protobufOnly {
		s.encode = frame.asProtobuf
		response.Header.Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	}
	if !l.attach(s) {
		cancel()
		_ = response.Body.Close()
		return nil, errReset
	}
	initial := func() {}
	if call.lists() {
		initial = l.tap.count(&l.tap.inFlight)
	}
	go s.pump(response.Body, read, initial)
	response.Body = s
	return response, nil
}

func (l *Line) attach(s *stream) bool {
	l.tap.mutex.Lock()
	defer l.tap.mutex.Unlock()
	if l.isCut {
		return false
	}
	l.looked = true
	s.view = l.listingFor(s.call, s.call.lists())
	s.queue, s.view.catchUp = s.view.catchUp, nil
	l.streams = append(l.streams, s)
	slices.SortStableFunc(l.streams, func(a, b *stream) int { return strings.Compare(a.view.key, b.view.key) })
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
	t := s.line.tap
	t.mutex.Lock()
	defer t.mutex.Unlock()
	objects, s.queue = s.line.listed(s.call, objects)
	for _, object := range append(objects, end) {
		s.deliver(object)
	}
	s.flush()
}

func (s *stream) enqueue(event frame) {
	t := s.line.tap
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if fault := t.spoiling(s); fault != nil && event.Type != "" && fault.spoil(s.line, event) {
		return
	}
	s.queue = append(s.queue, event)
	s.flush()
}

// releasable is how many queued events no fault holds back.
func (s *stream) releasable() int {
	if len(s.queue) > 0 && s.line.tap.spoiling(s).holdsEvents() {
		return min(s.through, len(s.queue))
	}
	return len(s.queue)
}

// flush delivers what is releasable, or on the virtual clock leaves that to the scheduler.
func (s *stream) flush() {
	if s.line.tap.config.Clock != history.Real {
		s.line.tap.config.Recorder.Signal()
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
	if s.ended || s.line.isCut || s.hidesBookmarks && event.Type == watch.Bookmark {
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
	s.line.record(history.Entry{Delivery: &delivery})
	// On a shared server, strangers' objects may change for ever.
	if recorder := s.line.tap.config.Recorder; !delivery.Key.IsChatter() && recorder.Knows(delivery.UID) {
		recorder.Stir()
	}
}

func (s *stream) write(event frame) error {
	encoded, err := s.encode(event)
	s.ready.Write(encoded)
	return err
}

func (s *stream) Read(buffer []byte) (int, error) {
	t := s.line.tap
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
	s.line.tap.mutex.Lock()
	defer s.line.tap.mutex.Unlock()
	s.line.streams = remove(s.line.streams, s)
	return nil
}

func (s *stream) key() kube.Key { return s.call.record.Key }
