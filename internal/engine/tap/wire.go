package tap

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

func deleteOptions(body []byte, query url.Values) metav1.DeleteOptions {
	var options metav1.DeleteOptions
	// The server refuses a body that cannot be read.
	if bytes.HasPrefix(body, kube.ProtobufPrefix) {
		_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(body, nil, &options)
	} else {
		_ = json.Unmarshal(body, &options)
	}
	if policy := query.Get("propagationPolicy"); policy != "" {
		options.PropagationPolicy = new(metav1.DeletionPropagation(policy))
	}
	return options
}

var binaryToJSON = strings.NewReplacer(runtime.ContentTypeProtobuf, runtime.ContentTypeJSON, runtime.ContentTypeCBOR, runtime.ContentTypeJSON)

// askForJSON makes a request's reply readable to the tap, and reports whether the caller takes
// nothing but protobuf.
func askForJSON(header http.Header) (protobufOnly bool) {
	accept := header.Get("Accept")
	if accept != "" {
		header.Set("Accept", binaryToJSON.Replace(accept))
	}
	return strings.Contains(accept, runtime.ContentTypeProtobuf) && !strings.Contains(accept, "json") && !strings.Contains(accept, "*/*")
}

// watchesInProtobuf reports whether a watch may keep the protobuf that its caller prefers, which
// is far cheaper to decode. Faults add frames of their own, so the tap must know all of the kind.
func (t *Tap) watchesInProtobuf(call *apiCall) bool {
	accept := call.http.Header.Get("Accept")
	return t.config.Mirrored && call.record.Verb == "watch" && strings.HasPrefix(accept, runtime.ContentTypeProtobuf) &&
		!strings.Contains(accept, "as=") && scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(call.resource.APIVersion(), call.resource.Kind))
}

// toProtobuf converts an object of a built-in kind.
func toProtobuf(body []byte) ([]byte, error) {
	if bytes.HasPrefix(body, kube.ProtobufPrefix) {
		return body, nil
	}
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, err
	}
	return runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), object)
}

// reply gives a response its body, in a form that the caller takes.
func (c *apiCall) reply(response *http.Response, body []byte) *http.Response {
	if c.protobufOnly {
		if converted, err := toProtobuf(body); err == nil {
			body = converted
			response.Header.Set("Content-Type", runtime.ContentTypeProtobuf)
		}
	}
	response.Header.Del("Content-Length")
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response
}

func jsonResponse(request *http.Request, code int, body []byte) *http.Response {
	return &http.Response{
		StatusCode: code, Status: strconv.Itoa(code) + " " + http.StatusText(code), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Request: request,
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}

func statusJSON(refusal *apierrors.StatusError) []byte {
	status := refusal.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	body, _ := json.Marshal(status) // A Status always encodes.
	return body
}

// refuse answers in the server's place.
func (c *Connection) refuse(call *apiCall, refusal *apierrors.StatusError) *http.Response {
	call.record.Code, call.record.Error = int(refusal.Status().Code), refusal.Error()
	c.record(history.Entry{Request: call.record})
	body := statusJSON(refusal)
	return call.reply(jsonResponse(call.http, call.record.Code, body), body)
}

func (c *apiCall) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: c.resource.Group, Resource: c.resource.Plural}
}

// deniedError words a refusal as the RBAC authorizer does.
type deniedError struct {
	request    *history.Request
	controller string
}

func (e deniedError) Error() string {
	resource, scope := e.request.Resource, "at the cluster scope"
	if e.request.Subresource != "" {
		resource += "/" + e.request.Subresource
	}
	if e.request.Key.Namespace != "" {
		scope = fmt.Sprintf("in the namespace %q", e.request.Key.Namespace)
	}
	return fmt.Sprintf("User %q cannot %s resource %q in API group %q %s", e.controller, e.request.Verb, resource, e.request.Key.Group, scope)
}

// renameEvent gives an Event a new name after a clash, and reports whether to try again. Recorders
// name Events by the nanosecond, which is unique on a real clock and not on the virtual one.
func (t *Tap) renameEvent(call *apiCall, attempt int) bool {
	const attempts = 200
	if !t.config.Clock.Virtual() || call.record.Verb != "create" || !call.record.Key.IsEvent() || attempt > attempts {
		return false
	}
	event, _, err := scheme.Codecs.UniversalDeserializer().Decode(call.body, nil, nil)
	if err != nil {
		return false
	}
	name := call.record.Key.Name
	dot := strings.LastIndex(name, ".")
	nanoseconds, err := strconv.ParseInt(name[dot+1:], 16, 64)
	if dot < 0 || err != nil || nanoseconds < 1e17 {
		return false
	}
	call.record.Key.Name = fmt.Sprintf("%s.%x", name[:dot], nanoseconds+1)
	if meta.NewAccessor().SetName(event, call.record.Key.Name) != nil {
		return false
	}
	call.http.Header.Set("Content-Type", runtime.ContentTypeJSON)
	call.body, err = json.Marshal(event)
	return err == nil
}
