package executable

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/base/proc"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/loopback"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error with %q, got %v", part, err)
		}
	}
}

func TestABuildRunsOnce(t *testing.T) {
	l := &launcher{dir: t.TempDir(), command: []string{"./made"}, build: &build{command: []string{"sh", "-c", "echo x >> made; chmod +x made"}}}
	if err := errors.Join(l.Prepare(t.Context()), l.Prepare(t.Context())); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(filepath.Join(l.dir, "made")); string(text) != "x\n" {
		t.Errorf("the build wrote %q", text)
	}
	_, err := l.Launch(t.Context(), operator.Wiring{})
	wantError(t, err, "#! line")
}

func TestWhatCannotStartSaysWhy(t *testing.T) {
	failing := script("")
	failing.build = &build{command: []string{"sh", "-c", "echo undefined: x >&2; exit 2"}}
	wantError(t, failing.Prepare(t.Context()), "the build failed", "exit status 2", "    undefined: x")
	wantError(t, (&launcher{dir: t.TempDir(), command: []string{"bin/manager"}}).Prepare(t.Context()), "bin/manager does not exist")
	wantError(t, (&launcher{command: []string{"no-such-program"}}).Prepare(t.Context()), "in PATH")
	_, err := script("${NAMSPACE} ${env.REHEARSE_UNSET}").Launch(t.Context(), operator.Wiring{})
	wantError(t, err, "${NAMSPACE}")

	quitter := launch(t, script("sleep 600 & printf 'no config'; exit 4"), operator.Wiring{})
	<-quitter.Done()
	wantError(t, quitter.Err(), "exit status 4", "no config")

	sleeper := launch(t, script("echo waiting; sleep 600"), operator.Wiring{})
	sleeper.lines(t, 1)
	sleeper.Kill()
	wantError(t, sleeper.Err(), "still running", "waiting")
}

