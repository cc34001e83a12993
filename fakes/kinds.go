package fakes

import (
	"context"
	"reflect"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clienttesting "k8s.io/client-go/testing"
)

// goKind is one kind that a generated clientset has a client for.
type goKind struct {
	resource schema.GroupVersionResource
	kind     schema.GroupVersionKind
	// object and list are the struct types.
	object, list                    reflect.Type
	namespaced, hasStatus, hasScale bool
}

func (k *goKind) builtIn() bool { return strings.HasPrefix(k.object.PkgPath(), "k8s.io/api/") }

// kindsByClientset maps a clientset's type to its []*goKind, which never change.
var kindsByClientset sync.Map

// kindsOf finds the kinds of a clientset from its methods, as in clientset.AppsV1().Deployments(ns),
// so that no scheme is needed and no plural is guessed.
func kindsOf(clientset reflect.Type) []*goKind {
	if known, found := kindsByClientset.Load(clientset); found {
		return known.([]*goKind)
	}
	var kinds []*goKind
	blank := reflect.New(clientset.Elem())
	for _, group := range accessors(blank, clientset) {
		groupClient := group.Call(nil)[0]
		for _, accessor := range accessors(groupClient, groupClient.Type()) {
			if kind := probe(blank.Interface().(Clientset), accessor); kind != nil {
				kinds = append(kinds, kind)
			}
		}
	}
	kindsByClientset.Store(clientset, kinds)
	return kinds
}

// accessors returns the methods that give a generated client, of a group or of a kind.
func accessors(value reflect.Value, methods reflect.Type) []reflect.Value {
	var found []reflect.Value
	for i := range methods.NumMethod() {
		method := value.Method(i)
		signature := method.Type()
		if signature.NumOut() != 1 || signature.Out(0).Kind() != reflect.Interface || methods.Method(i).Name == "Discovery" {
			continue
		}
		_, isGroup := signature.Out(0).MethodByName("RESTClient")
		_, isKind := signature.Out(0).MethodByName("List")
		if isGroup && signature.NumIn() == 0 || isKind && methods.Kind() == reflect.Interface {
			found = append(found, method)
		}
	}
	return found
}

// probe lists one kind on a blank clientset, and reads its names from the recorded action.
func probe(blank Clientset, accessor reflect.Value) *goKind {
	kind := &goKind{namespaced: accessor.Type().NumIn() == 1}
	var namespace []reflect.Value
	if kind.namespaced {
		namespace = append(namespace, reflect.ValueOf(""))
	}
	client := accessor.Call(namespace)[0]
	list := client.MethodByName("List")
	if list.Type().NumIn() != 2 {
		return nil
	}
	blank.ClearActions()
	list.Call([]reflect.Value{reflect.ValueOf(context.Background()), reflect.ValueOf(metav1.ListOptions{})})
	kind.list = list.Type().Out(0).Elem()
	items, hasItems := kind.list.FieldByName("Items")
	for _, recorded := range blank.Actions() {
		if action, isList := recorded.(clienttesting.ListActionImpl); isList && hasItems {
			kind.resource, kind.kind, kind.object = action.Resource, action.Kind, items.Type.Elem()
			if kind.object.Kind() == reflect.Pointer {
				kind.object = kind.object.Elem()
			}
			kind.hasStatus, kind.hasScale = client.MethodByName("UpdateStatus").IsValid(), client.MethodByName("GetScale").IsValid()
			return kind
		}
	}
	return nil
}

func newObject(structType reflect.Type) runtime.Object {
	return reflect.New(structType).Interface().(runtime.Object)
}
