//go:build envtest

package differential

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// fakeClient turns requests into calls of controller-runtime's fake client, set up as its
// documentation advises: it knows every kind, and which have a status subresource.
type fakeClient struct {
	client client.Client
	// unsupported is set by a request that is no call of that client, such as one for a table.
	unsupported atomic.Bool
}

func newFakeClient() *fakeClient {
	known, mapper := runtime.NewScheme(), meta.NewDefaultRESTMapper(nil)
	if err := scheme.AddToScheme(known); err != nil {
		panic(err)
	}
	builder := fake.NewClientBuilder().WithScheme(known).WithRESTMapper(mapper).WithReturnManagedFields().
		WithTypeConverters(applyconfigurations.NewTypeConverter(scheme.Scheme), managedfields.NewDeducedTypeConverter())
	for _, resource := range apiserver.Catalog(crds).Preferred() {
		object := empty(resource)
		mapper.Add(object.GroupVersionKind(), map[bool]meta.RESTScope{true: meta.RESTScopeNamespace, false: meta.RESTScopeRoot}[resource.Namespaced])
		if sets.New(resource.Subresources...).Has("status") {
			builder.WithStatusSubresource(object)
		}
	}
	return &fakeClient{client: builder.Build()}
}

func empty(resource kube.Resource) *kube.Object {
	return &kube.Object{Object: map[string]any{"apiVersion": resource.APIVersion(), "kind": resource.Kind}}
}

var requestParser = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func (s *fakeClient) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", runtime.ContentTypeJSON)
	result, err := s.call(request)
	if err != nil {
		status := apierrors.NewInternalError(err).Status()
		if known := apierrors.APIStatus(nil); errors.As(err, &known) {
			status = known.Status()
		}
		status.APIVersion, status.Kind = "v1", "Status"
		recorder.WriteHeader(int(status.Code))
		result = status
	} else if request.Method == http.MethodPost {
		recorder.WriteHeader(http.StatusCreated)
	}
	_, _ = recorder.Write(encode(result))
	return recorder.Result(), nil
}

func (s *fakeClient) call(request *http.Request) (result any, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("panic: %v", reason)
		}
	}()
	info, err := requestParser.NewRequestInfo(request)
	if err != nil {
		return nil, err
	}
	resource, served := apiserver.Catalog(crds).ForPlural(info.APIGroup, info.Resource)
	accept := cmp.Or(request.Header.Get("Accept"), runtime.ContentTypeJSON)
	if !served || info.Verb == "watch" || accept != runtime.ContentTypeJSON {
		s.unsupported.Store(true)
		return nil, errors.New("not a call of the client")
	}
	resource.Version = info.APIVersion
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	object := empty(resource)
	if (info.Verb == "create" || info.Verb == "update") && info.Subresource != "scale" && info.Subresource != "eviction" {
		if object, err = kube.Decode(body); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	object.SetName(cmp.Or(object.GetName(), info.Name))
	if resource.Namespaced {
		object.SetNamespace(cmp.Or(object.GetNamespace(), info.Namespace))
	}
	if info.Verb == "list" || info.Verb == "delete" || info.Verb == "deletecollection" {
		return s.selectOrDelete(request, info.Verb, object, body)
	}
	return s.readOrWrite(request, info, object, body)
}

