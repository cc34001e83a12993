// Package discovery writes the documents through which clients learn what a server serves.
package discovery

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
	"github.com/rehearse/rehearse/internal/base/kube"
)

const aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

// Documents holds every discovery document of one set of kinds.
type Documents struct {
	legacy, aggregated map[string][]byte
}

type group struct {
	name     string
	versions []groupVersion
}

type groupVersion struct {
	schema.GroupVersion
	kinds []*strategy.Kind
}

// groupsOf keeps the order of groups, and puts each one's preferred version first.
func groupsOf(kinds []*strategy.Kind) []group {
	var groups []group
	for _, kind := range kinds {
		i := slices.IndexFunc(groups, func(g group) bool { return g.name == kind.Group })
		if i < 0 {
			i, groups = len(groups), append(groups, group{name: kind.Group})
		}
		versions := &groups[i].versions
		j, found := slices.BinarySearchFunc(*versions, kind.Version, func(v groupVersion, name string) int {
			return version.CompareKubeAwareVersionStrings(name, v.Version)
		})
		if !found {
			*versions = slices.Insert(*versions, j, groupVersion{GroupVersion: kind.GroupVersion()})
		}
		(*versions)[j].kinds = append((*versions)[j].kinds, kind)
	}
	return groups
}

// Subresources returns all of a kind's subresources, by name.
func Subresources(kind *strategy.Kind) []strategy.Action {
	all, editing := slices.Clone(kind.Actions), []string{"get", "patch", "update"}
	for _, part := range kind.Rules.Parts {
		action := strategy.Action{Name: part.Name, Kind: kind.GroupVersionKind, Verbs: part.Verbs}
		if action.Verbs == nil {
			action.Verbs = editing
		}
		all = append(all, action)
	}
	if kind.Rules.Scale != nil {
		all = append(all, strategy.Action{Name: "scale", Kind: schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}, Verbs: editing})
	}
	slices.SortFunc(all, func(a, b strategy.Action) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// Catalog returns what a client would learn from the documents.
func Catalog(kinds []*strategy.Kind) *kube.Catalog {
	var resources []kube.Resource
	for _, group := range groupsOf(kinds) {
		for _, served := range group.versions {
			for _, kind := range served.kinds {
				resource := kube.Resource{
					Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Plural: kind.Plural, Singular: kind.Singular,
					ShortNames: kind.ShortNames, Namespaced: kind.Namespaced, Verbs: kind.Verbs,
				}
				for _, subresource := range Subresources(kind) {
					resource.Subresources = append(resource.Subresources, subresource.Name)
				}
				resources = append(resources, resource)
			}
		}
	}
	return kube.NewCatalog(resources)
}

// New writes the documents for kinds, of which those of the core group come first.
func New(kinds []*strategy.Kind) *Documents {
	groups := groupsOf(kinds)
	d := &Documents{
		aggregated: map[string][]byte{"/api": aggregate(groups[:1]), "/apis": aggregate(groups[1:])},
		legacy: map[string][]byte{
			"/api": encode(metav1.APIVersions{
				TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"},
				ServerAddressByClientCIDRs: []metav1.ServerAddressByClientCIDR{},
			}),
			"/api/v1": resourceList(groups[0].versions[0]),
			"/version": encode(version.Info{
				Major: "1", Minor: "37", EmulationMajor: "1", EmulationMinor: "37", MinCompatibilityMajor: "1", MinCompatibilityMinor: "36",
				GitVersion: "v1.37.2", GitTreeState: "clean", Compiler: "gc", Platform: "linux/amd64",
			}),
		},
	}
	list := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
	for _, group := range groups[1:] {
		described := metav1.APIGroup{Name: group.name}
		for _, served := range group.versions {
			described.Versions = append(described.Versions, metav1.GroupVersionForDiscovery{GroupVersion: served.String(), Version: served.Version})
			d.legacy["/apis/"+served.String()] = resourceList(served)
		}
		described.PreferredVersion = described.Versions[0]
		list.Groups = append(list.Groups, described)
		described.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}
		d.legacy["/apis/"+group.name] = encode(described)
	}
	d.legacy["/apis"] = encode(list)
	return d
}

// Get returns the document at a path in a form that the client accepts, or a nil body.
func (d *Documents) Get(path, accept string) (contentType string, body []byte) {
	if body := d.aggregated[path]; body != nil && strings.Contains(accept, aggregated) {
		return aggregated, body
	}
	return "application/json", d.legacy[path]
}

func encode(document any) []byte {
	body, _ := json.Marshal(document) // These types hold only strings and booleans.
	return body
}

func resourceList(served groupVersion) []byte {
	list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: served.String()}
	if served.Group == "" {
		list.APIVersion = ""
	}
	for _, kind := range served.kinds {
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: kind.Plural, SingularName: kind.Singular, Namespaced: kind.Namespaced, Kind: kind.Kind,
			Verbs: kind.Verbs, ShortNames: kind.ShortNames, Categories: kind.Categories,
		})
		for _, action := range Subresources(kind) {
			resource := metav1.APIResource{Name: kind.Plural + "/" + action.Name, Namespaced: kind.Namespaced, Kind: action.Kind.Kind, Verbs: action.Verbs}
			if action.Kind.GroupVersion() != served.GroupVersion {
				resource.Group, resource.Version = action.Kind.Group, action.Kind.Version
			}
			list.APIResources = append(list.APIResources, resource)
		}
	}
	return encode(list)
}

func aggregate(groups []group) []byte {
	list := discoveryv2.APIGroupDiscoveryList{TypeMeta: metav1.TypeMeta{APIVersion: "apidiscovery.k8s.io/v2", Kind: "APIGroupDiscoveryList"}}
	for _, group := range groups {
		item := discoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: group.name}}
		for _, served := range group.versions {
			described := discoveryv2.APIVersionDiscovery{Version: served.Version, Freshness: discoveryv2.DiscoveryFreshnessCurrent}
			for _, kind := range served.kinds {
				described.Resources = append(described.Resources, describe(kind))
			}
			item.Versions = append(item.Versions, described)
		}
		list.Items = append(list.Items, item)
	}
	return encode(list)
}

func describe(kind *strategy.Kind) discoveryv2.APIResourceDiscovery {
	resource := discoveryv2.APIResourceDiscovery{
		Resource: kind.Plural, SingularResource: kind.Singular, ResponseKind: (*metav1.GroupVersionKind)(&kind.GroupVersionKind),
		Scope: discoveryv2.ScopeCluster, Verbs: kind.Verbs, ShortNames: kind.ShortNames, Categories: kind.Categories,
	}
	if kind.Namespaced {
		resource.Scope = discoveryv2.ScopeNamespace
	}
	for _, action := range Subresources(kind) {
		resource.Subresources = append(resource.Subresources, discoveryv2.APISubresourceDiscovery{
			Subresource: action.Name, ResponseKind: (*metav1.GroupVersionKind)(&action.Kind), Verbs: action.Verbs,
		})
	}
	return resource
}
