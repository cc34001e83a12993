package driver

import (
	"cmp"
	"runtime/debug"
)

// Module is the path of Rehearse's Go module.
const Module = "github.com/rehearse/rehearse"

// release is set by the linker in release archives.
var release string

// Version is that of Rehearse, in whatever program it is linked.
func Version() string {
	if info, found := debug.ReadBuildInfo(); release == "" && found {
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if module.Path == Module {
				return cmp.Or(cmp.Or(module.Replace, module).Version, "(devel)")
			}
		}
	}
	return cmp.Or(release, "(devel)")
}
