package apiserver

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// Seed stores a test's fixture, given as JSON, without admission or validation. It gets defaults
// and a resourceVersion, and keeps the UID, timestamps and status that it has. It must be new,
// unless it replaces an object, whose identity it then takes.
func (s *Server) Seed(resource schema.GroupVersionResource, body []byte, replaces bool) error {
	kind := s.registry.Load().byResource[resource]
	if kind == nil {
		return errNoSuchPath
	}
	object, _, err := kind.Decode(body)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	kind.Default(object)
	meta := strategy.Meta(object)
	c := &call{Server: s, ctx: context.Background(), kind: kind, namespace: meta.Namespace, name: meta.Name, internal: true}
	stored := c.stored()
	switch {
	case stored == nil && replaces:
		return apierrors.NewNotFound(kind.Resource(), c.name)
	case stored != nil && !replaces:
		return apierrors.NewAlreadyExists(kind.Resource(), c.name)
	case stored == nil:
		meta.UID = cmp.Or(meta.UID, s.random.uid(kind.Resource().String()+"/"+c.namespace+"/"+c.name))
		meta.CreationTimestamp = cmp.Or(meta.CreationTimestamp, metav1.NewTime(time.Now()))
		if kind.Rules.Changed != nil {
			meta.Generation = max(meta.Generation, 1)
		}
	default:
		if err := c.succeed(object, stored); err != nil {
			return err
		}
	}
	if _, err := c.commit(stored, object); errors.Is(err, store.ErrRaced) {
		return c.conflict(errModified)
	} else if err != nil {
		return err
	}
	s.afterWrite(kind)
	return nil
}

// succeed makes an object the next state of a stored one.
func (c *call) succeed(object strategy.Object, stored *store.Version) error {
	live, err := c.view(stored)
	if err != nil {
		return err
	}
	meta, old := strategy.Meta(object), live.Meta()
	meta.UID, meta.CreationTimestamp, meta.ResourceVersion = old.UID, old.CreationTimestamp, old.ResourceVersion
	meta.Generation = max(meta.Generation, old.Generation)
	if changed := c.kind.Rules.Changed; changed != nil && meta.Generation == old.Generation && changed(object, live.Object) {
		meta.Generation++
	}
	return nil
}
