package gobuild

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/rehearse/rehearse/internal/base/tool"
)

// Origin says where a Source comes from.
type Origin struct {
	ImportPath string
	// Module is the module that holds the package, with its root folder.
	Module struct{ Path, Version, Dir string }
}

// Find returns the origin of a source, and downloads a published one. It builds nothing.
func Find(ctx context.Context, source Source) (origin Origin, err error) {
	dir, target, published, err := locate(ctx, source)
	if err != nil {
		return origin, err
	}
	command := tool.Command(ctx, "go", "list", "-e", "-find", "-json=ImportPath,Module", target)
	if command.Dir = dir; published {
		command.Env = append(os.Environ(), "GOWORK=off", "GOFLAGS=-mod=readonly")
	}
	printed, err := tool.Output(command)
	if err == nil {
		err = json.NewDecoder(strings.NewReader(printed)).Decode(&origin)
	}
	if err == nil && origin.Module.Dir == "" {
		err = fmt.Errorf("%s is no package of a Go module", source.Package)
	}
	return origin, err
}
