package cli

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/format/project"
)

// rerun writes the commands that repeat a result. They keep the flags that can change a verdict.
type rerun struct {
	program []string
	command string
	flags   *pflag.FlagSet
}

func newRerun(command *cobra.Command) rerun {
	return rerun{program: invocation(os.Args[0], build()), command: command.Name(), flags: command.Flags()}
}

// invocation returns the words that start this program again. A binary that `go run` built from a
// checkout is stale after the next edit, so for that they are `go run` again.
func invocation(binary string, info debug.BuildInfo) []string {
	inModule, found := strings.CutPrefix(info.Path, info.Main.Path)
	if !strings.Contains(binary, "go-build") || !found || info.Main.Path == "" || info.Main.Sum != "" || strings.HasSuffix(info.Path, ".test") {
		return []string{binary}
	}
	if _, err := os.Stat("go.mod"); err == nil {
		return []string{"go", "run", "." + inModule}
	}
	return []string{"go", "run", info.Path}
}

// scenario leaves out --only and --plan, whose words may belong to other scenarios.
func (r rerun) scenario(file, name, backend string) string {
	words := []string{r.command, asArgument(file), "--name", name}
	return report.Shell(slices.Concat(r.program, words, r.repeat("config", "controller", "seed", "clock", "strict", "baseline", "no-shortcuts"), r.onBackend(backend))...)
}

// replay needs no seed or substitute, which the saved file has. It may lie outside its project.
func (r rerun) replay(file, projectFile, backend string) string {
	words := []string{"run", asArgument(file)}
	if projectFile != "" && project.Find(filepath.Dir(file)) != projectFile {
		words = append(words, "--config", projectFile)
	}
	return report.Shell(slices.Concat(r.program, words, r.repeat("clock", "strict", "no-shortcuts"), r.onBackend(backend))...)
}

func (r rerun) onBackend(name string) []string {
	if name == defaultBackend {
		return nil
	}
	return append([]string{"--backend", name}, r.repeat(flagsOfBackend[name]...)...)
}

// repeat returns those of the named flags that were given.
func (r rerun) repeat(names ...string) []string {
	var words []string
	for _, name := range names {
		flag := r.flags.Lookup(name)
		if flag == nil {
			continue // This command lacks it.
		}
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case !flag.Changed:
		case isList:
			words = append(words, "--"+name, strings.Join(list.GetSlice(), ","))
		case flag.NoOptDefVal == "":
			words = append(words, "--"+name, flag.Value.String())
		case flag.Value.String() == flag.NoOptDefVal:
			words = append(words, "--"+name)
		}
	}
	return words
}

// asArgument keeps a path from being taken for a flag.
func asArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
