package executable

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rehearse/rehearse/internal/launch/loopback"
)

// folder holds the private files of one instance.
type folder string

func (f folder) tmp() string   { return filepath.Join(string(f), "tmp") }
func (f folder) home() string  { return filepath.Join(string(f), "home") }
func (f folder) files() string { return filepath.Join(string(f), "files") }

// root stands for / in the view of a process that has files at fixed paths.
func (f folder) root() string { return filepath.Join(f.run(), privateRoot) }

// run stands for /var/run in a pod's view.
func (f folder) run() string        { return filepath.Join(string(f), "run") }
func (f folder) kubeconfig() string { return filepath.Join(f.home(), ".kube", "config") }
func (f folder) ca() string         { return filepath.Join(f.certificates(), "ca.crt") }

// certificates is where controller-runtime looks, given TMPDIR.
func (f folder) certificates() string {
	return filepath.Join(f.tmp(), "k8s-webhook-server", "serving-certs")
}

func (f folder) furnish(server *loopback.Server, authority *loopback.Authority, namespace string) error {
	certificate, key, err := authority.Issue("127.0.0.1", "::1", "localhost")
	if err != nil {
		return err
	}
	account := filepath.Join(f.run(), "secrets", "kubernetes.io", "serviceaccount")
	for path, content := range map[string][]byte{
		f.kubeconfig(): server.Kubeconfig(),
		f.ca():         server.CA,
		filepath.Join(f.certificates(), "tls.crt"): certificate,
		filepath.Join(f.certificates(), "tls.key"): key,
		filepath.Join(account, "ca.crt"):           server.CA,
		filepath.Join(account, "token"):            []byte(server.Token),
		filepath.Join(account, "namespace"):        []byte(namespace),
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return f.linkHome()
}

// linkHome shows the process all of the caller's home but .kube. Interpreters find their packages,
// and a controller that ignores KUBECONFIG cannot find a real cluster.
func (f folder) linkHome() error {
	home := os.Getenv("HOME")
	entries, _ := os.ReadDir(home) // with no home to read, it gets an empty one
	for _, entry := range entries {
		if entry.Name() == ".kube" {
			continue
		}
		if err := os.Symlink(filepath.Join(home, entry.Name()), filepath.Join(f.home(), entry.Name())); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}

// toolHomes names the folders that `go run` and `cargo run` would look for under HOME. Their caches
// go by path, so under the links they would compile everything again for each instance.
func toolHomes() map[string]string {
	homes := map[string]string{}
	home, err := os.UserHomeDir()
	if err != nil {
		return homes
	}
	config, _ := os.UserConfigDir()
	goSettings, _ := os.ReadFile(filepath.Join(config, "go", "env")) // what `go env -w` wrote, if anything
	for name, folder := range map[string]string{"GOPATH": "go", "CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"} {
		if os.Getenv(name) == "" && !strings.Contains(string(goSettings), name+"=") {
			homes[name] = filepath.Join(home, folder)
		}
	}
	return homes
}
