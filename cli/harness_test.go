package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

// asCommand makes the test binary the command, with more built-in controllers.
const asCommand = "REHEARSE_TEST_AS_COMMAND"

// asWatcher, as its argument, makes the test binary an executable that only watches ConfigMaps.
const asWatcher = "watcher"

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == asWatcher {
		log.Fatal(obedient.Start(context.Background(), inprocess.Env{Config: ctrlconfig.GetConfigOrDie()}))
	}
	if os.Getenv(asCommand) != "" {
		Main(append(builtin.Controllers(), obedient, waiving())...)
	}
	os.Exit(m.Run())
}

// obedient misbehaves as each ConfigMap's data tells it to.
var obedient = inprocess.Controller{
	Name: "obedient", Reconciles: []string{"ConfigMap"},
	Start: func(ctx context.Context, env inprocess.Env) error {
		client := kubernetes.NewForConfigOrDie(env.Config)
		obey := func(object any) {
			config := object.(*corev1.ConfigMap).DeepCopy()
			configs := client.CoreV1().ConfigMaps(config.Namespace)
			switch config.Data["do"] {
			case "panic":
				go func() { panic("told to panic") }()
			case "fidget":
				config.Data["seen"] = config.ResourceVersion
				_, _ = configs.Update(ctx, config, metav1.UpdateOptions{})
			case "rewrite":
				_, _ = configs.Update(ctx, config, metav1.UpdateOptions{})
			case "leak":
				_, _ = client.CoreV1().ServiceAccounts(config.Namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "leaked"}}, metav1.CreateOptions{})
			case "draw":
				accounts := client.CoreV1().ServiceAccounts(config.Namespace)
				if drawn, err := accounts.List(ctx, metav1.ListOptions{LabelSelector: "drawn"}); err == nil && len(drawn.Items) == 0 {
					select {
					case <-ctx.Done():
					case <-time.After(3 * time.Second):
					}
					_, _ = accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
						GenerateName: "drawn-", Labels: map[string]string{"drawn": "late"}, Annotations: map[string]string{"luck": rand.Text()},
						OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(config, corev1.SchemeGroupVersion.WithKind("ConfigMap"))},
					}}, metav1.CreateOptions{})
				}
			case "steal":
				_ = client.CoreV1().Secrets(config.Namespace).Delete(ctx, "db", metav1.DeleteOptions{})
			case "blab":
				secret, _ := client.CoreV1().Secrets(config.Namespace).Get(ctx, "db", metav1.GetOptions{})
				fmt.Println("noise on standard output")
				env.Logger.Info("connecting", "with", string(secret.Data["dsn"]))
			}
		}
		factory := informers.NewSharedInformerFactory(client, 0)
		defer factory.Shutdown()
		_, err := factory.Core().V1().ConfigMaps().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: obey, UpdateFunc: func(_, object any) { obey(object) },
		})
		factory.Start(ctx.Done())
		<-ctx.Done()
		return err
	},
}

// story returns a scenario's document.
func story(name, controller string, steps ...string) string {
	return fmt.Sprintf("---\napiVersion: rehearse/v1\nkind: Scenario\nname: %q\ncontroller: %s\nsteps:\n  - %s\n", name, controller, strings.Join(steps, "\n  - "))
}

const applyFoo = "apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}"

func passing(name string) string {
	return story(name, "foo", applyFoo, "expect: {object: deploy/web, ownedBy: foo/web}")
}

func failing(name string) string {
	return story(name, "foo", applyFoo, "expect: {object: deploy/web, match: {spec: {replicas: 3}}, within: 1s}")
}

func order(do string) string {
	return "apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: order}, data: {do: " + do + "}}"
}

func obeying(do string) string { return story(do, "obedient", order(do)) }

const projectHead = "apiVersion: rehearse/v1\nkind: Project\n"

// folder is a user's working directory.
type folder struct {
	t   *testing.T
	dir string
	env []string
}

func newFolder(t *testing.T, files map[string]string) *folder {
	f := &folder{t: t, dir: t.TempDir()}
	for name, content := range files {
		path := filepath.Join(f.dir, name)
		f.must(os.MkdirAll(filepath.Dir(path), 0o755))
		f.must(os.WriteFile(path, []byte(content), 0o644))
	}
	return f
}

func (f *folder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	f.must(err)
	return string(data)
}

func (f *folder) report(name string) *report.Report {
	f.t.Helper()
	read, err := report.Read(filepath.Join(f.dir, name))
	f.must(err)
	return read
}

// verdicts sums a JSON report up as "name: verdict check..." for each result.
func (f *folder) verdicts(name string) string {
	f.t.Helper()
	var lines []string
	for _, result := range f.report(name).Results {
		line := fmt.Sprintf("%s: %s", result.Scenario, result.Verdict)
		if result.Verdict == "fail" {
			line += " " + string(result.Findings[0].Check)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func (f *folder) wantVerdicts(name, want string) {
	f.t.Helper()
	if got := f.verdicts(name); got != want {
		f.t.Errorf("%s has\n%s, want\n%s", name, got, want)
	}
}

// withOwnTemp gives the command a temporary folder, and returns a check that it left no file there
// and no process that names it.
func (f *folder) withOwnTemp() (wantNothingLeft func()) {
	temp := f.t.TempDir()
	f.env = append(f.env, "TMPDIR="+temp)
	return func() {
		f.t.Helper()
		processes, err := exec.Command("ps", "-axww", "-o", "args").Output()
		f.must(err)
		if files, _ := os.ReadDir(temp); len(files) > 0 || strings.Contains(string(processes), temp) {
			f.t.Errorf("left behind: a process, or the files %v", files)
		}
	}
}

// process is a started command.
type process struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr strings.Builder
}

func (f *folder) start(program string, args ...string) *process {
	p := &process{t: f.t, command: exec.CommandContext(f.t.Context(), program, args...)}
	p.command.Dir, p.command.Stdout, p.command.Stderr = f.dir, &p.stdout, &p.stderr
	p.command.Env = append(append(os.Environ(), asCommand+"=1", "GITHUB_ACTIONS=", driver.IndexVariable+"="), f.env...)
	f.must(p.command.Start())
	return p
}

func (f *folder) self() string {
	self, err := os.Executable()
	f.must(err)
	return self
}

func (f *folder) rehearse(args ...string) *process { return f.start(f.self(), args...) }

// awaitFile waits until a file exists.
func (f *folder) awaitFile(name string) {
	f.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(f.dir, name)); err == nil {
			return
		}
	}
	f.t.Fatalf("%s never appeared", name)
}

// exits waits for the command, checks its exit code and that it printed each text, and returns all
// that it printed.
func (p *process) exits(code int, texts ...string) string {
	p.t.Helper()
	_ = p.command.Wait()
	output := p.stdout.String() + p.stderr.String()
	if got := p.command.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%q exited with %d, want %d:\n%s", p.command.Args[1:], got, code, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			p.t.Errorf("%q did not print %q:\n%s", p.command.Args[1:], text, output)
		}
	}
	return output
}

// printedCommand returns the command that follows a label in some output.
func printedCommand(t *testing.T, output, label string) string {
	t.Helper()
	_, rest, found := strings.Cut(output, label)
	if !found {
		t.Fatalf("no %q in:\n%s", label, output)
	}
	command, _, _ := strings.Cut(rest, "\n")
	return command
}