func TestTheEnvironmentLeadsOnlyToTheRun(t *testing.T) {
	home := t.TempDir()
	if err := errors.Join(os.Mkdir(home+"/.kube", 0o700), os.WriteFile(home+"/.kube/config", []byte("real"), 0o600), os.WriteFile(home+"/.tool", []byte("kept"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"HOME": home, "KUBECONFIG": home + "/.kube/config", "KUBERNETES_MASTER": "real.test", "all_proxy": "real.test", "MINE": "mine"} {
		t.Setenv(name, value)
	}
	running := launch(t, script(`echo "[$KUBERNETES_MASTER$all_proxy] $(cat ~/.tool) $MINE $0 $POD_NAMESPACE $URL"
cmp ~/.kube/config $KUBECONFIG && grep token ${KUBECONFIG}; ls ${WEBHOOK_CERT_DIR} | xargs; echo $TMPDIR`), operator.Wiring{
		Namespace: "run", Args: []string{"${env.MINE}-$${literal}"},
		Env: map[string]string{"URL": "${mocks.billing.url}"}, Mocks: map[string]operator.MockEndpoint{"billing": {}},
	})
	lines := running.lines(t, 4)
	if !strings.HasPrefix(lines[0], "[] kept mine mine-${literal} run http://127.0.0.1:") || !strings.Contains(lines[1], `"token": "***"`) || lines[2] != "ca.crt tls.crt tls.key" {
		t.Errorf("got %q", lines)
	}
	running.Kill()
	if _, err := os.Stat(lines[3]); !os.IsNotExist(err) {
		t.Errorf("TMPDIR is still there: %v", err)
	}
	if _, err := os.Stat(home + "/.tool"); err != nil {
		t.Error(err)
	}
}

func TestPortsLastForARunAndDifferBetweenRuns(t *testing.T) {
	l := script("echo ${PORT.a} ${PORT.b} ${WEBHOOK_PORT} ${mocks.m.address}")
	ports := func(run context.Context) []string {
		running := launch(t, l, operator.Wiring{Run: run, Mocks: map[string]operator.MockEndpoint{"m": {}}})
		defer running.Kill()
		return strings.Fields(running.lines(t, 1)[0])
	}
	otherRun, end := context.WithCancel(t.Context())
	defer end()
	first, again, other := ports(t.Context()), ports(t.Context()), ports(otherRun)
	if all := slices.Sorted(slices.Values(slices.Concat(first, other))); !slices.Equal(first, again) || len(slices.Compact(all)) != 8 {
		t.Errorf("first %v, again %v, other %v", first, again, other)
	}
}

// descendants prints its TMPDIR, then the ids of itself, a grandchild, and a child in a group of its own.
const descendants = `echo $TMPDIR; echo $$; (sleep 600 & echo $!); perl -e '$| = 1; setpgrp; print "$$\n"; sleep 600' & wait`

func awaitEnd(t *testing.T, printed []string) {
	t.Helper()
	for _, id := range printed[1:] {
		eventually(t, "the end of process "+id, func() bool {
			state, _ := exec.Command("ps", "-o", "state=", "-p", id).Output()
			return len(state) == 0 || state[0] == 'Z'
		})
	}
	if _, err := os.Stat(printed[0]); !os.IsNotExist(err) {
		t.Errorf("TMPDIR is still there: %v", err)
	}
}

func TestKillEndsEveryDescendant(t *testing.T) {
	running := launch(t, script(descendants), operator.Wiring{})
	printed := running.lines(t, 4)
	if err := exec.Command("ps", "-p", printed[3]).Run(); err != nil {
		t.Fatal("ps does not show a live process:", err)
	}
	running.Kill()
	awaitEnd(t, printed)
}

func TestNothingOutlivesAKilledRehearse(t *testing.T) {
	words := playing("rehearse", descendants).command
	rehearse := exec.CommandContext(t.Context(), words[0], words[1:]...)
	stdout, err := rehearse.StdoutPipe()
	if err = errors.Join(err, rehearse.Start()); err != nil {
		t.Fatal(err)
	}
	var printed []string
	for lines, surveys := bufio.NewScanner(stdout), 0; surveys < 2 && lines.Scan(); {
		if lines.Text() != "surveyed" {
			printed = append(printed, lines.Text())
		} else if len(printed) == 4 {
			surveys++
		}
	}
	_, _ = rehearse.Process.Kill(), rehearse.Wait()
	if len(printed) != 4 {
		t.Fatalf("it printed %q", printed)
	}
	awaitEnd(t, printed)
}

func TestBusyFollowsTheWholeGroup(t *testing.T) {
	flag := filepath.Join(t.TempDir(), "stop")
	running := launch(t, script(`(echo spinning; until [ -e "$0" ]; do :; done); echo resting; sleep 600`), operator.Wiring{Args: []string{flag}})
	running.lines(t, 1)
	time.Sleep(proc.SamplePeriod)
	eventually(t, "work to show", running.Busy)
	if err := os.WriteFile(flag, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	running.lines(t, 2)
	eventually(t, "rest to show", func() bool { return !running.Busy() })
}

func TestARecoveredPanicIsMarkedOnceWhileItRuns(t *testing.T) {
	running := launch(t, script(`printf 'Observed a panic: boom\ngoroutine 7 [running]:\nObserved a panic: again\n' >&2; sleep 600`), operator.Wiring{})
	running.lines(t, 3)
	eventually(t, "rest", func() bool { return !running.Busy() })
	running.mu.Lock()
	defer running.mu.Unlock()
	if len(running.marks) != 1 || running.marks[0].Kind != history.Panicked || !strings.HasPrefix(running.marks[0].Text, "Observed a panic: boom") {
		t.Errorf("got %+v", running.marks)
	}
}

func TestALongLineIsCutAndTheNextKept(t *testing.T) {
	lines := launch(t, script(`head -c 300000 /dev/zero | tr '\0' x; printf '\nnext'`), operator.Wiring{}).lines(t, 2)
	if len(lines[0]) != 16<<10 || lines[1] != "next" {
		t.Errorf("got %d bytes, then %q", len(lines[0]), lines[1])
	}
}

func askWebhook(running operator.Instance) string {
	reply := httptest.NewRecorder()
	running.Webhooks().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/validate", nil))
	return strconv.Itoa(reply.Code) + " " + reply.Body.String()
}

func TestWebhooksWaitForTheServerButNotForTheDead(t *testing.T) {
	l := playing("webhook", "${WEBHOOK_PORT}", "served")
	l.servesWebhooks = true
	if got := askWebhook(launch(t, l, operator.Wiring{})); got != "200 served/validate" {
		t.Error(got)
	}
	if got := askWebhook(launch(t, script("echo bad flag; exit 2"), operator.Wiring{})); !strings.HasPrefix(got, "502") || !strings.Contains(got, "bad flag") {
		t.Error(got)
	}
}

func TestAFixedWebhookPortServesOneRunAtATime(t *testing.T) {
	site, err := loopback.NewSite()
	if err != nil {
		t.Fatal(err)
	}
	port, _ := site.Port("fixed")
	site.Close()
	l := playing("webhook", strconv.Itoa(port))
	l.webhookPort = port

	first := launch(t, l, operator.Wiring{Run: t.Context(), Args: []string{"first"}})
	if got := askWebhook(first); got != "200 first/validate" {
		t.Error(got)
	}
	_, err = l.Launch(t.Context(), operator.Wiring{Run: t.Context()})
	wantError(t, err, "two controllers")
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = l.Launch(impatient, operator.Wiring{})
	wantError(t, err, "another run has it")

	go first.Kill()
	second := launch(t, l, operator.Wiring{Args: []string{"second"}})
	if got := askWebhook(second); got != "200 second/validate" {
		t.Error(got)
	}
	second.Kill()

	var squatter net.Listener
	eventually(t, "the port", func() bool { squatter, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); return err == nil })
	defer squatter.Close()
	_, err = l.Launch(t.Context(), operator.Wiring{})
	wantError(t, err, "another program listens")
}

func TestAControllerThatNeedsAPodGetsOneOrIsToldWhyNot(t *testing.T) {
	l := playing("in-cluster")
	for round := range 2 {
		running := launch(t, l, operator.Wiring{Namespace: "shop-system"})
		<-running.Done()
		if podView() == nil {
			wantError(t, running.Err(), noPodView)
			return
		}
		wantError(t, running.Err(), "exit status 0", "asked for /shop-system")
		if len(running.marks) != 0 || (round == 1 && len(running.logs) != 1) {
			t.Errorf("round %d: marks %v, logs %v", round, running.marks, running.logs)
		}
	}
}

func TestAnExitAfterStartUpIsNeverTakenForWantOfAPod(t *testing.T) {
	l := playing("late-crash")
	running := launch(t, l, operator.Wiring{})
	<-running.Done()
	wantError(t, running.Err(), "panic: a bug")
	if l.needsPod.Load() || strings.Contains(running.Err().Error(), noPodView) {
		t.Error("it was taken to need a pod:", running.Err())
	}
}

func TestAClashOfPortsComesWithItsCure(t *testing.T) {
	running := launch(t, script("echo listen tcp :8080: bind: address already in use; exit 1"), operator.Wiring{})
	<-running.Done()
	wantError(t, running.Err(), "${PORT.name}")
}

func TestGoFindsItsModulesUnderTheirUsualPath(t *testing.T) {
	want, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if got := launch(t, script("go env GOMODCACHE"), operator.Wiring{}).lines(t, 1)[0]; err != nil || got+"\n" != string(want) {
		t.Errorf("got %q, want %q, %v", got, want, err)
	}
}
