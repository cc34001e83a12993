package gobuild

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"go/version"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/cachedir"
)

// Any change to what the overlay holds makes every user compile every dependency again.
//
//go:embed overlay
var additions embed.FS

// patchedVersions are those whose scheduler the agent has been tested with.
var patchedVersions = []string{"go1.26", "go1.27"}

// edit replaces the one place where a file of the standard library has some text.
type edit struct {
	file, old string
	// new has @ for the old text.
	new string
	// only names the one version that has the place.
	only string
}

var edits = []edit{
	{file: "runtime/time.go", old: "\treturn time_now()\n", new: "\tif rehearse.on { return rehearse.now / 1e9, int32(rehearse.now % 1e9), rehearse.now };@"},
	{file: "runtime/time.go", old: "\treturn nanotime()\n", new: "\treturn rehearseNanotime()\n"},
	{file: "runtime/time.go", old: "\tisSending atomic.Int32", new: "@; rehearse rehearseTimer"},
	{file: "runtime/time.go", old: "\t\tnow = nanotime()\n\t}\n\twhen := ", new: "\t\tnow = rehearseNanotime()\n\t}\n\twhen := "},
	{file: "runtime/time.go", old: "if now := nanotime(); t.when <= now", new: "if now := rehearseNanotime(); t.when <= now", only: "go1.26"},
	{file: "runtime/time.go", old: "\tnow := nanotime()\n\tif t.isFake", new: "\tnow := rehearseNanotime()\n\tif t.isFake"},
	{file: "runtime/time.go", old: "\tt.trace(\"modify\")", new: "@; rehearseSet(t, when, period)"},
	{file: "runtime/time.go", old: "\t\tts = &mp.p.ptr().timers", new: "@; if rehearseOwns(t) { ts = rehearseHeap(t) }"},
	{file: "runtime/netpoll.go", old: "d += nanotime()", new: "d += rehearseNanotime()"},
	{file: "runtime/netpoll.go", old: "func poll_runtime_pollWait(pd *pollDesc, mode int) int {", new: "@ if rehearse.on && mode == 'w' { rehearse.report.writeBlocked = 1 }"},
	{file: "runtime/proc.go", old: ":= beforeIdle(now, pollUntil)", new: ":= rehearseBeforeIdle(now, pollUntil)"},
	{file: "runtime/proc.go", old: "\t\tusleep(delay)\n", new: "\t\tusleep(rehearseMonitorDelay(delay))\n"},
	{file: "runtime/proc.go", old: "netpollinited() && lastpoll != 0 && lastpoll+", new: "!rehearseMonitor(now) && @"},
	{file: "runtime/debug.go", old: "func GOMAXPROCS(n int) int {", new: "@ if rehearse.on { return 1 }"},
	{file: "runtime/debug.go", old: "func SetDefaultGOMAXPROCS() {", new: "@ if rehearse.on { return }"},

	{file: "syscall/syscall_unix.go", old: "func Write(fd int, p []byte) (n int, err error) {", new: "@ rehearseEffect()"},
	{file: "syscall/syscall_unix.go", old: "func SetsockoptInt(fd, level, opt int, value int) (err error) {", new: `@ if level == IPPROTO_TCP && rehearseFolder() != "" { return nil }`},
	{file: "syscall/exec_unix.go", old: "func forkExec(argv0 string, argv []string, attr *ProcAttr) (pid int, err error) {", new: `@ rehearseGiveUp("starts the process ", argv0)`},
	{file: "syscall/exec_unix.go", old: "func Exec(argv0 string, argv []string, envv []string) (err error) {", new: `@ rehearseGiveUp("replaces itself with ", argv0)`},

	{file: "net/tcpsock_posix.go", old: "doDialTCPProto(ctx context.Context, laddr, raddr *TCPAddr, proto int) (*TCPConn, error) {", new: `@ if rehearseFolder() != "" { return rehearseDial(ctx, raddr) }`},
	{file: "net/tcpsock_posix.go", old: "listenTCPProto(ctx context.Context, laddr *TCPAddr, proto int) (*TCPListener, error) {", new: `@ if rehearseFolder() != "" { return rehearseListen(ctx, laddr, sl.ListenConfig) }`},
	{file: "net/tcpsock_posix.go", old: "func (ln *TCPListener) accept() (*TCPConn, error) {", new: `@ if rehearseFolder() != "" { return rehearseAccepted(ln) }`},
	{file: "net/unixsock_posix.go", old: "dialUnix(ctx context.Context, laddr, raddr *UnixAddr) (*UnixConn, error) {", new: `@ rehearseGiveUp("connects to ", raddr.String())`},
	{file: "net/lookup.go", old: "func (r *Resolver) dial(ctx context.Context, network, server string) (Conn, error) {", new: `@ rehearseGiveUp("asks the name server ", server)`},
}

