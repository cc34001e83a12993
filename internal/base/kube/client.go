package kube

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
)

// Host stands in URLs for a server that is reached through a transport of its own.
const Host = "api.rehearse.invalid"

// Client calls an API server through a transport that knows where the server is. Refusals come
// back as errors of k8s.io/apimachinery/pkg/api/errors.
type Client struct {
	Transport http.RoundTripper
	// Manager is the user agent, and so the field manager of the client's writes.
	Manager string
	// Strict makes the server refuse unknown and duplicate fields.
	Strict bool
	// SharedReplies says that the caller never changes an object that it gets back, so a server in
	// this process may hand over its own instead of JSON.
	SharedReplies bool
}

// PreferDecoded is the Prefer header that asks for a DecodedBody. Other servers ignore it.
const PreferDecoded = "rehearse-decoded"

// DecodedBody is the body of a response whose object needs no parsing.
type DecodedBody interface {
	io.ReadCloser
	Object() *Object
}

// Path returns the URL path of an object, or with no name that of a collection.
func (r Resource) Path(namespace, name, subresource string) string {
	path := "/apis/" + r.Group + "/" + r.Version
	if r.Group == "" {
		path = "/api/" + r.Version
	}
	if r.Namespaced && namespace != "" {
		path += "/namespaces/" + namespace
	}
	path += "/" + r.Plural
	for _, segment := range [...]string{name, subresource} {
		if segment != "" {
			path += "/" + segment
		}
	}
	return path
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) (*Object, error) {
	return c.object(ctx, call{method: http.MethodGet, path: resource.Path(namespace, name, "")})
}

// List reads the objects that match a label selector, in one namespace or with "" in all.
func (c *Client) List(ctx context.Context, resource Resource, namespace, selector string) ([]*Object, error) {
	request := call{method: http.MethodGet, path: resource.Path(namespace, "", "")}
	if selector != "" {
		request.query = url.Values{"labelSelector": {selector}}
	}
	body, err := c.send(ctx, request)
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []map[string]any `json:"items"`
	}
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	objects := make([]*Object, len(list.Items))
	for i, item := range list.Items {
		objects[i] = &unstructured.Unstructured{Object: item}
		objects[i].SetAPIVersion(resource.APIVersion())
		objects[i].SetKind(resource.Kind)
	}
	return objects, nil
}

// Create stores a new object.
func (c *Client) Create(ctx context.Context, resource Resource, object *Object) (*Object, error) {
	return c.write(ctx, http.MethodPost, resource.Path(object.GetNamespace(), "", ""), object)
}

// Update replaces an object, or one of its subresources.
func (c *Client) Update(ctx context.Context, resource Resource, object *Object, subresource string) (*Object, error) {
	return c.write(ctx, http.MethodPut, resource.Path(object.GetNamespace(), object.GetName(), subresource), object)
}

// Builtin is a pointer to the API type of a built-in kind. It travels as protobuf, which is far
// cheaper than JSON to write and read.
type Builtin interface {
	metav1.Object
	Marshal() ([]byte, error)
}

// CreateBuiltin is Create for a typed object.
func (c *Client) CreateBuiltin(ctx context.Context, resource Resource, object Builtin) (*Object, error) {
	return c.writeBuiltin(ctx, http.MethodPost, resource.Path(object.GetNamespace(), "", ""), resource, object)
}

// UpdateBuiltin is Update for a typed object.
func (c *Client) UpdateBuiltin(ctx context.Context, resource Resource, object Builtin, subresource string) (*Object, error) {
	return c.writeBuiltin(ctx, http.MethodPut, resource.Path(object.GetNamespace(), object.GetName(), subresource), resource, object)
}

func (c *Client) writeBuiltin(ctx context.Context, method, path string, resource Resource, object Builtin) (*Object, error) {
	message, err := object.Marshal()
	if err != nil {
		return nil, err
	}
	return c.object(ctx, call{
		method: method, path: path, query: c.writeQuery(), contentType: runtime.ContentTypeProtobuf,
		body: WrapProtobuf(resource.APIVersion(), resource.Kind, message),
	})
}

