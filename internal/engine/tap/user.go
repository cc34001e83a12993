package tap

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/upgrade"
	"github.com/rehearse/rehearse/internal/history"
)

// user carries the requests of a user's command. They have every right, and no fault hits them.
type user struct {
	*Connection
	beforeDelete func(context.Context, kube.Key) error

	mutex sync.Mutex
	// polled holds the last answer to each read since the command's last write.
	polled map[string]string
}

// ConnectUser returns the transport of a user's command. beforeDelete may hold a delete back.
func (t *Tap) ConnectUser(beforeDelete func(context.Context, kube.Key) error) http.RoundTripper {
	t.servesUser.Store(true)
	return &user{Connection: &Connection{tap: t, leases: map[kube.Key]bool{}}, beforeDelete: beforeDelete, polled: map[string]string{}}
}

func (u *user) RoundTrip(request *http.Request) (*http.Response, error) {
	t := u.tap
	info, err := requestParser.NewRequestInfo(request)
	if err != nil || !info.IsResourceRequest {
		return t.config.Upstream.RoundTrip(request)
	}
	if info.Verb == "watch" && upgrade.IsWebSocket(request) {
		return upgrade.Watch(request, u)
	}
	if slices.Contains(streamingSubresources, info.Subresource) {
		return u.reachContainer(request, t.parse(request, nil, info))
	}
	body, err := readBody(request, httpbody.APILimit)
	if httpbody.IsTooLarge(err) {
		tooLarge := apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", httpbody.APILimit))
		return jsonResponse(request, http.StatusRequestEntityTooLarge, statusJSON(tooLarge)), nil
	} else if err != nil {
		return nil, err
	}
	call := t.parse(request, body, info)
	if request.Method != http.MethodGet {
		return u.write(call)
	}
	call.record.Labels, call.record.Fields = call.query.Get("labelSelector"), call.query.Get("fieldSelector")
	if info.Verb == "watch" {
		return u.watch(call)
	}
	return u.read(call)
}

// reachContainer uses no mock's route, since a test that believed one would prove nothing.
func (u *user) reachContainer(request *http.Request, call *apiCall) (response *http.Response, err error) {
	if u.tap.config.HasNodes {
		response, err = u.tap.config.Upstream.RoundTrip(request)
	} else {
		refusal := notImplemented(fmt.Sprintf("no container runs on this backend, so %s/%s cannot be served; --backend kind runs containers",
			call.record.Resource, call.record.Subresource))
		response, call.record.Error = jsonResponse(request, http.StatusNotImplemented, statusJSON(refusal)), refusal.Error()
	}
	if err == nil {
		call.record.Code = response.StatusCode
		u.noteRead(call.record)
	}
	return response, err
}

func (u *user) write(call *apiCall) (*http.Response, error) {
	t, record := u.tap, call.record
	if !strings.HasPrefix(record.Verb, "delete") {
		record.Body = call.sentBody()
	} else if record.IsWrite() && !record.IsEventOrLock() {
		if err := u.beforeDelete(call.http.Context(), record.Key); err != nil {
			return nil, err
		}
	}
	if !record.IsEventOrLock() {
		defer t.count(&t.inFlight)()
		t.config.Recorder.NoteInput()
	}
	// A write that was sent takes effect even if the command dies, so it must be seen to its end.
	ctx := context.WithoutCancel(call.http.Context())
	before := t.targets(ctx, call)
	response, body, err := u.ask(ctx, call)
	if err == nil && response.StatusCode < http.StatusMultipleChoices && record.IsWrite() {
		u.noteWrites(ctx, call, before, body)
	}
	u.mutex.Lock()
	defer u.mutex.Unlock()
	clear(u.polled)
	u.record(history.Entry{Input: record})
	t.config.Recorder.Signal()
	return response, err
}

// ask sends a call, and notes its status.
func (u *user) ask(ctx context.Context, call *apiCall) (*http.Response, []byte, error) {
	response, body, err := u.tap.exchange(ctx, call)
	if err != nil {
		call.record.Error = err.Error()
		return nil, nil, err
	}
	if call.record.Code = response.StatusCode; response.StatusCode >= http.StatusMultipleChoices {
		call.record.Error = kube.Refusal(response.StatusCode, body).Error()
	}
	return call.reply(response, body), body, nil
}

func (u *user) read(call *apiCall) (*http.Response, error) {
	response, body, err := u.ask(call.http.Context(), call)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		call.record.Listed = call.shownIn(body, watch.Added)
	}
	u.noteRead(call.record)
	return response, nil
}

// shownIn lists the objects of a reply: one, or those of a list or a table.
func (c *apiCall) shownIn(body []byte, as watch.EventType) (shown []history.Delivery) {
	var objects []identity
	switch reply := gjson.ParseBytes(body); {
	case bytes.HasPrefix(body, kube.ProtobufPrefix), reply.Get("metadata.uid").Exists():
		objects = append(objects, identify(body))
	default:
		for _, object := range append(reply.Get("items").Array(), reply.Get("rows.#.object").Array()...) {
			objects = append(objects, identifyJSON(object))
		}
	}
	for _, object := range objects {
		shown = append(shown, c.deliveryOf(frame{Type: as, identity: object}))
	}
	return shown
}

// noteRead leaves out a poll that got the same answer as the last.
func (u *user) noteRead(record *history.Request) {
	asked, answer := fmt.Sprintf("%q %#v", []string{record.Verb, record.Subresource, record.Labels, record.Fields}, record.Key), fmt.Sprint(record.Code, record.Listed)
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.polled[asked] != answer {
		u.polled[asked] = answer
		u.record(history.Entry{Read: record})
	}
}

func (u *user) watch(call *apiCall) (*http.Response, error) {
	response, err := u.tap.config.Upstream.RoundTrip(call.http)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	read := readJSONFrame
	if strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		read = readProtobufFrame
	}
	events := &userWatch{Closer: response.Body}
	upstream := bufio.NewReader(io.TeeReader(response.Body, &events.unread))
	events.next = func() bool {
		event := read(upstream)
		if event.carriesObject() {
			seen := *call.record
			seen.Code, seen.Listed = http.StatusOK, call.shownIn(event.Object, event.Type)
			u.noteRead(&seen)
		}
		return event.Type != ""
	}
	response.Body = events
	return response, nil
}

// userWatch passes on the bytes of a watch as they came.
type userWatch struct {
	io.Closer
	// next records one event, and reports whether there was one. What it takes from the server goes to unread.
	next   func() bool
	unread bytes.Buffer
}

func (w *userWatch) Read(buffer []byte) (int, error) {
	for w.unread.Len() == 0 {
		if !w.next() {
			break
		}
	}
	return w.unread.Read(buffer)
}
