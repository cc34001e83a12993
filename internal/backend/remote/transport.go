package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/rehearse/rehearse/internal/base/kube"
)

var requestParser = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// connections are the subresources that reach into a pod, and write nothing.
var connections = []string{"attach", "exec", "portforward", "proxy"}

// RoundTrip forwards a request once its kind is followed, and notes what it writes.
func (r *run) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	info, err := requestParser.NewRequestInfo(request)
	if err != nil || !info.IsResourceRequest {
		return r.server.RoundTrip(request)
	}
	resource, served := r.resolve(ctx, info)
	if !served || !slices.Contains(resource.Verbs, "watch") {
		return r.server.RoundTrip(request)
	}
	f, err := r.follow(ctx, resource)
	if err != nil {
		return nil, err
	}
	if request.Method == http.MethodGet || request.URL.Query().Has("dryRun") || slices.Contains(connections, info.Subresource) {
		return r.server.RoundTrip(request)
	}
	if err := r.followWorkloads(ctx, resource); err != nil {
		return nil, err
	}
	return r.write(request, info, f)
}

func (r *run) resolve(ctx context.Context, info *apirequest.RequestInfo) (kube.Resource, bool) {
	group := info.APIGroup
	if group == "events.k8s.io" {
		// Both Event APIs are views of the same objects.
		group = ""
	}
	r.mutex.Lock()
	resource, served := r.kinds.ForPlural(group, info.Resource)
	mayBeNew := len(r.changedCRDs) > 0
	r.mutex.Unlock()
	if served || !mayBeNew {
		return resource, served
	}
	// Discovery lags behind what is served, so this asks the CRD.
	crd, err := r.server.getCRD(ctx, info.Resource+"."+group)
	if err != nil {
		return kube.Resource{}, false
	}
	resource = kube.Resource{
		Group: group, Version: info.APIVersion, Kind: crd.Spec.Names.Kind, Plural: info.Resource,
		Namespaced: crd.Spec.Scope == "Namespaced", Verbs: []string{"delete", "list", "watch"},
	}
	if !apihelpers.HasServedCRDVersion(crd, info.APIVersion) {
		return kube.Resource{}, false
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.kinds = kube.NewCatalog(append(slices.Clone(r.kinds.Preferred()), resource))
	return resource, true
}

func (r *run) write(request *http.Request, info *apirequest.RequestInfo, f *follower) (*http.Response, error) {
	key := f.resource.Key(info.Namespace, info.Name)
	r.mutex.Lock()
	if r.closed {
		r.mutex.Unlock()
		return nil, errClosed
	}
	inside := slices.Contains(r.namespaces, key.Namespace)
	r.writes.Add(1)
	f.writing++
	r.mutex.Unlock()

	var reply *metav1.PartialObjectMetadata
	refused := false
	defer func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		f.writing--
		if !refused {
			f.noteWrite(request.Method, reply)
		}
		r.writes.Done()
	}()

	ctx := request.Context()
	if !inside {
		// Only the reply tells what Close must delete, so it is awaited even if the caller gives up.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
		if f.resource.GroupKind() == crds.GroupKind() && !r.mayChangeCRD(info) {
			refused = true
			return forbidden(request, key)
		}
		if err := r.adoptTargets(ctx, f, key, request); err != nil {
			return nil, err
		}
	}
	response, err := r.server.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if response.StatusCode >= http.StatusMultipleChoices {
		// A timeout leaves open whether the write happened, and a DeleteCollection can fail halfway.
		refused = response.StatusCode < http.StatusInternalServerError && info.Verb != "deletecollection"
		return response, nil
	}
	reply = metadataOf(body)
	if !inside && response.StatusCode == http.StatusCreated && info.Subresource == "" && reply != nil {
		if err := r.claim(ctx, f, reply); err != nil {
			return nil, err
		}
	}
	return response, nil
}

// noteWrite records what Sync must wait for. The write that removes an object need not tell at which
// revision it did so.
func (f *follower) noteWrite(method string, reply *metav1.PartialObjectMetadata) {
	if method == http.MethodDelete || reply == nil || reply.DeletionTimestamp != nil || reply.ResourceVersion == "" {
		f.unclear++
		return
	}
	f.written = max(f.written, parseRevision(reply.ResourceVersion))
}

