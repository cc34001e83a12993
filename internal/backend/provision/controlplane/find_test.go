//go:build unix

package controlplane

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rehearse/rehearse/internal/base/cachedir"
)

// machine gives a test an empty cache, and a go command that writes "built" to its output file.
func machine(t *testing.T) {
	home := t.TempDir()
	script := "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\n[ -s go.sum ] && echo built >\"$2\" && /bin/chmod +x \"$2\"\n"
	if err := os.WriteFile(filepath.Join(home, "go"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "PATH"} {
		t.Setenv(variable, home)
	}
	t.Setenv(assetsVariable, "")
	t.Setenv(cachedir.NoDownloadVariable, "")
}

// releases serves an index, and archives whose binaries hold their version. tamper edits each archive.
func releases(t *testing.T, tamper func([]byte) []byte) (indexURL string, requests *atomic.Int32) {
	files, requests := map[string][]byte{}, &atomic.Int32{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		_, _ = writer.Write(files[request.URL.Path])
	}))
	base, index := "http://"+server.Listener.Addr().String(), "releases:\n"
	for _, version := range []string{"v1.36.9", "v1.37.0", "v1.37.1", "v1.37.9-rc.0", "v1.38.0"} {
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		packed := tar.NewWriter(zipped)
		for _, name := range []string{"controller-tools/envtest/kube-apiserver", "../../etcd", "kubectl"} {
			_ = packed.WriteHeader(&tar.Header{Name: name, Size: int64(len(version))})
			_, _ = io.WriteString(packed, version)
		}
		_, _ = packed.Close(), zipped.Close()
		index += fmt.Sprintf("  %[1]s:\n    envtest-%[1]s-%s-%s.tar.gz: {hash: '%x', selfLink: '%s/%[1]s'}\n",
			version, runtime.GOOS, runtime.GOARCH, sha512.Sum512(archive.Bytes()), base)
		files["/"+version] = tamper(archive.Bytes())
	}
	files["/index"] = []byte(index)
	server.Start()
	t.Cleanup(server.Close)
	return base + "/index", requests
}

func intact(archive []byte) []byte { return archive }

func wantBinaries(t *testing.T, indexURL, content string) (progress string) {
	t.Helper()
	var said strings.Builder
	binaries, err := Find(t.Context(), indexURL, &said)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{binaries.APIServer, binaries.Etcd} {
		if got, _ := os.ReadFile(path); strings.TrimSpace(string(got)) != content {
			t.Errorf("%s holds %q, want %q", path, got, content)
		}
	}
	return said.String()
}

func TestDownloadsTheNewestPatchOnce(t *testing.T) {
	machine(t)
	indexURL, requests := releases(t, intact)
	wantBinaries(t, indexURL, "v1.37.1")
	if progress := wantBinaries(t, indexURL, "v1.37.1"); requests.Load() != 2 || progress != "" {
		t.Errorf("%d requests; the second call said %q", requests.Load(), progress)
	}
}

func TestBuildsAfterABadDownload(t *testing.T) {
	machine(t)
	indexURL, requests := releases(t, func(archive []byte) []byte { return archive[:len(archive)/2] })
	if progress := wantBinaries(t, indexURL, "built"); !strings.Contains(progress, "checksum") {
		t.Errorf("the reason is not given: %s", progress)
	}
	if wantBinaries(t, indexURL, "built"); requests.Load() != 2 {
		t.Error("it downloaded again, with binaries in the cache")
	}
}

func TestTheDownloadCanBeSkipped(t *testing.T) {
	machine(t)
	t.Setenv(cachedir.NoDownloadVariable, "1")
	indexURL, requests := releases(t, intact)
	if wantBinaries(t, indexURL, "built"); requests.Load() != 0 {
		t.Error("it downloaded")
	}
}

func TestNoGoNamesTheCure(t *testing.T) {
	machine(t)
	t.Setenv(cachedir.NoDownloadVariable, "1")
	t.Setenv("PATH", t.TempDir())
	if _, err := Find(t.Context(), "", io.Discard); err == nil || !strings.Contains(err.Error(), assetsVariable) {
		t.Error(err)
	}
}

func TestAssetsComeFirstAndMustBeWhole(t *testing.T) {
	machine(t)
	assets := t.TempDir()
	t.Setenv(assetsVariable, assets)
	for _, name := range []string{"etcd", "kube-apiserver"} {
		if _, err := Find(t.Context(), "", io.Discard); err == nil || !strings.Contains(err.Error(), filepath.Join(assets, name)) {
			t.Errorf("without %s: %v", name, err)
		}
		if err := os.WriteFile(filepath.Join(assets, name), []byte("mine"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	wantBinaries(t, "", "mine")
}

func TestVersionIsThatOfTheModule(t *testing.T) {
	if !bytes.Contains(moduleFile, []byte("k8s.io/kubernetes "+Version+" ")) {
		t.Errorf("module.mod does not require Kubernetes %s", Version)
	}
}
