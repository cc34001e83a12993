package report

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// Format writes a report in one format.
type Format func(io.Writer, *Report) error

// CheckPath makes a report's folder and says whether the report could be saved there, so that a
// long run is not lost to a typing mistake.
func CheckPath(path string) error {
	if IsStream(path) {
		return nil
	}
	file, _, err := createBeside(path)
	if err != nil {
		return pathError(path, err)
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// Save writes a report to a file, whole or not at all.
func Save(path string, format Format, report *Report) error {
	if IsStream(path) {
		stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			err = errors.Join(format(stream, report), stream.Close())
		}
		return pathError(path, err)
	}
	file, target, err := createBeside(path)
	if err != nil {
		return pathError(path, err)
	}
	buffer := bufio.NewWriter(file)
	if err = errors.Join(format(buffer, report), buffer.Flush(), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), target)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return pathError(path, err)
}

// IsStream reports whether a path is a pipe or a device, which must not be replaced by a file.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (path == "/dev/stdout" || path == "/dev/stderr" || !info.Mode().IsRegular() && !info.IsDir())
}

// Target returns the file that a report saved at a path becomes, spelt in one way whatever the path's
// links. The file need not exist.
func Target(path string) string {
	const mostLinks = 40
	if IsStream(path) {
		return filepath.Clean(path)
	}
	for range mostLinks {
		// Split does not clean the path, which would misread a .. after a link.
		folder, name := filepath.Split(path)
		if working, err := os.Getwd(); err == nil && !filepath.IsAbs(folder) {
			folder = working + string(filepath.Separator) + folder
		}
		folder, err := filepath.EvalSymlinks(folder)
		if err != nil {
			break
		}
		link, err := os.Readlink(filepath.Join(folder, name))
		if err != nil {
			return filepath.Join(folder, name)
		}
		if path = link; !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return path
}

var reportStart = regexp.MustCompile(`^(\{\s*"version": ?\d+,\s*"rehearse"|<\?xml[^>]*>\s*<testsuites|<!doctype html>)`)

// IsReport reports whether a file is an earlier report, in any format.
func IsReport(path string) bool {
	if IsStream(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if reportStart.MatchReader(bufio.NewReader(file)) {
		return true
	}
	_, err = Read(path) // Another program may have reordered its fields.
	return err == nil
}

// createBeside creates the file that will be renamed to target, which is path with links followed.
func createBeside(path string) (file *os.File, target string, err error) {
	target = Target(path)
	if info, err := os.Stat(target); err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1]) {
		return nil, "", errors.New("it is a folder")
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return nil, "", err
	}
	file, err = os.OpenFile(filepath.Join(filepath.Dir(target), ".rehearse-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return file, target, err
}

func pathError(path string, err error) error {
	if err == nil {
		return nil
	}
	// The temporary file's name would only confuse.
	if cause, found := errors.AsType[*fs.PathError](err); found {
		err = cause.Err
	}
	return fmt.Errorf("cannot write the report %s: %w", path, err)
}