func (s *fakeClient) readOrWrite(request *http.Request, info *apirequest.RequestInfo, object *kube.Object, body []byte) (any, error) {
	ctx, query := request.Context(), request.URL.Query()
	manager, dryRun := cmp.Or(query.Get("fieldManager"), "probe"), query["dryRun"]
	patch := client.RawPatch(types.PatchType(request.Header.Get("Content-Type")), body)
	patchOptions := client.PatchOptions{FieldManager: manager, DryRun: dryRun}
	if query.Get("force") == "true" {
		client.ForceOwnership.ApplyToPatch(&patchOptions)
	}
	updateOptions := client.UpdateOptions{FieldManager: manager, DryRun: dryRun}
	part := s.client.SubResource(info.Subresource)
	switch {
	case info.Subresource == "scale" || info.Subresource == "eviction":
		return s.typedSubresource(ctx, info, object, patch, body)
	case info.Verb == "get":
		return object, s.client.Get(ctx, client.ObjectKeyFromObject(object), object)
	case info.Verb == "create" && info.Subresource == "":
		return object, s.client.Create(ctx, object, &client.CreateOptions{FieldManager: manager, DryRun: dryRun})
	case info.Verb == "create":
		return object, part.Create(ctx, object, object)
	case info.Verb == "update" && info.Subresource == "":
		return object, s.client.Update(ctx, object, &updateOptions)
	case info.Verb == "update":
		return object, part.Update(ctx, object, &client.SubResourceUpdateOptions{UpdateOptions: updateOptions})
	case info.Subresource == "":
		return object, s.client.Patch(ctx, object, patch, &patchOptions)
	default:
		return object, part.Patch(ctx, object, patch, &client.SubResourcePatchOptions{PatchOptions: patchOptions})
	}
}

// typedSubresource serves those that the fake client takes only on Go types.
func (s *fakeClient) typedSubresource(ctx context.Context, info *apirequest.RequestInfo, named *kube.Object, patch client.Patch, body []byte) (any, error) {
	var parent client.Object = named
	if typed, err := scheme.Scheme.New(named.GroupVersionKind()); err == nil {
		parent = typed.(client.Object)
	}
	if err := s.client.Get(ctx, client.ObjectKeyFromObject(named), parent); err != nil {
		return nil, err
	}
	part, scale := s.client.SubResource(info.Subresource), &autoscalingv1.Scale{}
	switch info.Verb {
	case "create":
		return metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated}, part.Create(ctx, parent, &policyv1.Eviction{})
	case "get":
		return scale, part.Get(ctx, parent, scale)
	case "update":
		return scale, errors.Join(json.Unmarshal(body, scale), part.Update(ctx, parent, client.WithSubResourceBody(scale)))
	default:
		return scale, part.Patch(ctx, parent, patch, client.WithSubResourceBody(scale))
	}
}

func (s *fakeClient) selectOrDelete(request *http.Request, verb string, object *kube.Object, body []byte) (any, error) {
	ctx, query := request.Context(), request.URL.Query()
	var list metav1.ListOptions
	var options metav1.DeleteOptions
	err := errors.Join(metav1.Convert_url_Values_To_v1_ListOptions(&query, &list, nil), metav1.Convert_url_Values_To_v1_DeleteOptions(&query, &options, nil))
	if len(bytes.TrimSpace(body)) > 0 {
		err = errors.Join(err, json.Unmarshal(body, &options))
	}
	byLabel, labelErr := labels.Parse(list.LabelSelector)
	byField, fieldErr := fields.ParseSelector(list.FieldSelector)
	if err := errors.Join(err, labelErr, fieldErr); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	selection := client.ListOptions{Namespace: object.GetNamespace(), LabelSelector: byLabel, Limit: list.Limit, Continue: list.Continue}
	if !byField.Empty() {
		selection.FieldSelector = byField
	}
	deletion := client.DeleteOptions{
		GracePeriodSeconds: options.GracePeriodSeconds, Preconditions: options.Preconditions, PropagationPolicy: options.PropagationPolicy, DryRun: options.DryRun,
	}
	switch verb {
	case "delete":
		return nil, s.client.Delete(ctx, object, &deletion)
	case "deletecollection":
		return nil, s.client.DeleteAllOf(ctx, object, &client.DeleteAllOfOptions{ListOptions: selection, DeleteOptions: deletion})
	default:
		found := &unstructured.UnstructuredList{}
		found.SetGroupVersionKind(schema.FromAPIVersionAndKind(object.GetAPIVersion(), strings.TrimSuffix(object.GetKind(), "List")+"List"))
		return found, s.client.List(ctx, found, &selection)
	}
}
