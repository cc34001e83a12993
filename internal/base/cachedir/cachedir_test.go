package cachedir

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

func emptyCache(t *testing.T) {
	home := t.TempDir()
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, home)
	}
}

func TestOneOfManyFills(t *testing.T) {
	emptyCache(t)
	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			dir, err := Fill(t.Context(), "entry", io.Discard, func(dir string) error {
				fills.Add(1)
				return os.WriteFile(filepath.Join(dir, "file"), nil, 0o644)
			})
			if _, missing := os.Stat(filepath.Join(dir, "file")); err != nil || missing != nil {
				t.Error(err, missing)
			}
		})
	}
	callers.Wait()
	if fills.Load() != 1 {
		t.Errorf("filled %d times", fills.Load())
	}
}

func TestHalfAnEntryIsNeverSeen(t *testing.T) {
	emptyCache(t)
	interrupted := errors.New("interrupted")
	var partial string
	_, err := Fill(t.Context(), "entry", io.Discard, func(dir string) error {
		partial = dir
		return errors.Join(interrupted, os.WriteFile(filepath.Join(dir, "half"), nil, 0o644))
	})
	_, found, _ := Find("entry")
	if _, stat := os.Stat(partial); !errors.Is(err, interrupted) || found || stat == nil {
		t.Fatalf("error %v, found %t, partial folder removed %t", err, found, stat != nil)
	}

	// This is what a killed process leaves.
	if err := os.MkdirAll(filepath.Join(partial, "half"), 0o755); err != nil {
		t.Fatal(err)
	}
	dir, err := Fill(t.Context(), "entry", io.Discard, func(string) error { return nil })
	if files, _ := os.ReadDir(dir); err != nil || len(files) > 0 {
		t.Errorf("error %v, files %v", err, files)
	}
}
