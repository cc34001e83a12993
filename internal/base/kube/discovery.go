package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
)

const acceptAggregatedDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

// Discover reads the server's catalog through aggregated discovery.
func (c *Client) Discover(ctx context.Context) (*Catalog, error) {
	var resources []Resource
	for _, path := range []string{"/api", "/apis"} {
		body, err := c.send(ctx, call{method: http.MethodGet, path: path, accept: acceptAggregatedDiscovery})
		if err != nil {
			return nil, fmt.Errorf("discovery: %w", err)
		}
		var groups discoveryv2.APIGroupDiscoveryList
		if err := json.Unmarshal(body, &groups); err != nil || groups.Kind != "APIGroupDiscoveryList" {
			return nil, fmt.Errorf("discovery: %s is not aggregated; Kubernetes 1.30 or later is needed", path)
		}
		for _, group := range groups.Items {
			for _, version := range group.Versions {
				resources = append(resources, resourcesOf(group.Name, version)...)
			}
		}
	}
	return NewCatalog(resources), nil
}

func resourcesOf(group string, version discoveryv2.APIVersionDiscovery) []Resource {
	var resources []Resource
	for _, found := range version.Resources {
		if found.ResponseKind == nil || found.ResponseKind.Kind == "" {
			continue
		}
		resource := Resource{
			Group: group, Version: version.Version, Kind: found.ResponseKind.Kind,
			Plural: found.Resource, Singular: found.SingularResource, ShortNames: found.ShortNames,
			Namespaced: found.Scope == discoveryv2.ScopeNamespace, Verbs: found.Verbs,
		}
		for _, subresource := range found.Subresources {
			resource.Subresources = append(resource.Subresources, subresource.Subresource)
		}
		resources = append(resources, resource)
	}
	return resources
}
