package kube

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/suggest"
)

// Resource is one version of one kind that a server serves.
type Resource struct {
	Group, Version, Kind string
	Plural, Singular     string
	ShortNames           []string
	Namespaced           bool
	Verbs                []string
	Subresources         []string
}

// GroupKind returns the resource's kind.
func (r Resource) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// APIVersion returns the apiVersion of the resource's objects.
func (r Resource) APIVersion() string {
	return schema.GroupVersion{Group: r.Group, Version: r.Version}.String()
}

// Key names an object of this resource. A cluster-scoped resource ignores the namespace.
func (r Resource) Key(namespace, name string) Key {
	if !r.Namespaced {
		namespace = ""
	}
	return Key{Group: r.Group, Kind: r.Kind, Namespace: namespace, Name: name}
}

// Catalog is an immutable index of a server's resources.
type Catalog struct {
	preferred []Resource
	versions  map[schema.GroupKind][]Resource
	byPlural  map[schema.GroupResource]Resource
}

// NewCatalog indexes resources. They come in discovery's order: the core group first, and each
// kind's preferred version before its others.
func NewCatalog(resources []Resource) *Catalog {
	catalog := &Catalog{versions: map[schema.GroupKind][]Resource{}, byPlural: map[schema.GroupResource]Resource{}}
	for _, resource := range resources {
		kind := resource.GroupKind()
		if catalog.versions[kind] == nil {
			catalog.preferred = append(catalog.preferred, resource)
			catalog.byPlural[schema.GroupResource{Group: resource.Group, Resource: resource.Plural}] = resource
		}
		catalog.versions[kind] = append(catalog.versions[kind], resource)
	}
	return catalog
}

// Preferred returns each kind once, at its preferred version.
func (c *Catalog) Preferred() []Resource { return c.preferred }

// All returns every version of every kind, in an order that NewCatalog makes an equal catalog of.
func (c *Catalog) All() []Resource {
	var all []Resource
	for _, resource := range c.preferred {
		all = append(all, c.versions[resource.GroupKind()]...)
	}
	return all
}

// ForKind returns a kind at its preferred version.
func (c *Catalog) ForKind(kind schema.GroupKind) (Resource, bool) {
	if versions := c.versions[kind]; versions != nil {
		return versions[0], true
	}
	return Resource{}, false
}

// ForPlural returns the kind behind a URL's group and resource, at its preferred version.
func (c *Catalog) ForPlural(group, plural string) (Resource, bool) {
	resource, found := c.byPlural[schema.GroupResource{Group: group, Resource: plural}]
	return resource, found
}

// ForVersion returns a kind at exactly one version.
func (c *Catalog) ForVersion(kind schema.GroupVersionKind) (Resource, error) {
	for _, resource := range c.versions[kind.GroupKind()] {
		if resource.Version == kind.Version {
			return resource, nil
		}
	}
	if resource, err := c.Resolve(kind.Kind); err == nil && resource.Kind == kind.Kind {
		return Resource{}, fmt.Errorf("the server has no kind %s in %q; did you mean apiVersion %q?", //nolint:staticcheck // a question
			kind.Kind, kind.GroupVersion(), resource.APIVersion())
	}
	kinds := make([]string, len(c.preferred))
	for i, resource := range c.preferred {
		kinds[i] = resource.Kind
	}
	return Resource{}, fmt.Errorf("the server has no kind %q in %q%s", kind.Kind, kind.GroupVersion(), suggest.Hint(kind.Kind, kinds))
}

// Resolve finds a kind by any name that kubectl takes: Deployment, deploy, deployments.apps or
// deployments.v1.apps.
func (c *Catalog) Resolve(name string) (Resource, error) {
	word, qualifier, qualified := strings.Cut(strings.ToLower(name), ".")
	for _, resource := range c.preferred {
		if !resource.answersTo(word) {
			continue
		}
		if !qualified || strings.HasPrefix(resource.Group+".", qualifier+".") {
			return resource, nil
		}
		for _, version := range c.versions[resource.GroupKind()] {
			if qualifier == version.Version+"."+version.Group {
				return version, nil
			}
		}
	}
	var names []string
	for _, resource := range c.preferred {
		if qualified {
			names = append(names, resource.Plural+"."+resource.Group, strings.ToLower(resource.Kind)+"."+resource.Group)
		} else {
			names = append(append(names, resource.Plural, strings.ToLower(resource.Kind)), resource.ShortNames...)
		}
	}
	return Resource{}, fmt.Errorf("the server has no kind %q%s", name, suggest.Hint(name, names))
}

func (r Resource) answersTo(word string) bool {
	return word == r.Plural || word == r.Singular || strings.EqualFold(word, r.Kind) || slices.Contains(r.ShortNames, word)
}
