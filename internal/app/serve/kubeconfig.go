package serve

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// entryName names the cluster, the user and the context. A comment could not mark the file as
// ours, because kubectl drops comments when it changes a setting.
const entryName = "rehearse-serve"

// checkReplaceable refuses a path where writing would lose something.
func checkReplaceable(path string) error {
	if path == "" {
		return &InputError{"name a kubeconfig file to write"}
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return &InputError{err.Error()}
	case !info.Mode().IsRegular():
		return &InputError{path + " is not a regular file; name a new one"}
	case info.Size() == 0:
		return nil
	}
	config, err := clientcmd.LoadFromFile(path)
	if err == nil && only(config.Clusters) && only(config.AuthInfos) && only(config.Contexts) {
		return nil
	}
	return &InputError{path + " holds something that rehearse serve did not write; name another file, or remove this one"}
}

func only[T any](entries map[string]*T) bool { return len(entries) == 1 && entries[entryName] != nil }

// writeKubeconfig makes the file appear whole, and readable by its owner alone. remove deletes it
// unless it has been changed since.
func writeKubeconfig(path, url string, authority []byte, token string) (remove func(), err error) {
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{entryName: {Server: url, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entryName: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{entryName: {Cluster: entryName, AuthInfo: entryName, Namespace: "default"}},
		CurrentContext: entryName,
	})
	if err != nil {
		return nil, err
	}
	if err := replaceFile(path, text); err != nil {
		return nil, &InputError{fmt.Sprintf("cannot write %s: %v", path, err)}
	}
	return func() {
		if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, text) {
			_ = os.Remove(path) // One that stays is replaced the next time.
		}
	}, nil
}

func replaceFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".kubeconfig-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
