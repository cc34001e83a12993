package gobuild

import (
	"os"
	"path/filepath"
	"strings"
)

// stamp records what the program in a folder was built from. Go takes longer to find that nothing
// has changed than a scenario takes to run, so it is not asked about source that cannot change.
type stamp struct {
	folder string
	// inputs is "" for a program whose source may change.
	inputs string
}

// inputs is a digest of all that decides the build of a published package.
func (t toolchain) inputs(overlay string) (string, error) {
	required, err := os.ReadFile(filepath.Join(t.dir, "go.mod"))
	return digest(t.settings, overlay, string(required)), err
}

func (s stamp) path() string { return s.folder + ".stamp" }

// program returns the path of the program, or "" if it has to be built.
func (s stamp) program() string {
	text, _ := os.ReadFile(s.path()) // a missing stamp matches nothing
	inputs, name, _ := strings.Cut(string(text), " ")
	path := filepath.Join(s.folder, name)
	if info, err := os.Stat(path); s.inputs == "" || inputs != s.inputs || err != nil || info.IsDir() {
		return ""
	}
	return path
}

func (s stamp) remove() error { return os.RemoveAll(s.path()) }

func (s stamp) write(name string) error {
	if s.inputs == "" {
		return nil
	}
	return os.WriteFile(s.path(), []byte(s.inputs+" "+name), 0o644)
}
