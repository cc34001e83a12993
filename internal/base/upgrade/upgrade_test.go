package upgrade_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/websocket"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"

	"github.com/rehearse/rehearse/internal/base/upgrade"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

func serve(t *testing.T, answer transport) string {
	server := httptest.NewServer(&httputil.ReverseProxy{Transport: answer, Rewrite: func(*httputil.ProxyRequest) {}})
	t.Cleanup(server.Close)
	return server.URL
}

func TestExecGivesClientGoItsOutputAndExitCode(t *testing.T) {
	for _, protocol := range []string{"spdy", "websocket"} {
		t.Run(protocol, func(t *testing.T) {
			input, long := make(chan string, 1), strings.Repeat("output\n", 50_000)
			host := serve(t, func(request *http.Request) (*http.Response, error) {
				return upgrade.Exec(request, upgrade.Command{Stdout: long, Stderr: "oops", ExitCode: 7, OnInput: func(text string) { input <- text }})
			})
			address, _ := url.Parse(host + "/exec?stdin=true&stdout=1&stderr=True")
			executor, err := remotecommand.NewSPDYExecutor(&rest.Config{Host: host}, http.MethodPost, address)
			if protocol == "websocket" {
				executor, err = remotecommand.NewWebSocketExecutor(&rest.Config{Host: host}, http.MethodGet, address.String())
			}
			if err != nil {
				t.Fatal(err)
			}
			var stdout, stderr strings.Builder
			err = executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdin: strings.NewReader("in"), Stdout: &stdout, Stderr: &stderr})
			if exit, exited := errors.AsType[exec.CodeExitError](err); !exited || exit.Code != 7 {
				t.Fatalf("want exit code 7, got %v", err)
			}
			if got := <-input; got != "in" || stdout.String() != long || stderr.String() != "oops" {
				t.Fatalf("stdin %q, %d of %d bytes of stdout, stderr %q", got, stdout.Len(), len(long), stderr.String())
			}
		})
	}
}

func messages(t *testing.T, address, protocol string) string {
	t.Helper()
	socket, err := websocket.Dial("ws"+strings.TrimPrefix(address, "http"), protocol, "http://localhost")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.Close() }()
	var all []string
	for message := ""; websocket.Message.Receive(socket, &message) == nil; {
		all = append(all, message)
	}
	return strings.Join(all, "|")
}

func TestExecSpeaksOlderWebSocketProtocols(t *testing.T) {
	host := serve(t, func(request *http.Request) (*http.Response, error) {
		return upgrade.Exec(request, upgrade.Command{Stdout: "hi", OnInput: func(string) {}})
	})
	for protocol, want := range map[string]string{
		"v4.channel.k8s.io":     "\x01|\x01hi|\x03" + `{"metadata":{},"status":"Success"}`,
		"base64.channel.k8s.io": "1|1aGk=",
	} {
		// Neither can close its input.
		if got := messages(t, host+"/exec?stdout=true&stdin=true", protocol); got != want {
			t.Errorf("%s: got %q, want %q", protocol, got, want)
		}
	}
}

func TestAWatchSendsEachEventAsAMessage(t *testing.T) {
	host := serve(t, func(request *http.Request) (*http.Response, error) {
		return upgrade.Watch(request, transport(func(plain *http.Request) (*http.Response, error) {
			if upgrade.Requested(plain) {
				return nil, errors.New("the upgrade was passed on")
			}
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{1}\n{2}\n"))}, nil
		}))
	})
	if got := messages(t, host+"/pods?watch=true", ""); got != "{1}\n|{2}\n" {
		t.Fatalf("got %q", got)
	}
}
