package fakes

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// tracker is a clientset's ObjectTracker on an API server. Tests use a tracker to arrange what the
// code under test will find, so its writes are of whole fixtures, status included.
type tracker struct {
	// ctx tells the scheduler that the clientset holds its mutex across each request.
	ctx     context.Context
	dynamic dynamic.Interface
	kinds   []*goKind
	// cluster is nil on any other server.
	cluster *Cluster
}

func newTracker(config *rest.Config, kinds []*goKind) (*tracker, error) {
	// A fake clientset never waits for a rate limiter, and could not while it holds its mutex.
	unlimited := *config
	unlimited.QPS, unlimited.RateLimiter = -1, nil
	client, err := dynamic.NewForConfig(&unlimited)
	if err != nil {
		return nil, err
	}
	own, _ := config.Transport.(transport)
	return &tracker{ctx: kube.WithLockHeld(context.Background()), dynamic: client, kinds: kinds, cluster: own.cluster}, nil
}

func (t *tracker) kindOf(resource schema.GroupVersionResource) (*goKind, error) {
	if i := slices.IndexFunc(t.kinds, func(kind *goKind) bool { return kind.resource == resource }); i >= 0 {
		return t.kinds[i], nil
	}
	return nil, fmt.Errorf("the clientset has no client that lists %s in %s", resource.Resource, resource.GroupVersion())
}

func (t *tracker) decode(resource schema.GroupVersionResource, reply *kube.Object) (runtime.Object, error) {
	kind, err := t.kindOf(resource)
	if err != nil {
		return nil, err
	}
	return decode(reply, kind.object)
}

func (t *tracker) openNamespace(name string) error {
	if t.cluster == nil {
		return nil
	}
	return t.cluster.openNamespace(name)
}

func first[T any](optional []T) (value T) {
	if len(optional) > 0 {
		value = optional[0]
	}
	return value
}

func (t *tracker) Add(object runtime.Object) error {
	if meta.IsListType(object) {
		return t.addList(object)
	}
	for _, kind := range t.kinds {
		if reflect.TypeOf(object) == reflect.PointerTo(kind.object) || object.GetObjectKind().GroupVersionKind() == kind.kind {
			return t.put(kind.resource, object, "", false)
		}
	}
	return fmt.Errorf("the clientset has no client for a %T", object)
}

func (t *tracker) addList(list runtime.Object) error {
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	// client-go's tracker lists in the order of a map.
	name := func(item runtime.Object) string {
		if object, isObject := item.(metav1.Object); isObject {
			return object.GetNamespace() + "/" + object.GetName()
		}
		return ""
	}
	slices.SortStableFunc(items, func(a, b runtime.Object) int { return cmp.Compare(name(a), name(b)) })
	for _, item := range items {
		if err := t.Add(item); err != nil {
			return err
		}
	}
	return nil
}

func (t *tracker) Create(resource schema.GroupVersionResource, object runtime.Object, namespace string, _ ...metav1.CreateOptions) error {
	return t.put(resource, object, namespace, false)
}

func (t *tracker) Update(resource schema.GroupVersionResource, object runtime.Object, namespace string, _ ...metav1.UpdateOptions) error {
	return t.put(resource, object, namespace, true)
}

func (t *tracker) Patch(resource schema.GroupVersionResource, patched runtime.Object, namespace string, _ ...metav1.PatchOptions) error {
	return t.put(resource, patched, namespace, true)
}

func (t *tracker) put(resource schema.GroupVersionResource, object runtime.Object, namespace string, replaces bool) error {
	kind, err := t.kindOf(resource)
	if err != nil {
		return err
	}
	body, err := encode(object, resource.GroupVersion().String())
	if err != nil {
		return err
	}
	if namespace = cmp.Or(namespace, body.GetNamespace()); !kind.namespaced {
		namespace = ""
	}
	if body.GetName() == "" || kind.namespaced && namespace == "" {
		return apierrors.NewBadRequest(fmt.Sprintf("%s %q in namespace %q lacks a name or a namespace", kind.kind.Kind, body.GetName(), namespace))
	}
	body.SetNamespace(namespace)
	if t.cluster != nil {
		return t.cluster.seed(resource, body, replaces)
	}
	return t.request(kind, body, replaces)
}

