package yamlfile

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/suggest"
)

// Object is an API object read from a file.
type Object struct {
	At     Position
	Object *kube.Object
	Source *Node
}

// CheckName records a mistake if the object could not be created for want of a name.
func (o Object) CheckName(mistakes *Mistakes) {
	if metadata := o.Source.Get("metadata"); metadata.Get("name") == nil && metadata.Get("generateName") == nil {
		mistakes.Add(o.Source.Locate(o.At, "metadata"), "the %s has no metadata.name", o.Object.GetKind())
	}
}

// Objects reads a manifest file, or those in a folder and below it in the order of their names.
// A nil fsys is the OS. A path that gives no object is an error.
func Objects(fsys fs.FS, path string) ([]Object, error) {
	documents, err := Manifests(fsys, path)
	return objectsOf(documents, err)
}

// ParseObjects reads manifests from bytes, such as a command's output. name stands for the file.
func ParseObjects(name string, content []byte) ([]Object, error) {
	return objectsOf(parseManifests(name, content))
}

func objectsOf(documents []*Node, err error) ([]Object, error) {
	if documents == nil {
		return nil, err
	}
	var mistakes Mistakes
	mistakes.Include(Position{}, err)
	var objects []Object
	for _, document := range documents {
		objects = append(objects, ObjectsIn(document, &mistakes)...)
	}
	return objects, mistakes.Err()
}

// Manifests returns the documents that Objects reads. In a folder it passes over Rehearse's and
// kustomize's own files, and others that hold no object.
func Manifests(fsys fs.FS, path string) ([]*Node, error) {
	files, isFolder, err := Files(fsys, path)
	if err != nil {
		return nil, err
	}
	var mistakes Mistakes
	var all []*Node
	for _, file := range files {
		content, err := ReadFile(fsys, file, Generated)
		if err == nil {
			var documents []*Node
			documents, err = parseManifests(file, content)
			// A file with one object in it is a manifest, and a stray --- must not cut part of that off.
			if !isFolder || slices.ContainsFunc(documents, isObject) {
				all = append(all, documents...)
			}
		}
		mistakes.Include(Position{}, err)
	}
	if isFolder {
		all = slices.DeleteFunc(all, isForTools)
	}
	if err := mistakes.Err(); err != nil || len(all) > 0 {
		return all, err
	}
	return nil, fmt.Errorf("%s holds no objects", path)
}

func isForTools(document *Node) bool {
	group, _, _ := strings.Cut(document.TextOf("apiVersion"), "/")
	return group == "rehearse" || group == "kustomize.config.k8s.io"
}

func isObject(document *Node) bool {
	return (document.TextOf("apiVersion") != "" || document.Get("kind") != nil) && !isForTools(document)
}

// parseManifests reads yes and no as kubectl does, since manifests are written for it.
func parseManifests(name string, content []byte) ([]*Node, error) {
	documents, err := Parse(name, content, Generated)
	for _, document := range documents {
		document.Walk("", func(_ string, node *Node) {
			if truth, old := oldBooleans[node.Text]; old && node.Plain {
				node.Value = truth
			}
			node.Plain = false
		})
	}
	return documents, err
}

// IsList reports whether a node is a List of objects, such as kubectl get prints.
func IsList(node *Node) bool {
	return strings.HasSuffix(node.TextOf("kind"), "List") && node.Get("items") != nil && node.Get("metadata").Get("name") == nil
}

// ObjectsIn returns the object that a node spells, or the items of a list or a List.
func ObjectsIn(node *Node, mistakes *Mistakes) []Object {
	items := node
	if IsList(node) {
		items = node.Get("items")
	}
	if items != node || node.Kind == List {
		var objects []Object
		for _, item := range items.Each() {
			objects = append(objects, ObjectsIn(item, mistakes)...)
		}
		return objects
	}
	fields, isMap := node.Data().(map[string]any)
	if !isMap {
		mistakes.Add(node.At, "expected an object with apiVersion, kind and metadata, not %s", node.Describe())
		return nil
	}
	complete := true
	for _, key := range [...]string{"apiVersion", "kind"} {
		if text, _ := fields[key].(string); text == "" {
			complete = false
			mistakes.Add(node.Locate(node.At, key), "the object has no %s%s", key, misspelling(node, key))
		}
	}
	if !complete {
		return nil
	}
	return []Object{{At: node.At, Object: &kube.Object{Object: fields}, Source: node}}
}

func misspelling(node *Node, key string) string {
	if other := node.like(key); other != "" {
		return fmt.Sprintf("; is %q a misspelling of it?", other)
	}
	return ""
}

// Files lists a file, or the YAML and JSON files in a folder and below it, but for hidden ones and
// those of dependencies. A nil fsys is the OS.
func Files(fsys fs.FS, root string) (files []string, isFolder bool, err error) {
	info, err := stat(fsys, root)
	if err != nil {
		return nil, false, pathError(fsys, root, err)
	}
	if !info.IsDir() {
		return []string{root}, false, nil
	}
	files, err = filesBelow(fsys, root, []fs.FileInfo{info})
	return files, true, err
}

// filesBelow follows symbolic links, but not back into one of the folders above.
func filesBelow(fsys fs.FS, folder string, above []fs.FileInfo) ([]string, error) {
	entries, err := readDir(fsys, folder)
	if err != nil {
		return nil, pathError(fsys, folder, err)
	}
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || name == "node_modules" || name == "vendor" {
			continue
		}
		wanted := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
		name = join(fsys, folder, name)
		switch info, err := stat(fsys, name); {
		case err != nil && wanted:
			return nil, pathError(fsys, name, err)
		case err != nil:
		case info.IsDir() && !slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
			below, err := filesBelow(fsys, name, append(above, info))
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case wanted && info.Mode().IsRegular():
			files = append(files, name)
		}
	}
	return files, nil
}

// similarPath suggests the neighbour of a missing path, or of its first missing folder.
func similarPath(fsys fs.FS, missing string) string {
	folder, name := filepath.Dir(missing), filepath.Base(missing)
	for below := ""; folder != missing; missing, folder, name = folder, filepath.Dir(folder), filepath.Base(folder) {
		entries, err := readDir(fsys, folder)
		if err != nil {
			below = filepath.Join(name, below)
			continue
		}
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = entry.Name()
		}
		if closest := suggest.Closest(name, names); closest != "" && closest != name {
			return fmt.Sprintf("; did you mean %q?", filepath.Join(folder, closest, below))
		}
		break
	}
	return ""
}

func stat(fsys fs.FS, name string) (fs.FileInfo, error) {
	if fsys == nil {
		return os.Stat(name)
	}
	return fs.Stat(fsys, path.Clean(name))
}

func readDir(fsys fs.FS, name string) ([]fs.DirEntry, error) {
	if fsys == nil {
		return os.ReadDir(name)
	}
	return fs.ReadDir(fsys, path.Clean(name))
}

func join(fsys fs.FS, folder, name string) string {
	if fsys == nil {
		return filepath.Join(folder, name)
	}
	return path.Join(folder, name)
}
