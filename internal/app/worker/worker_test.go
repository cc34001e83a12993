package worker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "worker":
		os.Exit(Serve(func(_ context.Context, project string, _ []string, served backend.Backend) (verdict.Judge, error) {
			if project == "missing.yaml" {
				return nil, errors.New("no such project")
			}
			return actor{served}, nil
		}))
	case "command":
		judge := NewPool(Config{Command: []string{os.Args[0], "worker"}, Backend: inMemory}).For("")
		fmt.Println(judge.Judge(context.Background(), job("pass")).Notes[0])
		judge.Judge(context.Background(), job("hang"))
	}
	os.Exit(m.Run())
}

// actor does what a scenario's name says. A result's first note is the worker's process ID.
type actor struct{ served backend.Backend }

func (a actor) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	result := verdict.Result{Verdict: verdict.Pass, Notes: []string{strconv.Itoa(os.Getpid())}}
	switch job.Scenario.Name {
	case "print":
		fmt.Println(`{"Result": {"Verdict": "fail"}}`, strings.Repeat("noise\n", maxOutput/2))
	case "taint":
		result.Tainted = true
	case "stall":
		if job.Clock != history.Real {
			result.Verdict, result.RetryOn = verdict.Error, history.Real
		}
	case "number":
		result.Reason = fmt.Sprintf("%T %[1]v", job.Scenario.Steps[0].Verb.(step.Expect).Match["n"])
	case "panic":
		fmt.Print("a log line that says panic: not this one\nand one with no end")
		go func() { panic("out of widgets") }()
		select {}
	case "exit":
		fmt.Fprintln(os.Stderr, "giving up")
		os.Exit(0)
	case "freeze":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		select {}
	case "hang":
		select {}
	case "use a world":
		result.Reason = a.useWorld(ctx)
	case "open and panic":
		_, err := a.served.Open(ctx, backend.Setup{})
		panic(fmt.Sprint("opened with ", err))
	}
	return result
}

// useWorld uses every part of a world, and returns what it saw.
func (a actor) useWorld(ctx context.Context) string {
	var changes atomic.Int64
	crds := []*apiextensionsv1.CustomResourceDefinition{{Spec: apiextensionsv1.CustomResourceDefinitionSpec{Group: "example.com"}}}
	world, err := a.served.Open(ctx, backend.Setup{CRDs: crds, OnChange: func(kube.Change) {
		time.Sleep(10 * time.Millisecond)
		changes.Add(1)
	}})
	if err != nil {
		return err.Error()
	}
	get := func(url string) string {
		response, err := (&http.Client{Transport: world.Transport()}).Get(url)
		if err != nil {
			return "broken"
		}
		defer response.Body.Close()
		line, _ := bufio.NewReader(response.Body).ReadString('\n')
		return strings.TrimSpace(line)
	}
	seen := []any{a.served.Name(), world.Namespace(), world.Catalog().All()[1].Version, changes.Load()}
	seen = append(seen, get("https://any/write?a=b;c"), changes.Load(), get("https://any/watch"), get("https://any/break"))
	seen = append(seen, world.Sync(ctx), changes.Load(), world.Pending())
	endpoint, _ := world.Expose(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hook at ", r.URL.Path) }))
	return strings.TrimSpace(fmt.Sprintln(append(seen, endpoint.URL, world.Close(ctx))...))
}

// shared is a backend whose worlds report a change on opening, on a write and on Sync.
type shared struct {
	backend.Backend
	traits backend.Traits
	open   atomic.Int64
	crds   sync.Map
}

var inMemory = &shared{traits: backend.Traits{InMemory: true}}

func (s *shared) Name() string           { return "shared" }
func (s *shared) Traits() backend.Traits { return s.traits }

func (s *shared) Open(_ context.Context, setup backend.Setup) (backend.World, error) {
	if s.open.Add(1) > 1 {
		return nil, errors.New("a world was left open")
	}
	for _, crd := range setup.CRDs {
		s.crds.Store(crd, true)
	}
	world := &sharedWorld{s, setup}
	return world, world.Sync(context.Background())
}

type sharedWorld struct {
	backend *shared
	setup   backend.Setup
}

func (w *sharedWorld) Transport() http.RoundTripper { return w }
func (w *sharedWorld) Namespace() string            { return "fresh" }
func (w *sharedWorld) Pending() string              { return "rollout" }
func (w *sharedWorld) Close(context.Context) error  { w.backend.open.Add(-1); return nil }

func (w *sharedWorld) Catalog() *kube.Catalog {
	return kube.NewCatalog([]kube.Resource{{Kind: "Foo", Version: "v2"}, {Kind: "Foo", Version: "v1"}})
}

func (w *sharedWorld) Sync(context.Context) error {
	w.setup.OnChange(kube.Change{Type: watch.Added, Object: &kube.Object{Object: map[string]any{"kind": "Foo"}}})
	return nil
}

func (w *sharedWorld) Expose(handler http.Handler) (backend.Endpoint, error) {
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/validate", nil))
	return backend.Endpoint{URL: answer.Body.String()}, nil
}

func (w *sharedWorld) RoundTrip(request *http.Request) (*http.Response, error) {
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, ContentLength: -1}
	switch request.URL.Path {
	case "/write":
		response.Body = io.NopCloser(strings.NewReader(request.URL.RawQuery))
		return response, w.Sync(request.Context())
	case "/watch":
		events, send := io.Pipe()
		context.AfterFunc(request.Context(), func() { send.Close() })
		go fmt.Fprintln(send, "event")
		response.Body = events
		return response, nil
	}
	return nil, io.ErrUnexpectedEOF
}

