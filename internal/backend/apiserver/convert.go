package apiserver

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// view returns a stored object, or nil, as the request's version shows it.
func (c *call) view(stored *store.Version) (*store.Version, error) {
	if stored == nil || stored.Kind == c.kind {
		return stored, nil
	}
	object := stored.Object
	if from := c.kind.Family.Version(stored.Kind.GroupVersion()); from != nil && from != stored.Kind {
		// The definition has changed since the write, and its new defaults apply.
		var err error
		if object, err = from.Normalize(strategy.Copy(object)); err != nil {
			return nil, err
		}
	}
	object, err := c.convert(object, c.kind)
	if custom, isCustom := object.(*strategy.Custom); isCustom && err == nil {
		_, err = c.kind.Prune(custom)
	}
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	return store.NewVersion(c.kind, object), nil
}

// convert returns an object at another version of its kind, or itself if it is at that one.
func (c *call) convert(object strategy.Object, to *strategy.Kind) (strategy.Object, error) {
	if object.GetObjectKind().GroupVersionKind() == to.GroupVersionKind {
		return object, nil
	}
	if !to.IsCustom() {
		converted := to.Family.Convert(strategy.Copy(object), to)
		converted.GetObjectKind().SetGroupVersionKind(to.GroupVersionKind)
		return converted, nil
	}
	converted := strategy.Copy(object).(*strategy.Custom)
	if to.Family.Webhook != nil {
		var err error
		if converted, err = c.webhooks.Convert(c.ctx, converted, to); err != nil {
			return nil, err
		}
	}
	converted.APIVersion = to.APIVersion()
	return converted, nil
}

// toStorage returns an object as it is to be stored. It may change and reuse its argument.
func (c *call) toStorage(object strategy.Object) (strategy.Object, error) {
	storage := c.kind.Family.Storage
	converted, err := c.convert(object, storage)
	if err != nil {
		return nil, err
	}
	return storage.Normalize(converted)
}
