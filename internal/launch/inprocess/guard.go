package inprocess

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// cacheGuard keeps a copy of each object that enters an informer's cache. It compares them only
// once the controller has ended, when reading the originals races with nothing.
type cacheGuard struct {
	mutex   sync.Mutex
	seen    map[runtime.Object]bool
	guarded []guardedObject
}

type guardedObject struct{ cached, pristine runtime.Object }

// maxGuarded bounds the guard's memory in very large runs; later objects go unguarded.
const maxGuarded = 5000

func (g *cacheGuard) remember(item any) {
	object, isObject := item.(runtime.Object)
	if !isObject || reflect.TypeOf(object).Kind() != reflect.Pointer {
		return
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.seen[object] || len(g.guarded) >= maxGuarded {
		return
	}
	if g.seen == nil {
		g.seen = map[runtime.Object]bool{}
	}
	g.seen[object] = true
	g.guarded = append(g.guarded, guardedObject{cached: object, pristine: object.DeepCopyObject()})
}

// mutations returns one mark for each object that no longer equals its copy.
func (g *cacheGuard) mutations() []history.Mark {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var marks []history.Mark
	reported := map[types.UID]bool{}
	for _, object := range g.guarded {
		if reflect.DeepEqual(object.cached, object.pristine) {
			continue
		}
		accessor, err := meta.Accessor(object.pristine)
		if err != nil || reported[accessor.GetUID()] {
			continue
		}
		paths := changedPaths(object.pristine, object.cached)
		if len(paths) == 0 {
			continue
		}
		reported[accessor.GetUID()] = true
		kind := object.pristine.GetObjectKind().GroupVersionKind()
		if kind.Kind == "" {
			kind.Kind = reflect.TypeOf(object.pristine).Elem().Name()
		}
		key := kube.Key{Group: kind.Group, Kind: kind.Kind, Namespace: accessor.GetNamespace(), Name: accessor.GetName()}
		marks = append(marks, history.Mark{Kind: history.CacheMutated, Key: &key, Paths: paths})
	}
	slices.SortFunc(marks, func(a, b history.Mark) int { return a.Key.Compare(*b.Key) })
	return marks
}

func changedPaths(before, after runtime.Object) []string {
	var states [2]kube.Object
	for i, object := range []runtime.Object{before, after} {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil
		}
		states[i].Object = fields
	}
	var paths []string
	for _, difference := range diff.Objects(&states[0], &states[1]) {
		// client-go's own encoder sets and clears these on whatever it is given.
		if difference.Path != "kind" && difference.Path != "apiVersion" {
			paths = append(paths, difference.Path)
		}
	}
	return paths
}

// guardedInformer guards what the informer's own transform, which the cache sets later, returns.
type guardedInformer struct {
	toolscache.SharedIndexInformer
	guard *cacheGuard
}

func (i guardedInformer) SetTransform(transform toolscache.TransformFunc) error {
	return i.SharedIndexInformer.SetTransform(func(item any) (any, error) {
		if transform != nil {
			var err error
			if item, err = transform(item); err != nil {
				return nil, err
			}
		}
		i.guard.remember(item)
		return item, nil
	})
}
