package project

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// BinaryVariable stands for the program that Rehearse builds from a controller's GoSource.
const BinaryVariable = "BINARY"

// GoSource is a main package that Rehearse builds, so that it can run on the virtual clock.
type GoSource struct {
	Package string   `yaml:"package,required,short" doc:"A folder, a package of a required module, or package@version."`
	Dir     string   `yaml:"dir" doc:"The folder that the package is found from. The default is that of the project file."`
	Flags   []string `yaml:"flags" doc:"Flags for go build, such as -tags=e2e."`
}

// ownFlags are the flags of go build that Rehearse sets, or that would write outside its cache.
var ownFlags = []string{"o", "C", "overlay", "n", "buildmode", "mod=mod"}

// goSource returns nil for a controller that has none.
func (r *reader) goSource(file controllerFile) *GoSource {
	node := file.Source.Get("go")
	if node == nil {
		return nil
	}
	scenario.CheckWords(node, "flags", &r.Mistakes)
	source := &GoSource{Package: r.settled(node.At, file.Go.Package), Dir: r.path(node.At, file.Go.Dir), Flags: r.allSettled(node, "flags", file.Go.Flags)}
	source.Package = strings.ReplaceAll(source.Package, `\`, "/")
	if strings.HasPrefix(source.Package, "-") || strings.Contains(source.Package, "...") || (source.Package == "" && node.Kind == yamlfile.Scalar) {
		r.Add(node.At, "go takes one main package, such as ./cmd, not %q", source.Package)
	}
	for i, item := range node.Get("flags").Each() {
		flag := strings.TrimLeft(source.Flags[i], "-")
		if name, _, _ := strings.Cut(flag, "="); flag != source.Flags[i] && (slices.Contains(ownFlags, name) || slices.Contains(ownFlags, flag)) {
			r.Add(item.At, "flags cannot hold %s: Rehearse builds the program into its own cache, and changes none of your files", source.Flags[i])
		}
	}
	used := false
	for _, key := range [...]string{"command", "args", "env"} {
		file.Source.Get(key).Walk("", func(_ string, word *yamlfile.Node) {
			used = used || slices.Contains(vars.Names(word.Text), BinaryVariable)
		})
	}
	if len(file.Command) > 0 && !used {
		r.Add(file.Source.Locate(node.At, "command"), "a command beside go must run ${%s}, the program that Rehearse builds; for flags alone, use args", BinaryVariable)
	}
	return source
}