// Patch is the body of a patch request and where it applies.
type Patch struct {
	Type        types.PatchType
	Body        []byte
	Subresource string
}

// Patch changes an object. A server-side apply takes the fields that others manage.
func (c *Client) Patch(ctx context.Context, resource Resource, namespace, name string, patch Patch) (*Object, error) {
	query := c.writeQuery()
	if patch.Type == types.ApplyPatchType {
		query.Set("fieldManager", c.Manager)
		query.Set("force", "true")
	}
	return c.object(ctx, call{
		method: http.MethodPatch, path: resource.Path(namespace, name, patch.Subresource),
		query: query, contentType: string(patch.Type), body: patch.Body,
	})
}

// Delete asks for an object's deletion.
func (c *Client) Delete(ctx context.Context, resource Resource, namespace, name string, options metav1.DeleteOptions) error {
	options.APIVersion, options.Kind = "v1", "DeleteOptions"
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	_, err = c.send(ctx, call{method: http.MethodDelete, path: resource.Path(namespace, name, ""), body: body})
	return err
}

// HasColumn reports whether the table of a kind has a column. A server builds that together with the kind's schema and
// converter, so a new column shows that it has begun to use a new CRD.
func (c *Client) HasColumn(ctx context.Context, resource Resource, namespace, column string) (bool, error) {
	table, err := (&Client{Transport: c.Transport}).send(ctx, call{
		method: http.MethodGet, path: resource.Path(namespace, "", ""), query: url.Values{"limit": {"1"}}, accept: "application/json;as=Table;g=meta.k8s.io;v=v1",
	})
	return bytes.Contains(table, []byte(`"`+column+`"`)), err
}

func (c *Client) writeQuery() url.Values {
	if c.Strict {
		return url.Values{"fieldValidation": {metav1.FieldValidationStrict}}
	}
	return url.Values{}
}

func (c *Client) write(ctx context.Context, method, path string, object *Object) (*Object, error) {
	body, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	return c.object(ctx, call{method: method, path: path, query: c.writeQuery(), body: body})
}

func (c *Client) object(ctx context.Context, request call) (*Object, error) {
	response, err := c.roundTrip(ctx, request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if decoded, isDecoded := response.Body.(DecodedBody); isDecoded {
		return decoded.Object(), nil
	}
	body, err := readReply(response)
	if err != nil {
		return nil, err
	}
	return Decode(body)
}

// Decode parses an object's JSON, keeping whole numbers as int64.
func Decode(body []byte) (*Object, error) {
	object := &Object{}
	if err := json.Unmarshal(body, &object.Object); err != nil {
		return nil, err
	}
	return object, nil
}

type call struct {
	method, path        string
	query               url.Values
	accept, contentType string
	body                []byte
}

func (c *Client) send(ctx context.Context, call call) ([]byte, error) {
	response, err := c.roundTrip(ctx, call)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return readReply(response)
}

func (c *Client) roundTrip(ctx context.Context, call call) (*http.Response, error) {
	target := url.URL{Scheme: "http", Host: Host, Path: call.path, RawQuery: call.query.Encode()}
	request, err := http.NewRequestWithContext(ctx, call.method, target.String(), bytes.NewReader(call.body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", cmp.Or(call.accept, "application/json"))
	request.Header.Set("User-Agent", cmp.Or(c.Manager, "rehearse"))
	if call.body != nil {
		request.Header.Set("Content-Type", cmp.Or(call.contentType, "application/json"))
	}
	if c.SharedReplies {
		request.Header.Set("Prefer", PreferDecoded)
	}
	return c.Transport.RoundTrip(request)
}

func readReply(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, Refusal(response.StatusCode, body)
	}
	return body, nil
}

// Refusal turns the body of a failed response into the server's error.
func Refusal(code int, body []byte) *apierrors.StatusError {
	var status metav1.Status
	if err := json.Unmarshal(body, &status); err == nil && status.Kind == "Status" {
		return &apierrors.StatusError{ErrStatus: status}
	}
	return apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", string(body), 0, true)
}
