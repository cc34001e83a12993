package executable

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/rehearse/rehearse/internal/launch/operator"
)

const shopModule, shopMain = "module example.com/shop\n\ngo 1.21\n", "package main\n\nfunc main() {}\n"

// publish serves example.com/shop@v1.0.0 from a folder, to a module cache of the test's own.
func publish(t *testing.T, files map[string]string) {
	proxy, archived := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		archived["example.com/shop@v1.0.0/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	versions := filepath.Join(proxy, "example.com", "shop", "@v")
	err := os.CopyFS(versions, fstest.MapFS{"v1.0.0.info": {Data: []byte(`{"Version":"v1.0.0"}`)}, "v1.0.0.mod": {Data: []byte(shopModule)}})
	file, uncreated := os.Create(filepath.Join(versions, "v1.0.0.zip"))
	archive := zip.NewWriter(file)
	for name, content := range archived {
		member, unadded := archive.Create(name)
		_, unwritten := member.Write(content.Data)
		err = errors.Join(err, unadded, unwritten)
	}
	if err := errors.Join(err, uncreated, archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"GOPROXY": "file://" + proxy, "GOSUMDB": "off", "GOMODCACHE": t.TempDir(), "GOFLAGS": "-modcacherw", "XDG_CACHE_HOME": t.TempDir(), "GOTOOLCHAIN": "local",
	} {
		t.Setenv(name, value)
	}
}

func kindsOf(op *operator.Operator) (kinds []string) {
	for _, crd := range op.CRDs {
		kinds = append(kinds, crd.Spec.Names.Kind)
	}
	return kinds
}

func TestAPreviousVersionBringsItsOwnFiles(t *testing.T) {
	publish(t, map[string]string{"go.mod": shopModule, "cmd/main.go": shopMain, "crds/store.yaml": crdText("Old")})
	checkout := func() map[string]string {
		return map[string]string{"go.mod": shopModule, "cmd/main.go": shopMain, "crds/store.yaml": crdText("Store"), "crds/shelf.yaml": crdText("Shelf")}
	}
	const built = `go: ./cmd, args: ["${BINARY}"], replicas: 2, `
	for _, settings := range []string{
		"previous: v1.0.0, crds: [crds]",
		"previous: example.com/shop/cmd@v1.0.0, manifests: [crds/store.yaml, crds/shelf.yaml]",
		"previous: v1.0.0, manifests: {command: [sh, -c, cat crds/store.yaml]}",
	} {
		op, err := load(t, built+settings, checkout())
		if err != nil {
			t.Fatal(err)
		}
		previous := op.Previous
		got := fmt.Sprintln(previous.Name, previous.Launcher.(*launcher).program.source.Package, kindsOf(previous), previous.Args, previous.Replicas)
		if want := "shop example.com/shop/cmd@v1.0.0 [Old] [${BINARY}] 2\n"; got != want || len(op.CRDs) == 0 || op.CRDs[len(op.CRDs)-1] == previous.CRDs[0] {
			t.Errorf("%s: got %s after %v", settings, got, kindsOf(op))
		}
	}
	_, err := load(t, built+"previous: v1.0.0, crds: [crds/shelf.yaml]", checkout())
	wantError(t, err, "previous: example.com/shop/cmd@v1.0.0: that version has no crds/shelf.yaml")
	_, err = load(t, built+"previous: v0.9.0, crds: [crds]", checkout())
	wantError(t, err, "rehearse.yaml:1:")
}
