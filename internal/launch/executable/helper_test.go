package executable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rehearse/rehearse/internal/base/proc"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// TestMain lets the test binary play small controllers, and Rehearse itself.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "play" {
		os.Exit(m.Run())
	}
	if err := roles[os.Args[2]](os.Args[3:]); err != nil {
		panic(err)
	}
}

var roles = map[string]func(args []string) error{
	"webhook": func(args []string) error {
		dir := filepath.Join(os.TempDir(), "k8s-webhook-server", "serving-certs")
		return http.ListenAndServeTLS("127.0.0.1:"+args[0], dir+"/tls.crt", dir+"/tls.key",
			http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { fmt.Fprint(w, args[1], request.URL.Path) }))
	},
	"in-cluster": func([]string) error {
		config, err := rest.InClusterConfig()
		if err != nil {
			return err
		}
		client, err := rest.HTTPClientFor(config)
		if err != nil {
			return err
		}
		namespace, _ := os.ReadFile(serviceAccountDir + "/namespace")
		response, err := client.Get(config.Host + "/" + string(namespace))
		if err == nil {
			_, err = io.Copy(os.Stdout, response.Body)
		}
		return err
	},
	"late-crash": func([]string) error {
		fmt.Println("no " + serviceAccountDir + ", so using KUBECONFIG")
		config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
		if err != nil {
			return err
		}
		client, err := rest.HTTPClientFor(config)
		if err == nil {
			_, err = client.Get(config.Host + "/api/v1/pods?watch=true")
		}
		return errors.Join(errors.New("a bug"), err)
	},
	"rehearse": func(args []string) error {
		running, err := script(args[0]).Launch(context.Background(), operator.Wiring{Log: func(line history.Log) { fmt.Println(line.Text) }})
		for err == nil {
			running.Busy()
			fmt.Println("surveyed")
			time.Sleep(proc.SamplePeriod)
		}
		return err
	},
}

func script(text string) *launcher { return &launcher{dir: "/", command: []string{"sh", "-c", text}} }

func playing(words ...string) *launcher {
	self, _ := os.Executable()
	return &launcher{dir: "/", command: append([]string{self, "play"}, words...)}
}

// observed is a launched instance with what it has logged and marked.
type observed struct {
	operator.Instance
	mu    sync.Mutex
	logs  []history.Log
	marks []history.Mark
}

func (l *observed) RoundTrip(request *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: io.NopCloser(strings.NewReader("asked for " + request.URL.Path))}, nil
}

func launch(t *testing.T, l *launcher, wiring operator.Wiring) *observed {
	t.Helper()
	launched := &observed{}
	wiring.API = launched
	wiring.Log = func(line history.Log) {
		launched.mu.Lock()
		defer launched.mu.Unlock()
		launched.logs = append(launched.logs, line)
	}
	wiring.Mark = func(mark history.Mark) {
		launched.mu.Lock()
		defer launched.mu.Unlock()
		launched.marks = append(launched.marks, mark)
	}
	var err error
	if launched.Instance, err = l.Launch(t.Context(), wiring); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(launched.Kill)
	return launched
}

// lines waits until the instance has logged at least count lines.
func (l *observed) lines(t *testing.T, count int) (lines []string) {
	t.Helper()
	eventually(t, fmt.Sprint(count, " log lines"), func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		lines = nil
		for _, line := range l.logs {
			lines = append(lines, line.Text)
		}
		return len(lines) >= count
	})
	return lines
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}