func job(name string) verdict.Job {
	return verdict.Job{Scenario: &scenario.Scenario{Name: name, Controllers: []string{"foo"}}}
}

func newPool(t testing.TB, config Config) *Pool {
	config.Command = []string{os.Args[0], "worker"}
	pool := NewPool(config)
	t.Cleanup(pool.Close)
	return pool
}

func pidOf(t *testing.T, judge verdict.Judge, name string) int {
	t.Helper()
	result := judge.Judge(t.Context(), job(name))
	if result.Verdict != verdict.Pass {
		t.Fatalf("%s: %+v", name, result)
	}
	pid, _ := strconv.Atoi(result.Notes[0])
	return pid
}

func isAlive(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func TestAWorkerIsReusedUntilItIsTainted(t *testing.T) {
	pool := newPool(t, Config{Backend: inMemory})
	pool.Warm()
	var pids []int
	for _, name := range []string{"pass", "print", "taint", "pass"} {
		pids = append(pids, pidOf(t, pool.For(""), name))
	}
	if len(slices.Compact(slices.Clone(pids))) != 2 || pids[2] == pids[3] || isAlive(pids[0]) || !isAlive(pids[3]) {
		t.Errorf("jobs ran in the processes %v", pids)
	}
	if pool.Close(); isAlive(pids[3]) {
		t.Error("a worker outlived its pool")
	}
}

func TestAStalledRunIsRetriedInAFreshWorker(t *testing.T) {
	result := newPool(t, Config{Backend: inMemory}).For("").Judge(t.Context(), job("stall"))
	if pids := result.Notes; result.Verdict != verdict.Pass || len(pids) != 2 || pids[0] == pids[1] {
		t.Errorf("%+v", result)
	}
}

func TestWholeNumbersCrossWhole(t *testing.T) {
	asked := job("number")
	asked.Scenario.Steps = []scenario.Step{{Verb: step.Expect{Match: map[string]any{"n": int64(1<<62 + 1)}}}}
	if got := newPool(t, Config{Backend: inMemory}).For("").Judge(t.Context(), asked).Reason; got != "int64 4611686018427387905" {
		t.Errorf("the worker got %s", got)
	}
}

func TestACrashFailsOnlyItsScenario(t *testing.T) {
	judge := newPool(t, Config{Backend: inMemory}).For("")
	for name, want := range map[string]struct{ message, detail string }{
		"panic": {"the controller crashed with panic: out of widgets", "worker_test.go:"},
		"exit":  {"the controller exited with status 0", "giving up"},
	} {
		result := judge.Judge(t.Context(), job(name))
		if result.Verdict != verdict.Fail || result.Scenario != name || len(result.Findings) != 1 {
			t.Fatalf("%s: %+v", name, result)
		}
		if got := result.Findings[0]; got.Check != scenario.CheckAlive || got.Message != want.message || !strings.Contains(got.Detail, want.detail) {
			t.Errorf("%s: %+v", name, got)
		}
		pidOf(t, judge, "pass")
	}
}

func TestACrashThatIsNotTheControllersIsNoVerdict(t *testing.T) {
	const stack = "\n\ngoroutine 9 [running, synctest bubble 1]:\nsync.(*Mutex).Unlock(0x1)\n\t/go/sync/mutex.go:3 +0x1\n%s(0x1)\n\t/src/file.go:7 +0x1\n"
	for output, want := range map[string]verdict.Verdict{
		fmt.Sprintf("panic: nil map"+stack, "example.com/shop.(*Reconciler).Reconcile"):                          verdict.Fail,
		fmt.Sprintf("panic: nil map"+stack, "example.com/rehearse/internal/shop.Reconcile"):                      verdict.Fail,
		fmt.Sprintf("fatal error: concurrent map writes"+stack, "main.reconcile"):                                verdict.Fail,
		fmt.Sprintf("panic: nil map"+stack, "github.com/rehearse/rehearse/internal/engine/tap.(*Tap).hold"): verdict.Error,
		fmt.Sprintf("fatal error: send on synctest channel from outside bubble"+stack, "main.reconcile"):         verdict.Error,
	} {
		if got := judgeExit(job("crash"), "fake", exitCrashed, output); got.Verdict != want {
			t.Errorf("got %s, want %s, for:\n%s", got.Verdict, want, output)
		}
	}
}

func TestAWorkerThatStopsAnsweringIsAnError(t *testing.T) {
	result := newPool(t, Config{Backend: inMemory, Silence: time.Second}).For("").Judge(t.Context(), job("freeze"))
	if result.Verdict != verdict.Error || !strings.Contains(result.Reason, "stopped answering") {
		t.Errorf("%+v", result)
	}
}

func TestACancelledJobEndsItsWorker(t *testing.T) {
	judge := newPool(t, Config{Backend: inMemory}).For("")
	pid := pidOf(t, judge, "pass")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 200*time.Millisecond, errors.New("too slow"))
	defer cancel()
	if result := judge.Judge(ctx, job("hang")); result.Verdict != verdict.Error || result.Reason != "too slow" {
		t.Errorf("%+v", result)
	}
	if pidOf(t, judge, "pass") == pid {
		t.Error("the worker that hung was used again")
	}
}

