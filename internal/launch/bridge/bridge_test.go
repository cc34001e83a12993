//go:build unix

package bridge

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/launch/gobuild"
	"github.com/rehearse/rehearse/internal/launch/loopback"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// The program is built with the Go that GOTOOLCHAIN chooses, so these tests serve for each version.
var program = sync.OnceValue(func() string { return build("./testdata/program") })

func build(path string) string {
	built := must(gobuild.Build(context.Background(), gobuild.Source{Package: path, Dir: must(os.Getwd())}))
	if built.Unpatched != "" {
		panic("the program " + built.Unpatched)
	}
	return built.Path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// trial is one run of the test program.
type trial struct {
	*Bridge
	command *exec.Cmd
	printed bytes.Buffer
	ended   chan struct{}
	unfit   error
}

func play(t testing.TB, body func(*trial)) *trial {
	t.Helper()
	run, folder := &trial{command: exec.Command(program())}, must(os.MkdirTemp("", "bridge"))
	defer func() { _ = os.RemoveAll(folder) }()
	outcome := bubble.Run(func(inside *bubble.Bubble) {
		run.Bridge, run.ended = New(inside, folder, true), make(chan struct{})
		body(run)
		inside.Wait()
		_ = run.command.Process.Kill()
		run.Poke()
		<-run.ended
		run.Close()
		time.Sleep(time.Hour)
	})
	if outcome != (bubble.Outcome{}) {
		t.Fatalf("%+v", outcome)
	}
	return run
}

func (r *trial) start(args ...string) {
	r.command.Args = append(r.command.Args, args...)
	process := must(r.Attach(r.command, &r.printed, &r.printed))
	must(0, r.command.Start())
	go func() {
		defer close(r.ended)
		if r.unfit = process.Run(); r.unfit != nil {
			_ = r.command.Process.Kill()
		}
		_ = r.command.Wait()
	}()
}

func (r *trial) wait(length time.Duration) {
	r.Await(operator.Wait{Until: time.Now().Add(length), Alone: true})
	time.Sleep(length)
}

func (r *trial) want(t *testing.T, lines ...string) {
	t.Helper()
	if got, want := r.printed.String(), strings.Join(lines, "\n")+"\n"; got != want || r.unfit != nil {
		t.Errorf("error %v; printed\n%swant\n%s", r.unfit, got, want)
	}
}

func TestEachSortOfTimerFiresOnTime(t *testing.T) {
	play(t, func(r *trial) {
		r.start("timers")
		r.wait(24 * time.Hour)
	}).want(t, "0s 2000", "1h0m0s sleep", "1h30m0s func", "2h0m0s context", "3h0m0s deadline true", "3h0m0s collected")
}

func TestWithNoBridgeTheClockIsReal(t *testing.T) {
	for _, env := range [][]string{nil, {folderVariable + "=/nowhere", "GOMAXPROCS=1"}} {
		command := exec.Command(program(), "nap")
		command.Env = env
		if printed := string(must(command.Output())); printed != "true true\n" {
			t.Errorf("with %v it printed %q", env, printed)
		}
	}
}

func TestOnlySilentTickersArePutOff(t *testing.T) {
	const days = 3
	run := play(t, func(r *trial) {
		r.start("tickers")
		r.wait(days * 24 * time.Hour)
	})
	var want []string
	for i := 1; i <= days*144; i++ {
		want = append(want, fmt.Sprint(time.Duration(i)*10*time.Minute, " requeue"))
	}
	var ticks int
	for line := range strings.Lines(run.printed.String()) {
		if line = strings.TrimSpace(line); line == fmt.Sprint(time.Duration(ticks+1)*24*time.Hour, " tick") {
			ticks++
		} else if len(want) == 0 || line != want[0] {
			t.Fatalf("unexpected %q", line)
		} else {
			want = want[1:]
		}
	}
	if got := run.Wakeups(); ticks != days || len(want) > 0 || got != (operator.Wakeups{All: days * (172800 + 8640 + 144 + 1)}) {
		t.Errorf("%d ticks, %d requeues missing, %+v", ticks, len(want), got)
	}
}

func TestAWorkQueuesTickersWakeNothingAndItsItemsComeOnTime(t *testing.T) {
	queue := build("./testdata/queue")
	for _, shortcuts := range []bool{true, false} {
		play(t, func(r *trial) {
			r.command, r.plan.shortcuts = exec.Command(queue), shortcuts
			r.start()
			r.wait(time.Hour)
		}).want(t, fmt.Sprint("1m0.001s item ", !shortcuts))
	}
}

func TestARestlessProgramIsCountedAndDelaysNoOtherTimer(t *testing.T) {
	run := play(t, func(r *trial) {
		r.start("restless")
		r.wait(2 * time.Hour)
	})
	run.want(t, "1h0m0.000001s on time")
	if rapid := run.Wakeups().Rapid; rapid < 7_190_000 || rapid > 7_200_000 {
		t.Errorf("%d rapid wake-ups", rapid)
	}
}

func TestAClientSharesTheServersTime(t *testing.T) {
	site := must(loopback.NewSite())
	defer site.Close()
	address := fmt.Sprint("127.0.0.1:", must(site.Port("api")))
	certificate, key, _ := site.Issue("127.0.0.1")
	play(t, func(r *trial) {
		server := &http.Server{
			TLSConfig: &tls.Config{Certificates: []tls.Certificate{must(tls.X509KeyPair(certificate, key))}}, ErrorLog: log.New(io.Discard, "", 0),
			Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				body, _ := io.ReadAll(request.Body)
				time.Sleep(map[string]time.Duration{"/slow": 9 * time.Second, "/never": time.Minute}[request.URL.Path])
				_, _ = w.Write(body)
			}),
		}
		defer func() { _ = server.Close() }()
		listener := must(r.Listen("tcp", address))
		go func() { _ = server.ServeTLS(listener, "", "") }()
		r.start("client", "https://"+address)
		r.wait(4 * time.Hour)
	}).want(t, "0s /echo HTTP/2.0 3145728", "1h0m9s /slow HTTP/2.0 3145728", "2h0m19s /never timeout true", "3h0m19s /echo HTTP/2.0 3145728")
}

