package apiserver

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/discovery"
	"github.com/rehearse/rehearse/internal/backend/apiserver/openapi"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// call is one request on its way through the server.
type call struct {
	*Server
	ctx    context.Context
	header http.Header
	query  url.Values
	body   []byte
	format format

	kind                         *strategy.Kind
	namespace, name, subresource string

	// These are the options of a write.
	dryRun          bool
	manager         string
	fieldValidation string
	// internal is set on the server's own writes, which pass no admission.
	internal bool

	warnings []string
	// sentColumns is set once a watch has sent a table, whose successors leave the columns out.
	sentColumns bool
}

func (c *call) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(c.warnings, warning) {
			c.warnings = append(c.warnings, warning)
		}
	}
}

var (
	errNoSuchPath = apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
	errNoSuchVerb = apierrors.NewGenericServerResponse(http.StatusMethodNotAllowed, "", schema.GroupResource{}, "", "", 0, false)
)

func (c *call) route(request *http.Request) (reply, error) {
	path := strings.Trim(request.URL.Path, "/")
	steps := strings.Split(path, "/")
	var version schema.GroupVersion
	switch {
	case steps[0] == "api" && len(steps) > 2:
		version.Version, steps = steps[1], steps[2:]
	case steps[0] == "apis" && len(steps) > 3:
		version.Group, version.Version, steps = steps[1], steps[2], steps[3:]
	default:
		return c.document(request.Method, "/"+path)
	}
	watching := steps[0] == "watch" && len(steps) > 1
	if watching {
		steps = steps[1:]
	}
	if err := c.locate(version, steps); err != nil {
		return reply{}, err
	}
	verb := c.verb(request.Method, watching)
	if err := c.checkVerb(verb); err != nil {
		return reply{}, err
	}
	if err := c.authorize(verb); err != nil {
		return reply{}, err
	}
	if c.kind.Deprecation != "" {
		c.warn(c.kind.Deprecation)
	}
	var err error
	if c.body, err = readBody(request); err != nil {
		return reply{}, err
	}
	if c.format, err = negotiate(c.header.Get("Accept"), c.bodyKind(), verb); err != nil {
		return reply{}, err
	}
	return c.dispatch(verb)
}

func (c *call) dispatch(verb string) (reply, error) {
	switch verb {
	case "get":
		return c.get()
	case "list":
		return c.list()
	case "watch":
		return c.watch()
	case "create":
		return c.create()
	case "update":
		return c.update()
	case "patch":
		return c.patch()
	case "delete":
		return c.delete()
	default:
		return c.deleteCollection()
	}
}

// locate reads [namespaces NAMESPACE] PLURAL [NAME [SUBRESOURCE ...]].
func (c *call) locate(version schema.GroupVersion, steps []string) error {
	if steps[0] == "namespaces" && len(steps) > 2 && steps[2] != "status" && steps[2] != "finalize" {
		c.namespace, steps = steps[1], steps[2:]
	}
	c.kind = c.registry.Load().byResource[version.WithResource(steps[0])]
	if c.kind == nil || c.namespace != "" && !c.kind.Namespaced {
		return errNoSuchPath
	}
	if len(steps) == 1 {
		return nil
	}
	c.name = steps[1]
	if len(steps) > 2 {
		c.subresource = steps[2]
	}
	if c.kind.Namespaced && c.namespace == "" || len(steps) > 3 && c.subresource != "proxy" {
		return errNoSuchPath
	}
	if problems := content.IsPathSegmentName(c.name); len(problems) > 0 {
		return apierrors.NewBadRequest("Name parameter invalid: \"" + c.name + "\": " + strings.Join(problems, ";"))
	}
	return nil
}

func (c *call) verb(method string, watching bool) string {
	switch collection := c.name == ""; {
	case method == http.MethodGet && (watching || collection && isTrue(c.query["watch"])):
		return "watch"
	case method == http.MethodGet && collection:
		return "list"
	case method == http.MethodGet:
		return "get"
	case collection && c.kind.Namespaced && c.namespace == "":
		return ""
	case method == http.MethodPost && (collection || c.subresource != ""):
		return "create"
	case method == http.MethodDelete && collection:
		return "deletecollection"
	case collection:
		return ""
	case method == http.MethodPut:
		return "update"
	case method == http.MethodPatch, method == http.MethodDelete:
		return strings.ToLower(method)
	default:
		return ""
	}
}

func isTrue(values []string) (truth bool) {
	_ = runtime.Convert_Slice_string_To_bool(&values, &truth, nil) // It takes every string.
	return truth
}

func (c *call) checkVerb(verb string) error {
	verbs := c.kind.Verbs
	if c.subresource != "" {
		all := discovery.Subresources(c.kind)
		i := slices.IndexFunc(all, func(action strategy.Action) bool { return action.Name == c.subresource })
		switch {
		case i < 0 && c.kind.IsCustom():
			return apierrors.NewNotFound(c.kind.Resource(), c.name)
		case i < 0:
			return errNoSuchPath
		case c.bodyKind() == nil:
			return notImplemented(c.kind.Plural + "/" + c.subresource)
		}
		verbs = all[i].Verbs
	}
	switch {
	case slices.Contains(verbs, verb):
		return nil
	case c.kind.IsCustom():
		return apierrors.NewMethodNotSupported(c.kind.Resource(), verb)
	default:
		return errNoSuchVerb
	}
}

// bodyKind returns the kind of what is sent and answered, or nil for an action that is not served.
func (c *call) bodyKind() *strategy.Kind {
	if c.subresource == "" || c.kind.Part(c.subresource) != nil {
		return c.kind
	}
	return subresourceKinds()[c.subresource]
}

// document serves the paths that name no resource.
func (c *call) document(method, path string) (reply, error) {
	contentType, body := c.registry.Load().discovery().Get(path, c.header.Get("Accept"))
	switch first, _, _ := strings.Cut(path[1:], "/"); first {
	case "healthz", "livez", "readyz":
		contentType, body = "text/plain; charset=utf-8", []byte("ok")
	case "metrics", "logs", "debug", "openid", ".well-known":
		return reply{}, notImplemented(path)
	case "openapi":
		if contentType, body = openapi.Get(c.registry.Load().kinds, path, c.header.Get("Accept")); body == nil && path == "/openapi/v2" {
			return reply{}, notImplemented("OpenAPI v2")
		}
	}
	switch {
	case body == nil:
		return reply{}, errNoSuchPath
	case method != http.MethodGet:
		return reply{}, errNoSuchVerb
	default:
		return reply{code: http.StatusOK, contentType: contentType, body: body}, nil
	}
}

func invalidOptions(kind string, problems field.ErrorList) error {
	if len(problems) == 0 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: kind}, "", problems)
}
