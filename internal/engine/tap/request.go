package tap

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/upgrade"
	"github.com/rehearse/rehearse/internal/history"
)

var requestParser = apirequest.RequestInfoFactory{
	APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api"),
}

// streamingSubresources answer with a connection rather than an object.
var streamingSubresources = []string{"attach", "exec", "log", "portforward", "proxy"}

// apiCall is a controller's request on its way through the tap.
type apiCall struct {
	http     *http.Request
	body     []byte
	query    url.Values
	resource kube.Resource
	known    bool
	record   *history.Request
	// protobufOnly says that the caller cannot take the JSON that the tap asks the server for.
	protobufOnly bool
}

// RoundTrip carries one request to the API server.
func (c *Connection) RoundTrip(request *http.Request) (*http.Response, error) {
	info, err := requestParser.NewRequestInfo(request)
	namesResource, limit := err == nil && info.IsResourceRequest, httpbody.APILimit
	if namesResource && slices.Contains(streamingSubresources, info.Subresource) {
		limit = httpbody.Limit // The API server's own does not hold for what it only passes on.
	}
	if namesResource && info.Verb == "watch" && upgrade.IsWebSocket(request) {
		return upgrade.Watch(request, c)
	}
	body, err := readBody(request, limit)
	var tooLarge *apierrors.StatusError
	if httpbody.IsTooLarge(err) {
		tooLarge = apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", limit))
	} else if err != nil {
		return nil, err
	}
	c.slowAfterClose()
	switch {
	case !namesResource && tooLarge != nil:
		return jsonResponse(request, http.StatusRequestEntityTooLarge, statusJSON(tooLarge)), nil
	case !namesResource:
		return c.discover(request, body)
	}
	call := c.tap.parse(request, body, info)
	c.noteCampaign(call.record)
	if c.tap.servesUser.Load() && call.mayCreate() {
		call.record.Body = call.sentBody()
	}

	signature := c.controller + " " + call.record.Verb + " " + request.URL.Path
	if call.reachesPod() {
		signature += " " + strings.Join(call.query["command"], " ")
	}
	fresh := !call.record.IsEventOrLock() && c.tap.config.Recorder.NoteRequest(c.controller+" "+call.sort(), signature)
	if err := c.hold(request.Context(), signature+"?"+call.query.Get("labelSelector"), fresh); err != nil {
		return nil, err
	}
	if fresh || (call.record.IsWrite() && !call.record.IsLock()) {
		defer c.tap.count(&c.tap.inFlight)()
	}
	if fresh {
		defer c.tap.config.Recorder.NoteActivity()
	}
	if c.allows != nil && !c.allows(call.record) {
		return c.deny(call)
	}
	if tooLarge != nil {
		return c.reject(call, tooLarge)
	}
	if call.reachesPod() {
		return c.callPod(call)
	}
	return c.tap.config.Intercept(c.toServer(call))
}

// toServer describes a call that the API server is to answer.
func (c *Connection) toServer(call *apiCall) *Call {
	return &Call{
		Context: call.http.Context(), Controller: c.controller, Request: call.record, Resource: call.resource, Lists: call.lists(),
		Send: func() (*http.Response, error) { return c.forward(call) },
		Refuse: func(code int) (*http.Response, error) {
			refusal := apierrors.NewGenericServerResponse(code, call.http.Method, call.groupResource(), call.record.Key.Name, "", 0, false)
			refusal.ErrStatus.Message = injectedMessage
			return c.reject(call, refusal)
		},
		connection: c, entry: history.Entry{Request: call.record},
	}
}

// discover forwards what names no resource. Libraries keep locks across discovery, so it is never
// held, and no fault hits it.
func (c *Connection) discover(request *http.Request, body []byte) (*http.Response, error) {
	leave, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer leave()
	if c.tap.config.Recorder.NoteRequest(c.controller+" discovery", c.controller+" "+request.URL.Path) {
		defer c.tap.count(&c.tap.inFlight)()
	}
	return c.tap.config.Upstream.RoundTrip(outgoing(request.Context(), request, body))
}

