package executable

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/bridge"
	"github.com/rehearse/rehearse/internal/launch/console"
	"github.com/rehearse/rehearse/internal/launch/loopback"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

const portClash = "Runs go side by side, so give it ${PORT.name} for each port that it listens on. " +
	"If a port cannot be changed, set webhookPort to it, and they go one at a time."

// instance is an executable from its start until it exits or is killed.
type instance struct {
	launcher *launcher
	wiring   operator.Wiring
	// bubble and bridge are nil on the real clock.
	bubble *bubble.Bubble
	bridge *bridge.Bridge

	site        *loopback.Site
	server      *loopback.Server
	folder      folder
	webhookPort int
	webhooks    http.Handler
	words, env  []string
	// undo frees what start made.
	undo     []func()
	released sync.Once

	// atWork says that it has watched or written, so that an exit is no failure to start.
	atWork atomic.Bool

	mu      sync.Mutex
	current *attempt
	killed  bool

	done chan struct{}
	err  error
}

// attempt is one process of an instance. There is a second only if the first needed a pod's files.
type attempt struct {
	*child
	output *console.Output
	inPod  bool
}

func (i *instance) start(ctx context.Context) (err error) {
	run := i.wiring.Run
	if run == nil {
		var end func()
		run, end = context.WithCancel(context.Background())
		i.undo = append(i.undo, end)
	}
	if i.site, err = cmp.Or(i.launcher.next, i.launcher).sites.of(run, i.wiring.Replica); err != nil {
		return err
	}
	// On the virtual clock a process has ports of its own, so a fixed one needs no lock.
	if i.webhookPort = i.fixedWebhookPort(); i.webhookPort == 0 {
		if i.webhookPort, err = i.site.Port("webhook"); err != nil {
			return err
		}
	} else if i.bubble == nil && i.wiring.Replica > 0 {
		return fmt.Errorf("on the real clock its two replicas cannot both listen on port %d: pass ${WEBHOOK_PORT} to it, or leave `replicas` out", i.webhookPort)
	} else if i.bubble == nil {
		release, err := awaitPort(ctx, run, i.webhookPort)
		if err != nil {
			return err
		}
		i.undo = append(i.undo, release)
	}
	dir, err := os.MkdirTemp("", "rehearse-")
	if err != nil {
		return err
	}
	i.undo = append(i.undo, func() { _ = os.RemoveAll(dir) })
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	i.folder = folder(dir)
	options := loopback.Options{Site: i.site}
	if i.bubble != nil {
		i.bridge = bridge.New(i.bubble, dir, !i.wiring.NoShortcuts)
		i.undo, options.Listen = append(i.undo, i.bridge.Close), i.bridge.Listen
	}
	observed := i.wiring
	observed.API = i
	if i.server, err = loopback.Serve(observed, options); err != nil {
		return err
	}
	i.undo = append(i.undo, i.server.Close)
	if err := i.folder.furnish(i.server, i.site.Authority, i.wiring.Namespace); err != nil {
		return err
	}
	var files map[string]string
	if i.words, i.env, files, err = i.commandLine(); err != nil {
		return err
	}
	fixedPaths := i.launcher.hasFixedPaths()
	if fixedPaths && !CanImitatePod() {
		return errors.New(noFixedPaths)
	}
	if err := i.folder.writeFiles(files, i.launcher.webhookCertDir); err != nil {
		return fmt.Errorf("writing its files: %w", err)
	}
	i.webhooks = i.webhookProxy()
	if i.current, err = i.spawn((fixedPaths || i.launcher.needsPod.Load() || insidePod()) && podView() != nil); err != nil {
		return err
	}
	go i.supervise(i.current)
	return nil
}

// RoundTrip passes a request to the tap, noting when start-up is over.
func (i *instance) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet || request.URL.Query().Has("watch") {
		i.atWork.Store(true)
	}
	return i.wiring.API.RoundTrip(request)
}

