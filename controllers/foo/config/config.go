// Package config embeds the manifests of both Foo controllers.
package config

import "embed"

// FS holds the CRD under crd/bases, and each controller's own manifests under clientgo and runtime.
//
//go:embed crd clientgo runtime
var FS embed.FS
