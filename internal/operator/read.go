package operator

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

func readManifests(fsys fs.FS, name string) ([]scenario.Manifest, error) {
	prefix := ""
	if fsys == nil {
		prefix, name = filepath.Split(name)
		fsys = os.DirFS(filepath.Clean(prefix))
	}
	var manifests []scenario.Manifest
	err := fs.WalkDir(fsys, name, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file)) {
			return err
		}
		text, err := fs.ReadFile(fsys, file)
		for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096); err == nil; {
			var object *kube.Object
			if err = decoder.Decode(&object); err == nil && object != nil {
				manifests = append(manifests, scenario.Manifest{At: scenario.Position{File: prefix + file}, Object: object})
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return fmt.Errorf("%s: %w", prefix+file, err)
	})
	return manifests, err
}

func catalogOf(crds []*crd) *kube.Catalog {
	var resources []kube.Resource
	for _, definition := range crds {
		names := definition.Spec.Names
		resources = append(resources, kube.Resource{Group: definition.Spec.Group, Kind: names.Kind, Plural: names.Plural, Singular: strings.ToLower(names.Kind)})
	}
	return kube.NewCatalog(resources)
}