// mayChangeCRD keeps a run from changing a CRD that was in a shared cluster before it.
func (r *run) mayChangeCRD(info *apirequest.RequestInfo) bool {
	ours := r.server.definitions.release(info.Name)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.changedCRDs = append(r.changedCRDs, info.Name)
	defined := schema.ParseGroupResource(info.Name)
	_, existed := r.catalog.ForPlural(defined.Group, defined.Resource)
	return ours || !existed && info.Verb != "deletecollection"
}

func forbidden(request *http.Request, key kube.Key) (*http.Response, error) {
	status := apierrors.NewForbidden(schema.GroupResource{Group: crds.Group, Resource: crds.Plural}, key.Name,
		errors.New("a run may not change a CRD that Rehearse did not install")).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	body, err := json.Marshal(status)
	return &http.Response{
		StatusCode: http.StatusForbidden, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)), Request: request,
	}, err
}

// adoptTargets adds the targets of a write to the run's objects, and reports their present state.
func (r *run) adoptTargets(ctx context.Context, f *follower, key kube.Key, request *http.Request) error {
	if key.Name != "" {
		return r.adopt(ctx, f, key)
	}
	if request.Method != http.MethodDelete {
		return nil
	}
	query := request.URL.Query()
	selectors := url.Values{"labelSelector": query["labelSelector"], "fieldSelector": query["fieldSelector"]}
	// If the server refuses this list, it refuses the deletion too.
	found, _ := r.server.list(ctx, f.resource, area{namespace: key.Namespace}, selectors, onlyMetadata)
	for _, object := range found.objects {
		if err := r.adopt(ctx, f, kube.KeyOf(object)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) adopt(ctx context.Context, f *follower, key kube.Key) error {
	r.mutex.Lock()
	last, met := f.known[key]
	r.elsewhere[key] = true
	r.mutex.Unlock()
	if met && !last.gone {
		return nil
	}
	object, err := r.server.client.Get(ctx, f.resource, key.Namespace, key.Name)
	if refusal := (*apierrors.StatusError)(nil); errors.As(err, &refusal) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", key, err)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	f.observe(watch.Added, object, revisionOf(object))
	r.notifyProgress()
	return nil
}

// claim records that the run created an object outside its namespaces.
func (r *run) claim(ctx context.Context, f *follower, created *metav1.PartialObjectMetadata) error {
	key := f.resource.Key(created.Namespace, created.Name)
	isNamespace := key.GroupKind() == namespaces.GroupKind()
	r.mutex.Lock()
	r.made = append(r.made, createdObject{Resource: f.resource, Namespace: key.Namespace, Name: key.Name, UID: created.UID})
	r.server.watchdog.Update(func(left *leftovers) { left.Made = r.made })
	if isNamespace && !slices.Contains(r.namespaces, key.Name) {
		r.namespaces = append(r.namespaces, key.Name)
	}
	followers := slices.Collect(maps.Values(r.followers))
	r.mutex.Unlock()

	if err := r.adopt(ctx, f, key); err != nil || !isNamespace || !r.server.realControllers {
		return err
	}
	// Real controllers fill a new namespace at once, so the watches may have passed over something.
	var group errgroup.Group
	for _, other := range followers {
		if other.resource.Namespaced {
			group.Go(func() error { return other.refresh(ctx, []area{{namespace: key.Name}}, "0") })
		}
	}
	return group.Wait()
}

// metadataOf returns the metadata of the object in a reply, or nil if there is none.
func metadataOf(body []byte) *metav1.PartialObjectMetadata {
	metadata := &metav1.PartialObjectMetadata{}
	var err error
	if envelope, isProtobuf := bytes.CutPrefix(body, kube.ProtobufPrefix); isProtobuf {
		// Every object has its metadata in the same field.
		var unknown runtime.Unknown
		if err = unknown.Unmarshal(envelope); err == nil {
			err = metadata.Unmarshal(unknown.Raw)
		}
	} else {
		err = json.Unmarshal(body, metadata)
	}
	if err != nil || metadata.UID == "" {
		return nil
	}
	return metadata
}