func TestAWorkerThatCannotJudgeSaysWhy(t *testing.T) {
	if result := newPool(t, Config{Backend: inMemory}).For("missing.yaml").Judge(t.Context(), job("pass")); result.Reason != "no such project" {
		t.Errorf("%+v", result)
	}
	pool := NewPool(Config{Command: []string{"/no/such/binary"}, Backend: inMemory})
	if result := pool.For("").Judge(t.Context(), job("pass")); result.Verdict != verdict.Error || !strings.Contains(result.Reason, "/no/such/binary") {
		t.Errorf("%+v", result)
	}
}

func TestAWorkerEndsWhenTheCommandIsKilled(t *testing.T) {
	command := exec.Command(os.Args[0], "command")
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	var pid int
	if err == nil {
		_, err = fmt.Fscan(output, &pid)
	}
	if err != nil || !isAlive(pid) {
		t.Fatalf("no worker: %v", err)
	}
	_ = command.Process.Kill()
	_ = command.Wait()
	for deadline := time.Now().Add(time.Minute); isAlive(pid); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the worker lives on")
		}
	}
}

func TestAServedWorldKeepsItsPromisesAndIsAlwaysClosed(t *testing.T) {
	served := &shared{}
	judge := newPool(t, Config{Backend: served}).For("")
	for range 2 {
		const want = "shared fresh v1 1 a=b;c 2 event broken <nil> 3 rollout hook at /validate <nil>"
		if got := judge.Judge(t.Context(), job("use a world")).Reason; got != want {
			t.Errorf("the worker saw\n%s, want\n%s", got, want)
		}
		result := judge.Judge(t.Context(), job("open and panic"))
		if result.Verdict != verdict.Fail || !strings.HasSuffix(result.Findings[0].Message, "opened with <nil>") || served.open.Load() != 0 {
			t.Errorf("%d worlds are open after %+v", served.open.Load(), result)
		}
	}
	pointers := 0
	for range served.crds.Range {
		pointers++
	}
	if pointers != 1 {
		t.Errorf("one CRD came as %d pointers", pointers)
	}
}

// BenchmarkJob is what a worker adds to each run.
func BenchmarkJob(b *testing.B) {
	judge := newPool(b, Config{Backend: inMemory}).For("")
	for b.Loop() {
		if result := judge.Judge(b.Context(), job("pass")); result.Verdict != verdict.Pass {
			b.Fatal(result.Reason)
		}
	}
}