func TestTheProgramCanServe(t *testing.T) {
	play(t, func(r *trial) {
		client := &http.Client{Transport: &http.Transport{DialContext: r.Dial, DisableKeepAlives: true}}
		r.start("server")
		if _, err := client.Get("http://127.0.0.1:9443"); err == nil {
			t.Error("it answered before it listened")
		}
		r.wait(time.Hour)
		if got := string(must(io.ReadAll(must(client.Get("http://127.0.0.1:9443")).Body))); got != "127.0.0.1 at 1h1m0s" {
			t.Errorf("it answered %q", got)
		}
	})
}

func TestAllOutputComesBeforeTheEnd(t *testing.T) {
	for deed, want := range map[string]string{"loud": strings.Repeat("x", 1<<20) + "\n", "panic": "panic: as asked"} {
		run := play(t, func(r *trial) {
			r.start(deed)
			<-r.ended
		})
		if state := run.command.ProcessState; !strings.HasPrefix(run.printed.String(), want) || run.unfit != nil || !state.Exited() {
			t.Errorf("%s: %v, %v, %d bytes", deed, run.unfit, state, run.printed.Len())
		}
	}
}

func TestAnUnfitProgramIsToldOf(t *testing.T) {
	stranger, gone := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = stranger.Close() }()
	_ = gone.Close()
	for args, want := range map[string]string{
		"spin":                             "computed for 750ms without a pause, in the goroutine of main.main",
		"block":                            "waited for 250ms in a system call or in C, in the goroutine of main.main",
		"child":                            "starts the process /bin/sh",
		"dial " + stranger.Addr().String(): "connects to " + stranger.Addr().String(),
		"dial " + gone.Addr().String():     "<nil>",
	} {
		run := play(t, func(r *trial) {
			r.beat = 50 * time.Millisecond
			r.start(strings.Fields(args)...)
			<-r.ended
		})
		if got := fmt.Sprint(run.unfit); got != want {
			t.Errorf("%s: %s, want %s", args, got, want)
		}
	}
}

func BenchmarkSixtyDaysOfTickers(b *testing.B) {
	for program(); b.Loop(); {
		play(b, func(r *trial) {
			r.start("tickers")
			r.wait(60 * 24 * time.Hour)
		})
	}
}
