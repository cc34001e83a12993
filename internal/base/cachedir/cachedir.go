// Package cachedir keeps what is slow to download or build in the user's cache folder.
package cachedir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// NoDownloadVariable names the setting that keeps Rehearse from fetching prebuilt binaries and images.
const NoDownloadVariable = "REHEARSE_NO_DOWNLOAD"

// MayDownload reports whether prebuilt binaries and images may be fetched.
func MayDownload() bool {
	value := os.Getenv(NoDownloadVariable)
	return value == "" || value == "0" || value == "false"
}

// Find returns the folder of an entry, and whether it has been filled.
func Find(entry string) (dir string, found bool, err error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", false, fmt.Errorf("no cache folder: %w", err)
	}
	dir = filepath.Join(root, "rehearse", entry)
	_, err = os.Stat(dir)
	return dir, err == nil, nil
}

// Fill returns the folder of an entry, calling fill if there is none yet. The entry appears whole
// or not at all, and of several processes that want it only one does the work.
func Fill(ctx context.Context, entry string, progress io.Writer, fill func(dir string) error) (string, error) {
	dir, found, err := Find(entry)
	if found || err != nil {
		return dir, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	defer func() { _ = lock.Close() }()
	if locked, _ := lock.TryLock(); !locked {
		_, _ = fmt.Fprintf(progress, "waiting for another process to finish %s\n", dir)
		if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
			return "", fmt.Errorf("locking %s: %w", dir, err)
		}
	}
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}

	// A process that was killed may have left its part behind.
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	if err := fill(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}
