package apiserver

import (
	"errors"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/rehearse/rehearse/internal/backend/apiserver/managed"
	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func (c *call) owners() managed.Manager {
	return managed.Manager{Kind: c.bodyKind(), Subresource: c.subresource, Convert: c.convert}
}

func (c *call) stored() *store.Version {
	return c.store.Get(c.kind.Family.Storage.Resource(), c.namespace, c.name)
}

func (c *call) create() (reply, error) {
	object, err := c.decodeBody("CreateOptions")
	if err != nil {
		return reply{}, err
	}
	if c.subresource != "" || !slices.Contains(c.kind.Verbs, "get") {
		return c.act(object)
	}
	if err := c.checkPlace(object); err != nil {
		return reply{}, err
	}
	rest.WipeObjectMetaSystemFields(object)
	c.dropRepeatedOwners(object)
	c.owners().Update(nil, object, c.manager)
	if object, err = c.mutate(object, nil); err != nil {
		return reply{}, err
	}
	created, err := c.insert(object)
	if errors.Is(err, store.ErrRaced) {
		err = c.alreadyExists(object)
	}
	if err != nil {
		return reply{}, err
	}
	c.afterWrite(c.kind)
	return c.objectReply(http.StatusCreated, created), nil
}

func (c *call) alreadyExists(object strategy.Object) error {
	c.name = object.GetName()
	err := apierrors.NewAlreadyExists(c.kind.Resource(), c.name)
	if object.GetGenerateName() != "" {
		err = apierrors.NewGenerateNameConflict(c.kind.Resource(), c.name, 1)
	}
	if existing := c.stored(); existing != nil && existing.Meta().DeletionTimestamp != nil {
		err.ErrStatus.Message = "object is being deleted: " + err.ErrStatus.Message
	}
	return err
}

// insert stores an admitted object. It returns store.ErrRaced if the name is taken.
func (c *call) insert(object strategy.Object) (*store.Version, error) {
	meta, rules, resource := strategy.Meta(object), &c.kind.Rules, c.kind.Family.Storage.Resource()
	subject := resource.String() + "/" + c.namespace + "/"
	for generated := meta.Name == "" && meta.GenerateName != ""; generated; {
		meta.Name = c.random.name(subject, meta.GenerateName)
		generated = c.store.Get(resource, c.namespace, meta.Name) != nil
	}
	rest.WipeObjectMetaSystemFields(object)
	meta.UID, meta.CreationTimestamp = c.random.uid(subject+meta.Name), metav1.Now()
	if err := c.prepare(object, nil); err != nil {
		return nil, err
	}
	if rules.Changed != nil {
		meta.Generation = 1
	}
	if err := c.validate(object, nil); err != nil {
		return nil, err
	}
	if err := c.confirm(object, nil); err != nil {
		return nil, err
	}
	revision, _ := parseRevision(meta.ResourceVersion) // One that does not parse is dropped.
	switch isPost := c.name == ""; {
	case c.dryRun && c.store.Get(resource, c.namespace, meta.Name) != nil:
		return nil, store.ErrRaced
	case !c.dryRun && isPost && revision != 0:
		return nil, errors.New("resourceVersion should not be set on objects to be created")
	}
	return c.commit(nil, object)
}

// prepare applies the kind's rules on what a write may set. old is nil for a new object.
func (c *call) prepare(object, old strategy.Object) error {
	rules := &c.kind.Rules
	prepare := rules.Prepare
	if part := c.kind.Part(c.subresource); part != nil {
		prepare = part.Prepare
	} else if rules.Allocate != nil {
		if err := rules.Allocate(cluster{c.Server}, object, old); err != nil {
			return err
		}
	}
	if prepare != nil {
		prepare(object, old)
	}
	return nil
}

// maxStored is etcd's limit on a write.
const maxStored = 3 << 19

// commit stores an object in place of previous, unless that changes nothing or this is a dry run,
// and returns it at the request's version.
func (c *call) commit(previous *store.Version, object strategy.Object) (*store.Version, error) {
	object, err := c.toStorage(object)
	if err != nil {
		return nil, err
	}
	storage := c.kind.Family.Storage
	switch {
	case previous != nil && previous.Same(object):
		return c.view(previous)
	case c.dryRun:
		return c.view(store.NewVersion(storage, object))
	case len(c.body) > maxStored/16 && store.NewVersion(storage, object).Size() > maxStored:
		return nil, errors.New("etcdserver: request is too large")
	}
	var stored *store.Version
	if defaulted := storage.Rules.DefaultedOnRead; previous == nil && !c.internal && defaulted != nil && defaulted(object) {
		stored, err = c.store.PutUndefaulted(storage, object)
	} else {
		stored, err = c.store.Put(previous, storage, object)
	}
	if err != nil {
		return nil, err
	}
	return c.view(stored)
}