// request stores a fixture as well as ordinary requests can.
func (t *tracker) request(kind *goKind, body *kube.Object, replaces bool) (err error) {
	client, stored := t.dynamic.Resource(kind.resource).Namespace(body.GetNamespace()), (*kube.Object)(nil)
	if replaces {
		stored, err = client.Update(t.ctx, body, metav1.UpdateOptions{})
	} else {
		body.SetResourceVersion("")
		stored, err = client.Create(t.ctx, body, metav1.CreateOptions{})
	}
	if status, _ := body.Object["status"].(map[string]any); err == nil && kind.hasStatus && len(status) > 0 {
		stored.Object["status"] = status
		_, err = client.UpdateStatus(t.ctx, stored, metav1.UpdateOptions{})
	}
	return err
}

func (t *tracker) Apply(resource schema.GroupVersionResource, configuration runtime.Object, namespace string, options ...metav1.PatchOptions) error {
	body, err := encode(configuration, resource.GroupVersion().String())
	if err != nil {
		return err
	}
	patch, err := body.MarshalJSON()
	if err != nil {
		return err
	}
	if err := t.openNamespace(namespace); err != nil {
		return err
	}
	_, err = t.dynamic.Resource(resource).Namespace(namespace).Patch(t.ctx, body.GetName(), types.ApplyPatchType, patch, first(options))
	return err
}

func (t *tracker) Get(resource schema.GroupVersionResource, namespace, name string, options ...metav1.GetOptions) (runtime.Object, error) {
	reply, err := t.dynamic.Resource(resource).Namespace(namespace).Get(t.ctx, name, first(options))
	if err != nil {
		return nil, err
	}
	return t.decode(resource, reply)
}

func (t *tracker) List(resource schema.GroupVersionResource, _ schema.GroupVersionKind, namespace string, options ...metav1.ListOptions) (runtime.Object, error) {
	kind, err := t.kindOf(resource)
	if err != nil {
		return nil, err
	}
	reply, err := t.dynamic.Resource(resource).Namespace(namespace).List(t.ctx, first(options))
	if err != nil {
		return nil, err
	}
	for _, item := range reply.Items {
		item.SetAPIVersion("")
		item.SetKind("")
	}
	return decode(reply, kind.list)
}

func (t *tracker) Delete(resource schema.GroupVersionResource, namespace, name string, options ...metav1.DeleteOptions) error {
	return t.dynamic.Resource(resource).Namespace(namespace).Delete(t.ctx, name, first(options))
}

func (t *tracker) Watch(resource schema.GroupVersionResource, namespace string, options ...metav1.ListOptions) (watch.Interface, error) {
	kind, err := t.kindOf(resource)
	if err != nil {
		return nil, err
	}
	source, err := t.dynamic.Resource(resource).Namespace(namespace).Watch(t.ctx, first(options))
	if err != nil {
		return nil, err
	}
	events := make(chan watch.Event)
	typed := watch.NewProxyWatcher(events)
	go func() {
		defer close(events)
		defer source.Stop()
		forward(source.ResultChan(), events, typed.StopChan(), kind.object)
	}()
	return typed, nil
}

// forward passes events on as a struct type, until either side stops.
func forward(from <-chan watch.Event, to chan<- watch.Event, stop <-chan struct{}, structType reflect.Type) {
	for {
		select {
		case <-stop:
			return
		case event, open := <-from:
			if !open {
				return
			}
			select {
			case <-stop:
				return
			case to <- typedEvent(event, structType):
			}
		}
	}
}

func typedEvent(event watch.Event, structType reflect.Type) watch.Event {
	content, untyped := event.Object.(*kube.Object)
	if !untyped {
		return event
	}
	if event.Type == watch.Error {
		structType = reflect.TypeFor[metav1.Status]()
	}
	object, err := decode(content, structType)
	if err != nil {
		return watch.Event{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus}
	}
	return watch.Event{Type: event.Type, Object: object}
}