// misfit says why the patch cannot be used with a toolchain.
type misfit string

func (m misfit) Error() string { return string(m) }

// patch returns the changed and added files, by their paths under GOROOT/src. Edits add no line, so
// stack traces still match Go's source.
func patch(root, goVersion string) (map[string]string, error) {
	language := version.Lang(strings.Fields(goVersion + " unknown")[0])
	if !slices.Contains(patchedVersions, language) {
		return nil, misfit(fmt.Sprintf("is built with %s, and the virtual clock needs %s", goVersion, strings.Join(patchedVersions, " or ")))
	}
	files := map[string]string{}
	for _, e := range edits {
		if e.only != "" && e.only != language {
			continue
		}
		if files[e.file] == "" {
			content, _ := os.ReadFile(filepath.Join(root, "src", e.file)) // a missing file lacks the text too
			files[e.file] = string(content)
		}
		if strings.Count(files[e.file], e.old) != 1 {
			return nil, misfit(fmt.Sprintf("is built with a %s whose %s is not as the virtual clock expects", goVersion, e.file))
		}
		files[e.file] = strings.Replace(files[e.file], e.old, strings.ReplaceAll(e.new, "@", e.old), 1)
	}
	for _, name := range []string{"runtime", "syscall", "net"} {
		content, err := additions.ReadFile("overlay/" + name + ".go.txt")
		if err != nil {
			return nil, err
		}
		files[name+"/rehearse.go"] = string(content)
	}
	return files, nil
}

// overlay puts the patch in the cache. It returns the file for go build's -overlay, and the GOROOT
// that goes with it.
func (t toolchain) overlay(ctx context.Context) (file, root string, err error) {
	files, err := patch(t.GOROOT, t.GOVERSION)
	if err != nil {
		return "", "", err
	}
	root = t.GOROOT
	// Go refuses an overlay for files in the module cache, where downloaded toolchains are.
	if inside, err := filepath.Rel(t.GOMODCACHE, root); err == nil && filepath.IsLocal(inside) {
		links, err := cachedir.Fill(ctx, "go/toolchain-"+digest(root), io.Discard, func(dir string) error {
			return os.Symlink(t.GOROOT, filepath.Join(dir, "go"))
		})
		if err != nil {
			return "", "", err
		}
		root = filepath.Join(links, "go")
	}
	names := slices.Sorted(maps.Keys(files))
	entry := "go/overlay-" + digest(root, fmt.Sprint(files))
	final, _, err := cachedir.Find(entry)
	if err != nil {
		return "", "", err
	}
	_, err = cachedir.Fill(ctx, entry, io.Discard, func(dir string) error {
		replace := map[string]string{}
		for _, name := range names {
			flat := strings.ReplaceAll(name, "/", "-")
			replace[filepath.Join(root, "src", name)] = filepath.Join(final, flat)
			if err := os.WriteFile(filepath.Join(dir, flat), []byte(files[name]), 0o644); err != nil {
				return err
			}
		}
		index, err := json.Marshal(struct{ Replace map[string]string }{replace})
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "overlay.json"), index, 0o644)
	})
	return filepath.Join(final, "overlay.json"), root, err
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}