func (i *instance) spawn(inPod bool) (*attempt, error) {
	program, err := findProgram(i.launcher.dir, i.words[0])
	if err != nil {
		return nil, err
	}
	command := exec.Command(program, i.words[1:]...)
	command.Dir, command.Env = i.launcher.dir, i.env
	printed := &console.Output{Log: i.wiring.Log, Mark: i.wiring.Mark, Secret: i.server.Token}
	if inPod {
		enterPod(command, i.folder, i.server)
	} else {
		printed.Excused = wantsPod.MatchString
	}
	started, err := i.startChild(command, printed)
	if errors.Is(err, syscall.ENOEXEC) || errors.Is(err, syscall.ENOENT) {
		return nil, fmt.Errorf("%w; is it built for this machine, or a script whose #! line names an installed program?", err) //nolint:staticcheck // a question
	}
	if err != nil {
		return nil, err
	}
	return &attempt{child: started, output: printed, inPod: inPod}, nil
}

// supervise waits for the instance to end.
func (i *instance) supervise(running *attempt) {
	defer close(i.done)
	for {
		_ = running.wait() // ProcessState says how it ended
		running.output.Flush()
		next, err := i.successor(running)
		if next == nil {
			i.err = err
			return
		}
		i.wiring.Log(history.Log{Text: "rehearse: starting it again, with a pod's files in " + serviceAccountDir})
		running = next
	}
}

// successor starts a second process if that will help, and otherwise says how the instance ended.
func (i *instance) successor(ended *attempt) (*attempt, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	name, state := filepath.Base(i.words[0]), ended.command.ProcessState
	switch {
	case i.killed && !state.Exited():
		return nil, fmt.Errorf("%s was still running%s", name, ended.output.Quoted())
	case strings.Contains(strings.ToLower(ended.output.Last()), "address already in use"):
		return nil, fmt.Errorf("%s ended with %s%s\n%w", name, state, ended.output.Quoted(), operator.SetUpAdvice(portClash))
	case i.killed || i.atWork.Load() || ended.inPod || !wantsPod.MatchString(ended.output.Last()):
		return nil, fmt.Errorf("%s ended with %s%s", name, state, ended.output.Quoted())
	case podView() == nil:
		return nil, fmt.Errorf("%s ended with %s%s\n%w", name, state, ended.output.Quoted(), operator.SetUpAdvice(noPodView))
	}
	i.launcher.needsPod.Store(true)
	next, err := i.spawn(true)
	if err == nil {
		i.current = next
	}
	return next, err
}

func (i *instance) release() {
	i.released.Do(func() {
		for _, undo := range slices.Backward(i.undo) {
			undo()
		}
	})
}

func (i *instance) Kill() {
	i.mu.Lock()
	i.killed = true
	running := i.current
	i.mu.Unlock()
	running.kill()
	if i.bridge != nil {
		i.bridge.Poke()
	}
	<-i.done
	i.release()
}

// Pause implements operator.Pausable.
func (i *instance) Pause(paused bool) {
	if i.bridge != nil {
		i.bridge.Pause(paused)
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.current.group.Pause(paused)
}

func (i *instance) Done() <-chan struct{} { return i.done }

func (i *instance) Err() error {
	select {
	case <-i.done:
		return i.err
	default:
		return nil
	}
}

func (i *instance) Busy() bool {
	i.mu.Lock()
	running := i.current
	i.mu.Unlock()
	return i.Err() == nil && (running.busy() || running.output.Behind() || running.output.MarkPending())
}

func (i *instance) Webhooks() http.Handler { return i.webhooks }

func (i *instance) webhookProxy() http.Handler {
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(i.webhookPort))
	// The port is this process's own, and it may serve with a certificate that it has made itself.
	anyCertificate := &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS12}
	transport := &http.Transport{TLSClientConfig: anyCertificate, DialContext: i.dialWhenUp}
	i.undo = append(i.undo, transport.CloseIdleConnections)
	return &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(proxied *httputil.ProxyRequest) {
			proxied.Out.URL.Scheme, proxied.Out.URL.Host, proxied.Out.Host = "https", address, address
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if ended := i.Err(); ended != nil {
				err = ended
			}
			http.Error(w, fmt.Sprintf("https://%s: %v", address, err), http.StatusBadGateway)
		},
	}
}

// dialWhenUp waits for the process to listen, which nothing but a connection shows.
func (i *instance) dialWhenUp(ctx context.Context, network, address string) (net.Conn, error) {
	dial := new(net.Dialer).DialContext
	if i.bridge != nil {
		dial = i.bridge.Dial
	}
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if err := i.Err(); err != nil {
			return nil, err
		}
		connection, err := dial(ctx, network, address)
		if err == nil || ctx.Err() != nil {
			return connection, err
		}
		time.Sleep(pause)
	}
}
