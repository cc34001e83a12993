package tap

import (
	"bytes"
	"encoding/binary"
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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/history"
)

// identity is the little that the tap reads of most objects.
type identity struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Namespace         string    `json:"namespace"`
		Name              string    `json:"name"`
		UID               types.UID `json:"uid"`
		ResourceVersion   string    `json:"resourceVersion"`
		DeletionTimestamp string    `json:"deletionTimestamp"`
	} `json:"metadata"`
}

// identify reads what it can: a body that is no object has an empty identity.
func identify(body []byte) identity {
	var found identity
	_ = json.Unmarshal(body, &found)
	return found
}

var protobufPrefix = []byte("k8s\x00")

func nameIn(body []byte) string {
	if !bytes.HasPrefix(body, protobufPrefix) {
		return identify(body).Metadata.Name
	}
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return ""
	}
	name, _ := meta.NewAccessor().Name(object)
	return name
}

func deleteOptions(body []byte, query url.Values) metav1.DeleteOptions {
	var options metav1.DeleteOptions
	// The server refuses a body that cannot be read.
	if bytes.HasPrefix(body, protobufPrefix) {
		_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(body, nil, &options)
	} else {
		_ = json.Unmarshal(body, &options)
	}
	if policy := query.Get("propagationPolicy"); policy != "" {
		options.PropagationPolicy = new(metav1.DeletionPropagation(policy))
	}
	return options
}

func terminatingIn(body []byte) []types.UID {
	if !bytes.Contains(body, []byte(`"deletionTimestamp"`)) {
		return nil
	}
	var reply struct {
		identity
		Items []identity `json:"items"`
	}
	if json.Unmarshal(body, &reply) != nil {
		return nil
	}
	var uids []types.UID
	for _, object := range append(reply.Items, reply.identity) {
		if object.Metadata.DeletionTimestamp != "" {
			uids = append(uids, object.Metadata.UID)
		}
	}
	return uids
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

// toProtobuf converts an object of a built-in kind.
func toProtobuf(body []byte) ([]byte, error) {
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, err
	}
	return runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), object)
}

func protobufFrame(sent frame) ([]byte, error) {
	object, err := toProtobuf(sent.Object)
	if err != nil {
		return nil, err
	}
	event, err := (&metav1.WatchEvent{Type: string(sent.Type), Object: runtime.RawExtension{Raw: object}}).Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...), err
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
func (l *Line) refuse(call *apiCall, refusal *apierrors.StatusError) *http.Response {
	call.record.Code, call.record.Error = int(refusal.Status().Code), refusal.Error()
	l.record(history.Entry{Request: call.record})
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
	if t.config.Clock == history.Real || call.record.Verb != "create" || !call.record.Key.IsEvent() || attempt > attempts {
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
