//go:build unix

package controllers_test

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/loopback"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 2 * time.Minute

const namespace = "default"

// buildCommands returns a folder with the three executables.
func buildCommands(t *testing.T) string {
	t.Helper()
	// Listing the sources makes go test's cache depend on them.
	must(t, fs.WalkDir(os.DirFS("."), ".", func(_ string, _ fs.DirEntry, err error) error { return err }))
	folder := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags", "-s -w", "-o", folder, "./foo/cmd/...", "./mailgun/cmd/...")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return folder
}

// stage is an API server on loopback for executables to run against.
type stage struct {
	t          *testing.T
	server     *apiserver.Server
	client     *kube.Client
	kubeconfig string
}

func newStage(t *testing.T, controller rehearse.Controller) *stage {
	t.Helper()
	loaded, err := inprocess.Load(controller)
	must(t, err)
	server, err := apiserver.New(apiserver.Options{CRDs: loaded.CRDs})
	must(t, err)
	listener := httptest.NewServer(server)
	t.Cleanup(func() {
		server.Close()
		listener.Close()
	})
	s := &stage{t: t, server: server, client: &kube.Client{Transport: server}, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: listener.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", Namespace: namespace}},
		CurrentContext: "test",
	}, s.kubeconfig))
	return s
}

func (s *stage) resource(kind string) kube.Resource {
	s.t.Helper()
	resource, err := s.server.Catalog().Resolve(kind)
	must(s.t, err)
	return resource
}

func (s *stage) create(manifest string, owner *kube.Object) *kube.Object {
	s.t.Helper()
	parsed, err := yamlfile.ParseObjects("manifest", []byte(manifest))
	must(s.t, err)
	object := parsed[0].Object
	object.SetNamespace(namespace)
	if owner != nil {
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	}
	created, err := s.client.Create(s.t.Context(), s.resource(object.GetKind()), object)
	must(s.t, err)
	return created
}

func (s *stage) patch(kind, name, merge string) {
	s.t.Helper()
	_, err := s.client.Patch(s.t.Context(), s.resource(kind), namespace, name, kube.Patch{Type: types.MergePatchType, Body: []byte(merge)})
	must(s.t, err)
}

func (s *stage) delete(kind, name string) {
	s.t.Helper()
	must(s.t, s.client.Delete(s.t.Context(), s.resource(kind), namespace, name, metav1.DeleteOptions{}))
}

// field returns a field as text, or "" when it or its object does not exist.
func (s *stage) field(kind, name, path string) string {
	s.t.Helper()
	object, err := s.client.Get(s.t.Context(), s.resource(kind), namespace, name)
	if err != nil {
		return ""
	}
	if value, found := match.Field(object, path); found {
		return fmt.Sprint(value)
	}
	return ""
}

func (s *stage) dump(kind string) string {
	s.t.Helper()
	objects, err := s.client.List(s.t.Context(), s.resource(kind), namespace, "")
	must(s.t, err)
	text, err := json.Marshal(objects)
	must(s.t, err)
	return string(text)
}

// process is a running command. Its whole environment is what the test gave it.
type process struct {
	t       *testing.T
	command *exec.Cmd
	logFile string
	exited  chan struct{}
}

func (s *stage) start(path string, env []string, args ...string) *process {
	s.t.Helper()
	p := &process{t: s.t, logFile: filepath.Join(s.t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.logFile)
	must(s.t, err)
	defer log.Close()
	p.command = exec.Command(path, append([]string{"--kubeconfig", s.kubeconfig}, args...)...)
	p.command.Env, p.command.Stdout, p.command.Stderr = append([]string{"TMPDIR=" + s.t.TempDir()}, env...), log, log
	must(s.t, p.command.Start())
	go func() {
		defer close(p.exited)
		_ = p.command.Wait() // exitCode reads the outcome.
	}()
	s.t.Cleanup(func() {
		_ = p.command.Process.Kill() // It may have exited.
		<-p.exited
		if s.t.Failed() {
			s.t.Logf("the log of %s:\n%s", filepath.Base(path), p.log())
		}
	})
	return p
}

func (p *process) log() string {
	p.t.Helper()
	text, err := os.ReadFile(p.logFile)
	must(p.t, err)
	return string(text)
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.command.Process.Signal(signal))
}

func (p *process) exitCode() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatal("it did not exit")
	}
	return p.command.ProcessState.ExitCode()
}

func (p *process) await(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		select {
		case <-p.exited:
			if !holds() {
				p.t.Fatalf("it exited before %s", what)
			}
		default:
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (p *process) awaitLog(text string) {
	p.t.Helper()
	p.await("it logged "+text, func() bool { return strings.Contains(strings.ToLower(p.log()), text) })
}

func (p *process) awaitPage(port int, path, text string) {
	p.t.Helper()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	p.await(path+" showed "+text, func() bool {
		response, err := client.Get("http://" + address(port) + path)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return err == nil && response.StatusCode == http.StatusOK && strings.Contains(string(body), text)
	})
}

func freePort(t *testing.T) int {
	t.Helper()
	site, err := loopback.NewSite()
	must(t, err)
	t.Cleanup(site.Close)
	port, err := site.Port("any")
	must(t, err)
	return port
}

func address(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
