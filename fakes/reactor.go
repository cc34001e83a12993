package fakes

import (
	"cmp"
	"reflect"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// react makes the request that an action stands for. What is no request of the API, such as
// discovery and pod logs, is left to the clientset's own answers.
func (t *tracker) react(action clienttesting.Action) (handled bool, result runtime.Object, err error) {
	client := t.dynamic.Resource(action.GetResource()).Namespace(action.GetNamespace())
	subresource := subresources(action)
	var reply *kube.Object
	switch action := action.(type) {
	case clienttesting.CreateActionImpl:
		result, err = t.create(action)
		return true, result, err
	case clienttesting.UpdateActionImpl:
		result, err = t.update(action, action.Object, action.UpdateOptions)
		return true, result, err
	case clienttesting.ListActionImpl:
		result, err = t.List(action.Resource, action.Kind, action.Namespace, action.ListOptions)
		return true, result, err
	case clienttesting.DeleteActionImpl:
		return true, nil, client.Delete(t.ctx, action.Name, action.DeleteOptions, subresource...)
	case clienttesting.DeleteCollectionActionImpl:
		return true, nil, client.DeleteCollection(t.ctx, action.DeleteOptions, action.ListOptions)
	case clienttesting.GetActionImpl:
		reply, err = client.Get(t.ctx, action.Name, action.GetOptions, subresource...)
	case clienttesting.PatchActionImpl:
		if err = t.openNamespace(action.Namespace); err == nil {
			reply, err = client.Patch(t.ctx, action.Name, action.PatchType, action.Patch, action.PatchOptions, subresource...)
		}
	default:
		return false, nil, nil
	}
	if err != nil {
		return true, nil, err
	}
	if action.GetSubresource() == "scale" {
		result, err = decode(reply, reflect.TypeFor[autoscalingv1.Scale]())
	} else {
		result, err = t.decode(action.GetResource(), reply)
	}
	return true, result, err
}

func subresources(action clienttesting.Action) []string {
	if action.GetSubresource() == "" {
		return nil
	}
	return []string{action.GetSubresource()}
}

// foreignVersions are those of the subresources whose body is of another group than their object.
var foreignVersions = map[string]string{"scale": "autoscaling/v1", "eviction": "policy/v1", "token": "authentication.k8s.io/v1"}

func bodyOf(action clienttesting.Action, object runtime.Object) (*kube.Object, error) {
	return encode(object, cmp.Or(foreignVersions[action.GetSubresource()], action.GetResource().GroupVersion().String()))
}

func (t *tracker) create(action clienttesting.CreateActionImpl) (runtime.Object, error) {
	if action.Subresource == "finalize" {
		return t.update(action, action.Object, metav1.UpdateOptions{})
	}
	body, err := bodyOf(action, action.Object)
	if err != nil {
		return nil, err
	}
	if action.Name != "" {
		body.SetName(action.Name)
	}
	if err := t.openNamespace(action.Namespace); err != nil {
		return nil, err
	}
	reply, err := t.dynamic.Resource(action.Resource).Namespace(action.Namespace).Create(t.ctx, body, action.CreateOptions, subresources(action)...)
	switch {
	case err != nil:
		return nil, err
	case reply.GetKind() == "Status":
		return action.Object, nil
	}
	return decode(reply, reflect.TypeOf(action.Object).Elem())
}

func (t *tracker) update(action clienttesting.Action, object runtime.Object, options metav1.UpdateOptions) (runtime.Object, error) {
	body, err := bodyOf(action, object)
	if err != nil {
		return nil, err
	}
	reply, err := t.dynamic.Resource(action.GetResource()).Namespace(action.GetNamespace()).Update(t.ctx, body, options, subresources(action)...)
	if err != nil {
		return nil, err
	}
	return decode(reply, reflect.TypeOf(object).Elem())
}

func (t *tracker) reactToWatch(action clienttesting.Action) (bool, watch.Interface, error) {
	watching, _ := action.(clienttesting.WatchActionImpl)
	events, err := t.Watch(action.GetResource(), action.GetNamespace(), watching.ListOptions)
	return true, events, err
}

// encode returns a typed object as a request's body. Its kind is the name of its type.
func encode(object runtime.Object, apiVersion string) (*kube.Object, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	body := &kube.Object{Object: content}
	if _, untyped := object.(runtime.Unstructured); !untyped {
		body.SetAPIVersion(apiVersion)
		body.SetKind(reflect.TypeOf(object).Elem().Name())
	}
	return body, nil
}

// decode returns a reply as a struct type. As from a real clientset, it has no apiVersion or kind.
func decode(reply runtime.Unstructured, structType reflect.Type) (runtime.Object, error) {
	object, content := newObject(structType), reply.UnstructuredContent()
	delete(content, "apiVersion")
	delete(content, "kind")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, object); err != nil {
		return nil, err
	}
	return object, nil
}
