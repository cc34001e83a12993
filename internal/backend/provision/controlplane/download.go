package controlplane

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/base/tool"
)

// envtest can download by itself, but cannot be interrupted and unpacks in place.
func download(ctx context.Context, indexURL, dir string, progress io.Writer) error {
	defer tool.Announce(progress, "downloading kube-apiserver and etcd, once")()
	index, err := fetch(ctx, indexURL, 20*time.Second)
	if err != nil {
		return err
	}
	chosen, err := newestRelease(index)
	if err != nil {
		return fmt.Errorf("%s: %w", indexURL, err)
	}
	archive, err := fetch(ctx, chosen.SelfLink, 10*time.Minute)
	if err != nil {
		return err
	}
	if fmt.Sprintf("%x", sha512.Sum512(archive)) != chosen.Hash {
		return fmt.Errorf("%s does not have the checksum that the index gives", chosen.SelfLink)
	}
	if err := unpack(archive, dir); err != nil {
		return fmt.Errorf("%s: %w", chosen.SelfLink, err)
	}
	_, err = inFolder(dir)
	return err
}

type release struct {
	Hash     string `json:"hash"`
	SelfLink string `json:"selfLink"`
}

// newestRelease picks the latest patch of our minor version, since not every patch is published.
func newestRelease(index []byte) (release, error) {
	var parsed struct {
		Releases map[string]map[string]release `json:"releases"`
	}
	if err := yaml.Unmarshal(index, &parsed); err != nil {
		return release{}, err
	}
	wanted := version.MustParseSemantic(Version)
	var newest *version.Version
	var chosen release
	for name, archives := range parsed.Releases {
		found, err := version.ParseSemantic(name)
		archive, published := archives[fmt.Sprintf("envtest-%s-%s-%s.tar.gz", name, runtime.GOOS, runtime.GOARCH)]
		if err != nil || !published || found.PreRelease() != "" || found.Major() != wanted.Major() || found.Minor() != wanted.Minor() {
			continue
		}
		if newest == nil || found.GreaterThan(newest) {
			newest, chosen = found, archive
		}
	}
	if newest == nil {
		return release{}, fmt.Errorf("no release of Kubernetes %d.%d for %s/%s", wanted.Major(), wanted.Minor(), runtime.GOOS, runtime.GOARCH)
	}
	return chosen, nil
}

func fetch(ctx context.Context, url string, timeout time.Duration) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: timeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

func unpack(archive []byte, dir string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := path.Base(header.Name)
		if bare := strings.TrimSuffix(name, ".exe"); bare != apiServer.name && bare != etcd.name {
			continue
		}
		content, err := io.ReadAll(files)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o755); err != nil {
			return err
		}
	}
}
