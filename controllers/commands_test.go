//go:build unix

package controllers_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
	fakemailgun "github.com/rehearse/rehearse/fakes/mailgun"
	"github.com/rehearse/rehearse/internal/launch/loopback"
)

const apiKey = "key-s3cr3t"

// command is one of the executables, with a piece of work to give it.
type command struct {
	name       string
	controller rehearse.Controller
	env, args  []string
	// request makes the work, and returns a way to see that it is done.
	request func(*stage) (done func() bool)
}

func TestCommands(t *testing.T) {
	bin := buildCommands(t)
	// These mostly wait on leader election, so they all run at once, whatever -parallel is.
	var tests sync.WaitGroup
	defer tests.Wait()
	run := func(name string, test func(*testing.T)) { tests.Go(func() { t.Run(name, test) }) }

	for _, c := range []command{
		{"foo-controller", builtin.Foo(), nil, nil, requestFoo},
		{"foo-runtime", builtin.FooRuntime(), nil, []string{"--webhook-port=-1"}, requestFoo},
		{"mailgun-controller", builtin.Mailgun(), mailgunEnv(t, fakemailgun.New(fakemailgun.Options{})), nil, requestCluster},
	} {
		for name, test := range map[string]func(*testing.T, string, command){
			"stands by, leads and resigns":   standsByLeadsAndResigns,
			"exits when it loses its Lease":  exitsWithoutItsLease,
			"says what is wrong with a flag": refusesBadUsage,
		} {
			run(c.name+" "+name, func(t *testing.T) { test(t, filepath.Join(bin, c.name), c) })
		}
	}
	for name, test := range map[string]func(*testing.T, string){
		"foo-runtime serves its webhook":                       servesTheWebhook,
		"mailgun-controller names each missing variable":       namesMissingVariables,
		"mailgun-controller never shows its key":               hidesTheKey,
		"mailgun-controller finishes a send before it exits":   finishesASend,
		"mailgun-controller killed in mid-send sends one mail": survivesItsLeader,
	} {
		run(name, func(t *testing.T) { test(t, filepath.Join(bin, strings.Fields(name)[0])) })
	}
}

func requestFoo(s *stage) func() bool {
	s.create(`{apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web}}`, nil)
	return func() bool { return s.field("deployment", "web", "metadata.uid") != "" }
}

func requestCluster(s *stage) func() bool {
	cluster := s.create(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: hello}, spec: {paused: false}}`, nil)
	s.create(`{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: MailgunCluster, metadata: {name: hello}, spec: {requester: dev@example.com}}`, cluster)
	return func() bool { return s.field("mailguncluster", "hello", "status.messageID") != "" }
}

func mailgunEnv(t *testing.T, mailgun http.Handler) []string {
	listener := httptest.NewServer(mailgun)
	t.Cleanup(listener.Close)
	return []string{"MAILGUN_API_BASE=" + listener.URL, "MAILGUN_API_KEY=" + apiKey, "MAILGUN_DOMAIN=mg.example.com", "MAIL_RECIPIENT=ops@example.com"}
}

func rivalLease(name string) string {
	return fmt.Sprintf(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s}, spec: {holderIdentity: rival, leaseDurationSeconds: 3600}}`, name)
}

func standsByLeadsAndResigns(t *testing.T, path string, c command) {
	s, probes, metrics := newStage(t, c.controller), freePort(t), freePort(t)
	s.create(rivalLease(c.name), nil)
	done := c.request(s)
	p := s.start(path, c.env, slices.Concat(c.args, []string{
		"-v=4", "--leader-elect", "--health-probe-bind-address", address(probes), "--metrics-bind-address", address(metrics),
	})...)
	p.awaitPage(probes, "/healthz", "ok")
	p.awaitPage(probes, "/readyz", "ok")
	p.await("it had tried twice for the Lease", func() bool { return strings.Count(strings.ToLower(p.log()), "failed to acquire lease") >= 2 })
	if done() {
		t.Fatal("it worked without the Lease")
	}

	s.delete("lease", c.name)
	p.await("the work was done", done)
	p.awaitPage(metrics, "/metrics", "workqueue_adds_total")
	if s.field("lease", c.name, "spec.holderIdentity") == "" {
		t.Error("it works, and the Lease has no holder")
	}

	p.signal(syscall.SIGTERM)
	if code, holder := p.exitCode(), s.field("lease", c.name, "spec.holderIdentity"); code != 0 || holder != "" {
		t.Errorf("after SIGTERM the exit code is %d and the Lease's holder %q", code, holder)
	}
	for line := range strings.Lines(p.log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("this line of the log is not JSON: %s", line)
		}
	}
}

