package gobuild

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const helloModule = "module example.com/hello\n\ngo 1.21\n"

func printing(text string) string { return "package main\n\nfunc main() { print(`" + text + "`) }\n" }

// publishHello has Go find example.com/hello@v1.0.0 in a folder, and keep it apart from the user's modules.
func publishHello(t *testing.T) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for name, text := range map[string]string{"go.mod": helloModule, "main.go": printing("published")} {
		file, err := archive.Create("example.com/hello@v1.0.0/" + name)
		if err == nil {
			_, err = file.Write([]byte(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	const version = "example.com/hello/@v/v1.0.0"
	proxy := project(t, map[string]string{version + ".info": `{"Version":"v1.0.0"}`, version + ".mod": helloModule, version + ".zip": zipped.String()})
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"GOPROXY": "file://" + proxy, "GOSUMDB": "off", "GOMODCACHE": t.TempDir(), "GOFLAGS": "-modcacherw", "GOTOOLCHAIN": "local",
		"GOCACHE": strings.TrimSpace(string(buildCache)), "XDG_CACHE_HOME": t.TempDir(),
	} {
		t.Setenv(name, value)
	}
}

func mustPrint(t *testing.T, source Source, want string) Program {
	t.Helper()
	program, err := Build(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := exec.Command(program.Path).CombinedOutput(); string(got) != want {
		t.Fatalf("it printed %q (%v), want %q", got, err, want)
	}
	return program
}

func TestAPublishedPackageIsBuiltOnce(t *testing.T) {
	publishHello(t)
	source := Source{Package: "example.com/hello@v1.0.0", Dir: t.TempDir()}
	program := mustPrint(t, source, "published")
	if err := os.Remove(program.Path); err != nil {
		t.Fatal(err)
	}
	mustPrint(t, source, "published")

	t.Setenv("GOCACHE", "off") // Go now refuses to build
	mustPrint(t, source, "published")
	t.Setenv("CC", "another-cc")
	if _, err := Build(t.Context(), source); err == nil || !strings.Contains(err.Error(), "GOCACHE") {
		t.Errorf("with other settings, want a build, got %v", err)
	}
}

func TestAFolderIsBuiltAsItNowIs(t *testing.T) {
	dir := project(t, map[string]string{"go.mod": helloModule})
	for _, text := range []string{"first", "again"} {
		if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(printing(text)), 0o644); err != nil {
			t.Fatal(err)
		}
		mustPrint(t, Source{Package: ".", Dir: dir}, text)
	}
}

func TestAPublishedPackageIgnoresTheUsersWorkspaceAndVendoring(t *testing.T) {
	publishHello(t)
	dir := project(t, map[string]string{"go.work": "go 1.21\n\nuse .\n", "go.mod": helloModule, "main.go": printing("edited")})
	t.Setenv("GOWORK", filepath.Join(dir, "go.work"))
	t.Setenv("GOFLAGS", "-modcacherw -mod=vendor")
	mustPrint(t, Source{Package: "example.com/hello@v1.0.0", Dir: dir}, "published")
}