func (t *Tap) parse(request *http.Request, body []byte, info *apirequest.RequestInfo) *apiCall {
	call := &apiCall{http: outgoing(request.Context(), request, body), body: body, query: request.URL.Query()}
	if call.resource, call.known = t.config.Kinds.ForPlural(request.Context(), info.APIGroup, info.Resource); !call.known {
		call.resource = kube.Resource{Group: info.APIGroup, Kind: info.Resource, Plural: info.Resource, Namespaced: true}
	}
	call.resource.Version = info.APIVersion
	call.record = &history.Request{
		Verb: info.Verb, Key: call.resource.Key(info.Namespace, info.Name), Resource: info.Resource,
		Subresource: info.Subresource, DryRun: call.query.Has("dryRun"),
	}
	switch {
	case info.Verb == "create" && info.Name == "":
		call.record.Key.Name = identify(body).Metadata.Name
	case strings.HasPrefix(info.Verb, "delete"):
		options := deleteOptions(body, call.query)
		call.record.DryRun = call.record.DryRun || len(options.DryRun) > 0
		if options.PropagationPolicy != nil {
			call.record.Cascade = string(*options.PropagationPolicy)
		}
	case info.Verb == "watch" && t.config.Clock.Virtual():
		// Informers draw this timeout from global randomness, which no seed could replay.
		call.query.Del("timeoutSeconds")
		call.query.Del("timeout")
		call.http.URL.RawQuery = call.query.Encode()
	}
	call.record.Lock = t.isAnnotatedLock(call.record.Key, body)
	call.record.Sent = SentSecret(call.record.Key, body)
	if !t.watchesInProtobuf(call) {
		call.protobufOnly = askForJSON(call.http.Header)
	}
	return call
}

// sort is what the call has in common with those that differ from it only in names.
func (c *apiCall) sort() string {
	if !c.known {
		return c.record.Verb
	}
	return c.record.Verb + " " + c.record.Resource
}

// lists reports whether the call fetches a whole collection, as a list or a watch's first events.
func (c *apiCall) lists() bool {
	return c.record.Verb == "list" || (c.record.Verb == "watch" && c.query.Get("sendInitialEvents") == "true")
}

func (c *Connection) deny(call *apiCall) (*http.Response, error) {
	record := call.record
	record.Denied = true
	return c.reject(call, apierrors.NewForbidden(call.groupResource(), record.Key.Name, deniedError{record, c.controller}))
}

// reject refuses a call in the server's place.
func (c *Connection) reject(call *apiCall, refusal *apierrors.StatusError) (*http.Response, error) {
	leave, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer leave()
	return c.refuse(call, refusal), nil
}

// forward sends a call to the server and records it.
func (c *Connection) forward(call *apiCall) (*http.Response, error) {
	leave, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer leave()
	if call.record.Verb == "watch" {
		return c.watch(call)
	}
	defer func() { c.record(history.Entry{Request: call.record}) }()
	if slices.Contains(streamingSubresources, call.record.Subresource) {
		response, err := c.tap.config.Upstream.RoundTrip(call.http)
		if err != nil {
			return nil, err
		}
		if call.record.Code = response.StatusCode; response.StatusCode < http.StatusBadRequest {
			return response, nil
		}
		defer func(body io.Closer) { _ = body.Close() }(response.Body)
		body, err := io.ReadAll(response.Body)
		call.record.Error = kube.Refusal(response.StatusCode, body).Error()
		return call.reply(response, body), err
	}

	// A write that was sent takes effect even if its caller dies, so it must be seen to its end.
	ctx := call.http.Context()
	var before []*kube.Object
	if call.record.IsWrite() {
		ctx = context.WithoutCancel(ctx)
		before = c.tap.targets(ctx, call)
	}
	response, body, err := c.tap.exchange(ctx, call)
	if err != nil {
		call.record.Error = err.Error()
		return nil, err
	}
	call.record.Code = response.StatusCode
	if response.StatusCode >= http.StatusMultipleChoices {
		call.record.Error = kube.Refusal(response.StatusCode, body).Error()
		return call.reply(response, body), nil
	}
	if call.record.IsWrite() {
		c.noteWrites(ctx, call, before, body)
	} else if call.record.Verb == "list" {
		body = c.noteList(call, body)
	}
	call.record.Terminating = terminatingIn(body)
	return call.reply(response, body), nil
}

func (t *Tap) exchange(ctx context.Context, call *apiCall) (*http.Response, []byte, error) {
	for attempt := 1; ; attempt++ {
		response, err := t.config.Upstream.RoundTrip(outgoing(ctx, call.http, call.body))
		if err != nil {
			return nil, nil, err
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if err != nil || response.StatusCode != http.StatusConflict || !t.renameEvent(call, attempt) {
			return response, body, err
		}
	}
}

func readBody(request *http.Request, limit int) ([]byte, error) {
	if request.Body == nil || request.Body == http.NoBody {
		return nil, nil
	}
	defer func() { _ = request.Body.Close() }()
	return httpbody.Read(request.Body, request.ContentLength, limit)
}

// outgoing copies a request for the next hop, with no compression, which would hide the reply.
func outgoing(ctx context.Context, request *http.Request, body []byte) *http.Request {
	next := request.Clone(ctx)
	next.RequestURI, next.GetBody, next.TransferEncoding = "", nil, nil
	next.Body, next.ContentLength = http.NoBody, int64(len(body))
	if len(body) > 0 {
		next.Body = io.NopCloser(bytes.NewReader(body))
	}
	next.Header.Del("Accept-Encoding")
	return next
}
