//go:build unix

package proc

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

var removeFiles = RegisterCleanup("test", func(_ context.Context, paths []string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, os.Remove(path))
	}
	return err
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for", what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func ended(id string) bool {
	state, _ := exec.Command("ps", "-o", "state=", "-p", id).Output()
	return len(state) == 0 || state[0] == 'Z'
}

// beParent starts one watchdog of each sort, prints the ids of four processes, and waits to be killed.
func beParent(dir string) {
	in := func(name string) string { return filepath.Join(dir, name) }
	must(removeFiles.Start([]string{in("stopped")})).Stop()
	cleanup := must(removeFiles.Start([]string{in("replaced")}))
	cleanup.Update(func(paths *[]string) { *paths = []string{in("listed")} })

	const script = `sleep 600 & echo $!; echo $$; wait`
	grouped := exec.Command("sh", "-c", script)
	grouped.Stdout = os.Stdout
	group := must(StartGroup(grouped, in("group dir")))

	wrapper := must(NewWrapper(in("wrapper dir")))
	wrapped := exec.Command(must(wrapper.Wrap("/bin/sh")), "-c", script)
	wrapped.Stdout, wrapped.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setpgid: true}
	must(0, wrapped.Run())
	cleanup.Stop()
	group.Kill()
	wrapper.Kill()
}

func TestSIGKILLLeavesNothing(t *testing.T) {
	const variable = "PARENT_IN"
	if dir := os.Getenv(variable); dir != "" {
		beParent(dir)
		return
	}
	dir := t.TempDir()
	wantRemoved := map[string]bool{"group dir": true, "wrapper dir": true, "listed": true, "replaced": false, "stopped": false}
	for name := range wantRemoved {
		if err := os.Mkdir(filepath.Join(dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stderr = append(parent.Environ(), variable+"="+dir), os.Stderr
	lines := bufio.NewScanner(must(parent.StdoutPipe()))
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	var ids []string
	for len(ids) < 4 {
		if !lines.Scan() || ended(lines.Text()) {
			t.Fatalf("after %v, %q is no running process", ids, lines.Text())
		}
		ids = append(ids, lines.Text())
	}
	_, _ = parent.Process.Kill(), parent.Wait()

	for _, id := range ids {
		eventually(t, "the end of process "+id, func() bool { return ended(id) })
	}
	eventually(t, "exactly the listed folders to go", func() bool {
		for name, removed := range wantRemoved {
			if exists(filepath.Join(dir, name)) == removed {
				return false
			}
		}
		return true
	})
}

func TestEachTableShowsWhetherADescendantIsBusy(t *testing.T) {
	for name, table := range map[string]table{"system": systemTable(), "ps": psTable{}} {
		t.Run(name, func(t *testing.T) {
			stop, tree := filepath.Join(t.TempDir(), "stop"), newTree(table)
			command := exec.Command("sh", "-c", `(echo; until [ -e "$0" ]; do :; done); sleep 600`, stop)
			lines := bufio.NewScanner(must(command.StdoutPipe()))
			group := must(StartGroup(command, ""))
			defer func() { group.Kill(); _ = command.Wait() }()
			tree.group = group.tree.group
			busy := func() bool { busy, _ := tree.sample(); return busy }
			lines.Scan()
			busy()
			eventually(t, "it to be busy", busy)
			must(0, os.WriteFile(stop, nil, 0o600))
			eventually(t, "it to be idle", func() bool { return !busy() })
		})
	}
}