func exitsWithoutItsLease(t *testing.T, path string, c command) {
	s := newStage(t, c.controller)
	p := s.start(path, c.env, slices.Concat(c.args, []string{"--leader-elect"})...)
	p.await("the work was done", c.request(s))
	s.patch("lease", c.name, `{"spec": {"holderIdentity": "rival", "leaseDurationSeconds": 3600}}`)
	if code, holder := p.exitCode(), s.field("lease", c.name, "spec.holderIdentity"); code != 1 || holder != "rival" {
		t.Errorf("the exit code is %d and the Lease's holder %q", code, holder)
	}
}

func refusesBadUsage(t *testing.T, path string, c command) {
	s := newStage(t, c.controller)
	for _, test := range []struct {
		arg, says string
		code      int
	}{
		{"--help", "-leader-elect", 0},
		{"--leader-eject", "leader-eject", 2},
		{"stray", "stray", 2},
		{"--kubeconfig=" + filepath.Join(t.TempDir(), "absent"), "absent", 1},
		{"--health-probe-bind-address=127.0.0.1:99999", "99999", 1},
	} {
		p := s.start(path, c.env, slices.Concat(c.args, []string{test.arg})...)
		if code := p.exitCode(); code != test.code || !strings.Contains(p.log(), test.says) {
			t.Errorf("%s: got exit code %d, want %d and %q", test.arg, code, test.code, test.says)
		}
	}
}

