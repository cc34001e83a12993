package executable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// hostRoot is where a process with a root of its own sees the machine's.
const hostRoot = ".host"

// hasFixedPaths reports whether the process expects files at paths that it cannot be told to change.
func (l *launcher) hasFixedPaths() bool {
	for name := range l.files {
		if filepath.IsAbs(name) {
			return true
		}
	}
	return l.webhookCertDir != ""
}

// writeFiles writes a controller's files, and a copy of its certificates if it wants them in certDir.
func (f folder) writeFiles(files map[string]string, certDir string) error {
	problems := []error{os.MkdirAll(f.files(), 0o700)}
	if certDir != "" {
		for _, name := range [...]string{"ca.crt", "tls.crt", "tls.key"} {
			content, err := os.ReadFile(filepath.Join(f.certificates(), name))
			problems = append(problems, err, f.writeFile(filepath.Join(certDir, name), content))
		}
	}
	for name, content := range files {
		problems = append(problems, f.writeFile(name, []byte(content)))
	}
	return errors.Join(problems...)
}

func (f folder) writeFile(name string, content []byte) error {
	path := filepath.Join(f.files(), name)
	if below, found := strings.CutPrefix(strings.TrimPrefix(name, "/var"), "/run/"); found {
		path = filepath.Join(f.run(), below)
	} else if filepath.IsAbs(name) {
		if err := f.mirror(filepath.Dir(name)); err != nil {
			return err
		}
		path = filepath.Join(f.root(), name)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), removeIfThere(path)); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// mirror makes dir, and each folder above it, a real folder of the private root, with links to all
// that the machine has in it. A file can then be added there, and the machine's folder is untouched.
func (f folder) mirror(dir string) error {
	private := filepath.Join(f.root(), dir)
	if dir != "/" {
		if err := f.mirror(filepath.Dir(dir)); err != nil {
			return err
		}
	}
	if info, err := os.Lstat(private); err == nil && info.IsDir() {
		return nil
	}
	if err := errors.Join(removeIfThere(private), os.MkdirAll(private, 0o700)); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // the machine need not have it
	for _, entry := range entries {
		if err := os.Symlink(filepath.Join("/", hostRoot, dir, entry.Name()), filepath.Join(private, entry.Name())); err != nil {
			return err
		}
	}
	if dir == "/" {
		return os.Mkdir(filepath.Join(private, hostRoot), 0o700)
	}
	return nil
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
