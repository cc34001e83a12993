package kube

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Directory is a catalog that reads discovery again when it misses, since a run may add CRDs.
type Directory struct {
	client  *Client
	catalog atomic.Pointer[Catalog]
}

// NewDirectory starts from a catalog of the client's server.
func NewDirectory(client *Client, catalog *Catalog) *Directory {
	directory := &Directory{client: client}
	directory.catalog.Store(catalog)
	return directory
}

// Catalog returns the latest catalog.
func (d *Directory) Catalog() *Catalog { return d.catalog.Load() }

// Refresh reads discovery again, and returns the latest catalog.
func (d *Directory) Refresh(ctx context.Context) *Catalog {
	// A failed discovery leaves the miss that led here to be reported.
	if catalog, err := d.client.Discover(ctx); err == nil {
		d.catalog.Store(catalog)
	}
	return d.Catalog()
}

// Resolve finds a kind by any name that kubectl takes.
func (d *Directory) Resolve(ctx context.Context, name string) (Resource, error) {
	if resource, err := d.Catalog().Resolve(name); err == nil {
		return resource, nil
	}
	return d.Refresh(ctx).Resolve(name)
}

// ForVersion finds a kind at exactly one version.
func (d *Directory) ForVersion(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	if resource, err := d.Catalog().ForVersion(kind); err == nil {
		return resource, nil
	}
	return d.Refresh(ctx).ForVersion(kind)
}

// ForPlural finds the kind behind a URL's group and resource.
func (d *Directory) ForPlural(ctx context.Context, group, plural string) (Resource, bool) {
	if resource, found := d.Catalog().ForPlural(group, plural); found {
		return resource, true
	}
	return d.Refresh(ctx).ForPlural(group, plural)
}