func servesTheWebhook(t *testing.T, path string) {
	authority, err := loopback.NewAuthority()
	must(t, err)
	certificate, key, err := authority.Issue("127.0.0.1")
	must(t, err)
	folder, port, probes := t.TempDir(), freePort(t), freePort(t)
	must(t, errors.Join(os.WriteFile(filepath.Join(folder, "tls.crt"), certificate, 0o600), os.WriteFile(filepath.Join(folder, "tls.key"), key, 0o600)))
	p := newStage(t, builtin.FooRuntime()).start(path, nil, "--health-probe-bind-address", address(probes),
		"--webhook-host=127.0.0.1", "--webhook-port", strconv.Itoa(port), "--webhook-cert-dir", folder)
	p.awaitPage(probes, "/readyz", "ok")

	client := &http.Client{Transport: &http.Transport{TLSClientConfig: authority.Trusting(), DisableKeepAlives: true}}
	for name, want := range map[string]string{"web": "true 0", "": "true 1", "Not_A_Name": "false 0"} {
		review := fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE",
			"object": {"apiVersion": "example.com/v1alpha1", "kind": "Foo", "spec": {"deploymentName": %q}}}}`, name)
		response, err := client.Post("https://"+address(port)+"/validate-foo", "application/json", strings.NewReader(review))
		must(t, err)
		var answer struct {
			Response struct {
				Allowed  bool
				Warnings []string
			}
		}
		must(t, errors.Join(json.NewDecoder(response.Body).Decode(&answer), response.Body.Close()))
		if got := fmt.Sprint(answer.Response.Allowed, len(answer.Response.Warnings)); got != want {
			t.Errorf("for %q, allowed and the number of warnings are %s, want %s", name, got, want)
		}
	}
}

func namesMissingVariables(t *testing.T, path string) {
	s, env := newStage(t, builtin.Mailgun()), mailgunEnv(t, http.NotFoundHandler())
	for _, name := range []string{"MAILGUN_DOMAIN", "MAILGUN_API_KEY", "MAIL_RECIPIENT"} {
		p := s.start(path, slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") }))
		if code := p.exitCode(); code != 1 || !strings.Contains(p.log(), name+" is not set") || strings.Count(p.log(), "is not set") != 1 {
			t.Errorf("without %s the exit code is %d", name, code)
		}
	}
}

func hidesTheKey(t *testing.T, path string) {
	mailgun, echo := fakemailgun.New(fakemailgun.Options{}), "bad key "+apiKey
	must(t, errors.Join(
		mailgun.Script(fakemailgun.RouteSend, fakemailgun.Reply{Status: 500, Body: echo}, fakemailgun.Reply{Status: 401, Body: echo}),
		mailgun.Script(fakemailgun.RouteEvents, fakemailgun.Reply{Status: 500, Body: echo}, fakemailgun.Reply{}),
	))
	s := newStage(t, builtin.Mailgun())
	requestCluster(s)
	p := s.start(path, append(mailgunEnv(t, mailgun), "MAILGUN_RESEND_AFTER=4s"), "-v=10", "--leader-elect")
	p.await("the refusal was in status", func() bool {
		return strings.Contains(s.field("mailguncluster", "hello", "status.conditions[type=Ready].message"), "bad key")
	})
	p.awaitLog("cannot look up")
	for place, text := range map[string]string{"the log": p.log(), "the object": s.dump("mailguncluster"), "an event": s.dump("events")} {
		if strings.Contains(text, apiKey) {
			t.Errorf("the key is in %s", place)
		}
	}
}

// holdingSends accepts each mail at once, and keeps its reply back until release is called.
func holdingSends(t *testing.T, mailgun *fakemailgun.Server) (env []string, release func()) {
	released := make(chan struct{})
	env = mailgunEnv(t, http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		reply := httptest.NewRecorder()
		mailgun.ServeHTTP(reply, request)
		if request.Method == http.MethodPost {
			<-released
		}
		writer.WriteHeader(reply.Code)
		_, _ = io.Copy(writer, reply.Body) // The caller may be dead.
	}))
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return env, release
}

func finishesASend(t *testing.T, path string) {
	s, mailgun := newStage(t, builtin.Mailgun()), fakemailgun.New(fakemailgun.Options{})
	env, release := holdingSends(t, mailgun)
	requestCluster(s)
	p := s.start(path, env)
	p.await("the mail was accepted", func() bool { return len(mailgun.Messages()) > 0 })
	p.signal(syscall.SIGTERM)
	p.awaitLog("shutdown signal received")
	release()
	if code, id := p.exitCode(), mailgun.Messages()[0].ID; code != 0 || !strings.Contains(s.field("mailguncluster", "hello", "metadata.annotations"), id) {
		t.Errorf("the exit code is %d, and the receipt %s should be in %s", code, id, s.dump("mailguncluster"))
	}
}

func survivesItsLeader(t *testing.T, path string) {
	s, mailgun := newStage(t, builtin.Mailgun()), fakemailgun.New(fakemailgun.Options{})
	env, _ := holdingSends(t, mailgun)
	leader := s.start(path, env, "--leader-elect")
	leader.awaitLog("successfully acquired lease")
	successor := s.start(path, env, "--leader-elect")
	successor.awaitLog("attempting to acquire")

	done := requestCluster(s)
	leader.await("the mail was accepted", func() bool { return len(mailgun.Messages()) > 0 })
	leader.signal(syscall.SIGKILL)
	successor.await("the receipt was found", done)
	if mails := mailgun.Messages(); len(mails) != 1 || mails[0].ID != s.field("mailguncluster", "hello", "status.messageID") {
		t.Errorf("the ledger is %v and the object %s", mails, s.dump("mailguncluster"))
	}
}
