// Package config embeds the manifests of the Mailgun controller.
package config

import "embed"

// FS holds its CRDs under crd/bases, Cluster API's under clusterapi, and the rest under default.
//
//go:embed crd clusterapi default
var FS embed.FS
