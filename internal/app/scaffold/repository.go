package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

const (
	maxDepth    = 7
	maxFileSize = 32 << 20
)

// aside matches the paths of what supports an operator, and is not what it ships.
var aside = regexp.MustCompile(`(?i)(^|/)(tests?|testdata|testing|e2e|hack|tools|examples?|samples?|docs?|site|website|third[-_]party|dev|ci)(/|$)`)

// repository is an operator's folder. Names are relative to it, with forward slashes.
type repository struct {
	dir string
	// manifests are its YAML files outside charts' templates, and sources its Go files but for tests.
	manifests, sources []string
	parsed             map[string][]*kube.Object
	notes              []string
}

func openRepository(dir string) (*repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &repository{dir: dir, parsed: map[string][]*kube.Object{}}
	return r, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "." {
			return err
		}
		switch base, extension := path.Base(name), path.Ext(name); {
		case err != nil: // A folder that cannot be read ships nothing.
		case entry.IsDir():
			if base[0] == '.' || base == "vendor" || base == "node_modules" || strings.Count(name, "/") >= maxDepth ||
				base == "templates" && r.has(path.Join(path.Dir(name), chartFile)) {
				return fs.SkipDir
			}
		case extension == ".yaml" || extension == ".yml":
			r.manifests = append(r.manifests, name)
		case extension == ".go" && !strings.HasSuffix(name, "_test.go"):
			r.sources = append(r.sources, name)
		}
		return nil
	})
}

func (r *repository) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *repository) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.dir, name)
}

// relative spells a path that the user gave as the project file should.
func (r *repository) relative(name string) string {
	if relative, err := filepath.Rel(r.dir, r.path(name)); err == nil {
		name = relative
	}
	return filepath.ToSlash(name)
}

func (r *repository) has(name string) bool {
	_, err := os.Stat(r.path(name))
	return err == nil
}

// decode reads a YAML file, if it is there.
func (r *repository) decode(name string, into any) error {
	text, err := os.ReadFile(r.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = yaml.Unmarshal(yamlfile.UTF8(text), into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// objects reads a manifest file or folder. Much of a repository's YAML is no manifest, and gives none.
func (r *repository) objects(name string) []*kube.Object {
	objects, known := r.parsed[name]
	if !known {
		found, _ := yamlfile.Objects(nil, r.path(name))
		for _, one := range found {
			objects = append(objects, one.Object)
		}
		r.parsed[name] = objects
	}
	return objects
}

// filesWith lists the manifests that have an object of one of the kinds.
func (r *repository) filesWith(kinds ...string) []string {
	return slices.DeleteFunc(slices.Clone(r.manifests), func(name string) bool {
		if info, err := os.Stat(r.path(name)); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
			return true
		}
		// Parsing is slow, and most files do not hold the word.
		text, _ := os.ReadFile(r.path(name))
		text = yamlfile.UTF8(text)
		return !slices.ContainsFunc(kinds, func(kind string) bool {
			return bytes.Contains(text, []byte(kind)) && len(ofKind(r.objects(name), kind)) > 0
		})
	})
}

func ofKind(objects []*kube.Object, kinds ...string) []*kube.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object *kube.Object) bool { return !slices.Contains(kinds, object.GetKind()) })
}

func isBelow(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// local spells a folder so that no program takes it for a flag, a URL or a name in a registry.
func local(name string) string {
	if name == "." || strings.HasPrefix(name+"/", "../") || path.IsAbs(name) {
		return name
	}
	return "./" + name
}

// points is for scores that are sums of conditions.
func points(worth int, earned bool) int {
	if earned {
		return worth
	}
	return 0
}

// bestFirst sorts by a score, and keeps the order of equals.
func bestFirst[T any](items []T, score func(T) int) {
	slices.SortStableFunc(items, func(a, b T) int { return score(b) - score(a) })
}
