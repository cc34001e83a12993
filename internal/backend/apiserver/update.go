package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// edit returns what a request makes of the live object, which is nil if there is none. It is
// called again whenever another write comes first.
type edit func(live *store.Version) (strategy.Object, error)

func (c *call) update() (reply, error) {
	object, err := c.decodeBody("UpdateOptions")
	if err != nil {
		return reply{}, err
	}
	if err := c.checkPlace(object); err != nil {
		return reply{}, err
	}
	c.dropRepeatedOwners(object)
	return c.changeReply(c.replacement(object), c.kind.Rules.CreateOnUpdate)
}

// replacement is the edit of an update.
func (c *call) replacement(given strategy.Object) edit {
	return func(live *store.Version) (strategy.Object, error) {
		if uid := given.GetUID(); uid != "" && (live == nil || uid != live.Meta().UID) {
			found := ""
			if live != nil {
				found = string(live.Meta().UID)
			}
			return nil, c.conflict(fmt.Errorf("Precondition failed: UID in precondition: %s, UID in object meta: %s", uid, found)) //nolint:staticcheck // the real server's words
		}
		object := strategy.Copy(given)
		c.owners().Update(live, object, c.manager)
		return object, nil
	}
}

func (c *call) conflict(cause error) error {
	return apierrors.NewConflict(c.kind.Resource(), c.name, cause)
}

func (c *call) changeReply(edit edit, mayCreate bool) (reply, error) {
	result, created, err := c.change(edit, mayCreate && c.subresource == "")
	if err != nil {
		return reply{}, err
	}
	c.afterWrite(c.kind)
	if result, err = c.show(result); err != nil {
		return reply{}, err
	}
	if created {
		return c.objectReply(http.StatusCreated, result), nil
	}
	return c.objectReply(http.StatusOK, result), nil
}

// change carries out an edit. No lock is held meanwhile, since webhooks may take their time or
// call the server.
func (c *call) change(edit edit, mayCreate bool) (result *store.Version, created bool, err error) {
	for {
		stored := c.stored()
		if stored == nil && !mayCreate {
			return nil, false, apierrors.NewNotFound(c.kind.Resource(), c.name)
		}
		if result, err = c.attempt(stored, edit); !errors.Is(err, store.ErrRaced) {
			return result, stored == nil, err
		}
		if err := c.ctx.Err(); err != nil {
			return nil, false, apierrors.NewTimeoutError(err.Error(), 0)
		}
	}
}

func (c *call) attempt(stored *store.Version, edit edit) (*store.Version, error) {
	live, err := c.view(stored)
	if err != nil {
		return nil, err
	}
	shown := live
	if c.subresource == "scale" {
		if shown, err = c.scaleToEdit(live); err != nil {
			return nil, err
		}
	}
	object, err := edit(shown)
	if err != nil {
		return nil, err
	}
	if object, err = c.mutate(object, shown); err != nil {
		return nil, err
	}
	if live == nil {
		return c.insert(object)
	}
	admitted := object
	if c.subresource == "scale" {
		if object, err = c.scaled(live, object); err != nil {
			return nil, err
		}
		admitted.SetManagedFields(nil)
		shown, _ = c.show(live) // It has a scale, even if that has no replicas.
	}
	if err := c.checkRevision(object, live); err != nil {
		return nil, err
	}
	if err := c.prepareUpdate(object, strategy.Copy(live.Object)); err != nil {
		return nil, err
	}
	if err := c.confirm(admitted, shown); err != nil {
		return nil, err
	}
	if !c.isFinalized(object, live) {
		return c.commit(stored, object)
	}
	if !c.dryRun {
		if _, err := c.store.Remove(stored); err != nil {
			return nil, err
		}
	}
	return store.NewVersion(c.kind, object), nil
}

func (c *call) checkRevision(object strategy.Object, live *store.Version) error {
	given, err := strconv.ParseUint(cmp.Or(object.GetResourceVersion(), "0"), 10, 64)
	switch {
	case err != nil:
		return err
	case given == 0 && c.kind.Rules.NeedsResourceVersion:
		return apierrors.NewInvalid(schema.GroupKind{Group: c.kind.Group, Kind: c.kind.Plural}, c.name, field.ErrorList{
			field.Invalid(field.NewPath("metadata", "resourceVersion"), given, "must be specified for an update"),
		})
	case given != 0 && strconv.FormatUint(given, 10) != live.Meta().ResourceVersion:
		return c.conflict(errModified)
	}
	object.SetResourceVersion(live.Meta().ResourceVersion)
	return nil
}

// prepareUpdate keeps what a client cannot change, moves the generation, and validates.
func (c *call) prepareUpdate(object, old strategy.Object) error {
	meta, oldMeta := strategy.Meta(object), strategy.Meta(old)
	meta.Generation = oldMeta.Generation
	if err := c.prepare(object, old); err != nil {
		return err
	}
	if changed := c.kind.Rules.Changed; changed != nil && c.subresource != "status" && changed(object, old) {
		meta.Generation = oldMeta.Generation + 1
	}
	meta.UID, meta.CreationTimestamp = cmp.Or(meta.UID, oldMeta.UID), oldMeta.CreationTimestamp
	meta.DeletionTimestamp = cmp.Or(oldMeta.DeletionTimestamp, meta.DeletionTimestamp)
	meta.DeletionGracePeriodSeconds = cmp.Or(meta.DeletionGracePeriodSeconds, oldMeta.DeletionGracePeriodSeconds)
	meta.SelfLink = "" //nolint:staticcheck // it is never stored
	return c.validate(object, old)
}

// isFinalized reports whether an update takes away the last thing that a deletion waited for.
func (c *call) isFinalized(object strategy.Object, live *store.Version) bool {
	grace, held := live.Meta().DeletionGracePeriodSeconds, c.kind.Rules.Held
	return live.Meta().DeletionTimestamp != nil && (grace == nil || *grace == 0) &&
		len(object.GetFinalizers()) == 0 && (held == nil || !held(object))
}
