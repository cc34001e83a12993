// Standin is the one program that Rehearse's own node image adds. As "standin registry" it serves
// the node's files as container images; in a container it plays pause or nginx. It is built apart
// from this module, so it imports only the standard library.
package main

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// commands has what each image runs, whatever its tag.
var commands = map[string][]string{
	"etcd":                    {"etcd"},
	"kube-apiserver":          {"kube-apiserver"},
	"kube-controller-manager": {"kube-controller-manager"},
	"kube-scheduler":          {"kube-scheduler"},
	"pause":                   {"standin", "pause"},
	"library/nginx":           {"standin", "nginx"},
}

const programs = "/usr/local/bin/"

func main() {
	switch strings.Join(os.Args[1:], " ") {
	case "registry":
		go func() { log.Fatal(http.ListenAndServe("127.0.0.1:5000", newRegistry())) }()
	case "nginx":
		go func() {
			log.Print(http.ListenAndServe(":80", http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(writer, "This is Rehearse's stand-in for nginx.\n")
			})))
		}()
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	<-stop
}

// blob is content that is written anew whenever it is needed.
type blob struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int64  `json:"size"`
	write     func(io.Writer) error
}

type registry struct {
	manifests map[string]func() (*blob, error)
	blobs     sync.Map
}

func newRegistry() *registry {
	r := &registry{manifests: map[string]func() (*blob, error){}}
	for name, command := range commands {
		r.manifests[name] = sync.OnceValues(func() (*blob, error) { return r.addImage(command) })
	}
	return r
}

func (r *registry) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	name, _, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/v2/"), "/manifests/")
	var found *blob
	if known, isDigest := r.blobs.Load(filepath.Base(request.URL.Path)); isDigest {
		found = known.(*blob)
	} else if manifest := r.manifests[name]; manifest != nil {
		var err error
		if found, err = manifest(); err != nil {
			http.Error(writer, err.Error(), http.StatusInternalServerError)
			return
		}
	} else {
		http.NotFound(writer, request)
		return
	}
	writer.Header().Set("Content-Type", found.MediaType)
	writer.Header().Set("Content-Length", fmt.Sprint(found.Size))
	writer.Header().Set("Docker-Content-Digest", found.Digest)
	if request.Method == http.MethodGet {
		_ = found.write(writer)
	}
}

func (r *registry) addImage(command []string) (*blob, error) {
	files := []string{programs + command[0]}
	for _, pattern := range []string{"/lib*/ld-linux*", "/lib/*/libc.so.6", "/lib/*/libpthread.so.0", "/lib/*/libresolv.so.2", "/lib/*/libdl.so.2"} {
		libraries, _ := filepath.Glob(pattern)
		files = append(files, libraries...)
	}
	layer, err := r.add("application/vnd.oci.image.layer.v1.tar", func(writer io.Writer) error { return archive(writer, files) })
	if err != nil {
		return nil, err
	}
	config, err := r.addJSON("application/vnd.oci.image.config.v1+json", map[string]any{
		"os": "linux", "architecture": runtime.GOARCH,
		"config": map[string]any{"Entrypoint": command, "Env": []string{"PATH=" + programs}},
		"rootfs": map[string]any{"type": "layers", "diff_ids": []string{layer.Digest}},
	})
	if err != nil {
		return nil, err
	}
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	return r.addJSON(manifestType, map[string]any{"schemaVersion": 2, "mediaType": manifestType, "config": config, "layers": []*blob{layer}})
}

func (r *registry) addJSON(mediaType string, value any) (*blob, error) {
	return r.add(mediaType, func(writer io.Writer) error { return json.NewEncoder(writer).Encode(value) })
}

func (r *registry) add(mediaType string, write func(io.Writer) error) (*blob, error) {
	hash := sha256.New()
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(write(writer)) }()
	size, err := io.Copy(hash, reader)
	if err != nil {
		return nil, err
	}
	added := &blob{MediaType: mediaType, Digest: fmt.Sprintf("sha256:%x", hash.Sum(nil)), Size: size, write: write}
	r.blobs.Store(added.Digest, added)
	return added, nil
}

func archive(writer io.Writer, files []string) error {
	layer := tar.NewWriter(writer)
	for _, path := range files {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := layer.WriteHeader(&tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(content))}); err != nil {
			return err
		}
		if _, err := layer.Write(content); err != nil {
			return err
		}
	}
	return layer.Close()
}
