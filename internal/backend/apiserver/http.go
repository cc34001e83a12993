package apiserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/rehearse/rehearse/internal/backend/apiserver/managed"
	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/upgrade"
)

// reply is a response before it is sent. It has a body or a stream.
type reply struct {
	code        int
	contentType string
	body        []byte
	stream      io.ReadCloser
	// object stands in for body where that is its JSON, which is then written only if it is read.
	object *store.Version
}

func (r reply) bytes() []byte {
	if r.object != nil {
		return r.object.JSON()
	}
	return r.body
}

// objectBody is a kube.DecodedBody.
type objectBody struct {
	object *store.Version
	read   int
}

func (b *objectBody) Object() *kube.Object { return &kube.Object{Object: managed.Whole(b.object)} }

func (b *objectBody) Read(buffer []byte) (int, error) {
	unread := b.object.JSON()[b.read:]
	if len(unread) == 0 {
		return 0, io.EOF
	}
	n := copy(buffer, unread)
	b.read += n
	return n, nil
}

func (*objectBody) Close() error { return nil }

// RoundTrip serves a request in memory, whatever its scheme and host.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		defer func() { _ = request.Body.Close() }()
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if s.isClosed() {
		return nil, errClosed
	}
	header := http.Header{}
	answer := s.serve(request, header)
	response := &http.Response{
		Status: strconv.Itoa(answer.code) + " " + http.StatusText(answer.code), StatusCode: answer.code,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: header, Request: request,
		Body: answer.stream, ContentLength: -1,
	}
	if answer.object != nil && request.Header.Get("Prefer") == kube.PreferDecoded {
		response.Body = &objectBody{object: answer.object}
	} else if answer.stream == nil {
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(answer.bytes())), int64(len(answer.bytes()))
	}
	return response, nil
}

// ServeHTTP serves a request that came over a connection.
func (s *Server) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	if s.isClosed() {
		http.Error(writer, errClosed.Error(), http.StatusServiceUnavailable)
		return
	}
	answer := s.serve(request, writer.Header())
	if answer.stream != nil && upgrade.IsWebSocket(request) {
		upgrade.ServeEvents(writer, request, answer.stream)
		return
	}
	writer.WriteHeader(answer.code)
	if answer.stream == nil {
		_, _ = writer.Write(answer.bytes()) // A client that has gone needs no answer.
		return
	}
	defer func() { _ = answer.stream.Close() }()
	controller, buffer := http.NewResponseController(writer), make([]byte, 32<<10)
	for controller.Flush() == nil {
		n, readErr := answer.stream.Read(buffer)
		if _, err := writer.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

func (s *Server) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

func (s *Server) serve(request *http.Request, header http.Header) reply {
	c := &call{Server: s, ctx: request.Context(), header: request.Header, query: request.URL.Query()}
	answer, err := c.route(request)
	if err != nil {
		status := statusOf(err)
		answer = statusReply(int(status.Code), status)
		if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
			header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
		}
	}
	header["Content-Type"] = []string{answer.contentType}
	for _, text := range c.warnings {
		if warning, err := utilnet.NewWarningHeader(299, "", text); err == nil {
			header.Add("Warning", warning)
		}
	}
	return answer
}

func readBody(request *http.Request) ([]byte, error) {
	body, err := httpbody.Read(request.Body, request.ContentLength, httpbody.APILimit)
	switch {
	case httpbody.IsTooLarge(err):
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", httpbody.APILimit))
	case err != nil:
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return body, nil
}

func statusOf(err error) *metav1.Status {
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: err.Error()}
	if known := apierrors.APIStatus(nil); errors.As(err, &known) {
		status = known.Status()
	}
	status.APIVersion, status.Kind = "v1", "Status"
	return &status
}

// statusReply is always JSON, which every client reads.
func statusReply(code int, status *metav1.Status) reply {
	status.APIVersion, status.Kind = "v1", "Status"
	body, _ := json.Marshal(status) // A Status holds only strings and numbers.
	return reply{code: code, contentType: runtime.ContentTypeJSON, body: body}
}

func refusal(code int32, reason metav1.StatusReason, format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: code, Reason: reason, Message: fmt.Sprintf(format, args...),
	}}
}

// notImplemented refuses what a real server does and this one does not.
func notImplemented(what string) error {
	return refusal(http.StatusNotImplemented, "NotImplemented", "Rehearse's in-memory API does not implement %s; use a real cluster for it", what)
}
