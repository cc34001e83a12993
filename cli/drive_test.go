package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// drive runs a shell script under drive, with some flags.
func (f *folder) drive(script string, flags ...string) *process {
	return f.rehearse(append(append([]string{"drive"}, flags...), "--", "sh", "-ec", script)...)
}

// wantEnded waits for the processes whose ids are in a file to go.
func (f *folder) wantEnded(name string) {
	f.t.Helper()
	for id := range strings.FieldsSeq(f.read(name)) {
		pid, err := strconv.Atoi(id)
		f.must(err)
		for deadline := time.Now().Add(time.Minute); syscall.Kill(pid, 0) == nil; time.Sleep(20 * time.Millisecond) {
			if stat, _ := os.ReadFile("/proc/" + id + "/stat"); strings.Contains(string(stat), ") Z ") {
				break
			}
			if time.Now().After(deadline) {
				f.t.Fatalf("process %d lives on", pid)
			}
		}
	}
}

func TestDriveKeepsTheCommandsOutputAndVerdict(t *testing.T) {
	f := newFolder(t, nil)
	failed := f.drive("echo to-$((1+1)); echo to-$((1+2)) >&2; exit 7", "--with", "foo", "--json", "r.json", "--junit", "r.xml", "--html", "r.html")
	output := failed.exits(1, "the command failed: exit status 7")
	if !strings.HasPrefix(failed.stdout.String(), "to-2\n") || failed.stderr.String() != "to-3\n" {
		t.Errorf("the streams are mixed:\n%s", output)
	}
	if all := f.report("r.json"); all.Command != "drive" || all.Results[0].Verdict != "fail" || !strings.Contains(f.read("r.xml"), "exit status 7") {
		t.Errorf("the reports are wrong:\n%s", f.read("r.json"))
	}
	f.start("sh", "-c", printedCommand(t, output, "rerun: ")).exits(1, "to-2", "exit status 7")
	f.drive("kill -s KILL $$").exits(1, "the command failed: signal: killed")

	// A suite that fails is never a known finding.
	for range 2 {
		f.drive("exit 1", "--baseline", "known.yaml", "--update-baseline").exits(1)
	}
	onStdout := f.drive("echo noise", "--json", "-")
	if onStdout.exits(0, "noise"); !strings.HasPrefix(onStdout.stdout.String(), "{") {
		t.Errorf("the JSON is not alone: %s", &onStdout.stdout)
	}
	f.start("sh", "-c", `echo piped | "$0" drive cat`, f.self()).exits(0, "piped")
}

func TestDriveDoesNotPassACommandThatNeverAsked(t *testing.T) {
	f := newFolder(t, nil)
	f.drive("true", "--with", "foo").exits(0, "asked the server for no object", "0 passed, 1 skipped")
	f.drive("true", "--with", "foo", "--strict").exits(1, "nothing ran")
}

func TestDriveGivesTheCommandOnlyItsOwnCluster(t *testing.T) {
	f := newFolder(t, map[string]string{"mine": "not even YAML: ["})
	f.env = []string{"KUBECONFIG=" + filepath.Join(f.dir, "mine"), "KUBERNETES_SERVICE_HOST=127.0.0.1", "HELM_KUBECONTEXT=mine", "KEPT=yes"}
	const show = `grep -c https://127.0.0.1 "$KUBECONFIG"; echo "[$KUBERNETES_SERVICE_HOST$HELM_KUBECONTEXT] $KEPT [$USE_EXISTING_CLUSTER]"; rm "$KUBECONFIG"`
	f.drive(show).exits(0, "1\n[] yes [true]\n")
	f.drive(show, "--with", "foo").exits(0, "1\n[] yes []\n")
	if f.read("mine") != "not even YAML: [" {
		t.Error("the user's kubeconfig was changed")
	}
}

func TestDriveLeavesNothingBehind(t *testing.T) {
	const children = `trap '' TERM; sleep 600 & echo $$ $! >pids; `
	for name, test := range map[string]struct {
		script string
		flags  []string
		signal syscall.Signal
		code   int
	}{
		"a command that dies":       {script: children + "touch up; exit 1", code: 1},
		"a command that hangs":      {script: children + "touch up; wait", flags: []string{"--timeout", "8s"}, code: 3},
		"an interrupt":              {script: children + "touch up; wait", signal: syscall.SIGINT, code: 3},
		"a kill of Rehearse itself": {script: children + "touch up; wait", signal: syscall.SIGKILL, code: -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t, nil)
			wantNothingLeft := f.withOwnTemp()
			running := f.drive(test.script, append(test.flags, "--with", "foo")...)
			if f.awaitFile("up"); test.signal != 0 {
				f.must(running.command.Process.Signal(test.signal))
			}
			running.exits(test.code)
			f.wantEnded("pids")
			wantNothingLeft()
		})
	}
}

func TestDriveLetsAnInterruptedCommandTidyUp(t *testing.T) {
	f := newFolder(t, nil)
	running := f.drive(`trap 'echo tidied-$((1+1))' TERM; touch up; sleep 600`, "--json", "r.json")
	f.awaitFile("up")
	f.must(running.command.Process.Signal(os.Interrupt))
	if running.exits(3, "tidied-2"); !f.report("r.json").Interrupted {
		t.Error("the report does not say that it was interrupted")
	}
}

func TestDriveRefusesBadUsageBeforeTheCommandRuns(t *testing.T) {
	f := newFolder(t, map[string]string{"file": "kept", "suite.sh": "touch ran\n"})
	for args, want := range map[string]string{
		"--with foo":                                    "name the command",
		"--with fooo -- touch ran":                      `did you mean "foo"`,
		"--with= -- touch ran":                          "--with was given an empty value",
		"--with foo,foo -- touch ran":                   "twice",
		"--record out -- touch ran":                     "--record needs --with",
		"--with foo --record -- touch ran":              "--record takes the folder",
		"--with foo --record file -- touch ran":         "--record: cannot write to file",
		"--config rehearse.yaml -- touch ran":           "--config needs --with",
		"--with foo --config missing.yaml -- touch ran": "missing.yaml",
		"--with foo -- no-such-program":                 `"no-such-program" cannot be run`,
		"--with foo -- ./suite.sh":                      "permission denied",
		"--json suite.sh -- sh suite.sh":                "is an input",
		"--shard 0/2 -- touch ran":                      "unknown flag",
	} {
		f.rehearse(append([]string{"drive"}, strings.Fields(args)...)...).exits(2, want)
	}
	f.rehearse("drive", "--", "touch ran").exits(2, "no shell splits the command")
	if _, err := os.Stat(filepath.Join(f.dir, "ran")); err == nil || f.read("file") != "kept" {
		t.Error("the command ran, or a file was changed")
	}
}

func TestDriveRunsNoCommandBesideAControllerThatDoesNotStart(t *testing.T) {
	f := newFolder(t, map[string]string{"rehearse.yaml": projectHead + "controllers:\n  broken: {command: [sh, -c, 'exit 4']}\n"})
	if output := f.drive("echo ran-$((1+1))", "--with", "broken").exits(3, "exit status 4"); strings.Contains(output, "ran-2") {
		t.Error(output)
	}
}
