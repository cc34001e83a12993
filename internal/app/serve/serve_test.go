package serve_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rehearse/rehearse/internal/app/serve"
	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start serves Widgets until stop is called or the test ends.
func start(t testing.TB, kubeconfig string) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- serve.Run(ctx, serve.Options{
			Kubeconfig: kubeconfig, CRDs: []*apiextensionsv1.CustomResourceDefinition{remotetest.Widgets("colour")},
			Ready: func(string) { close(ready) },
		})
	}()
	select {
	case <-ready:
	case err := <-ended:
		t.Fatalf("it ended before it was ready: %v", err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		check(t, <-ended)
	})
	t.Cleanup(stop)
	return stop
}

func TestOnlyTheKubeconfigLetsAClientIn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config")
	stop := start(t, path)
	info, err := os.Stat(path)
	if check(t, err); info.Mode().Perm() != 0o600 {
		t.Errorf("the kubeconfig has mode %v", info.Mode())
	}
	config, err := clientcmd.BuildConfigFromFlags("", path)
	check(t, err)
	accounts := kubernetes.NewForConfigOrDie(config).CoreV1().ServiceAccounts("default")
	_, err = accounts.Get(t.Context(), "default", metav1.GetOptions{})
	check(t, err)
	check(t, accounts.Delete(t.Context(), "default", metav1.DeleteOptions{}))
	remotetest.Eventually(t, "the simulated cluster brings it back", func() bool {
		_, err := accounts.Get(t.Context(), "default", metav1.GetOptions{})
		return err == nil
	})
	for _, config.BearerToken = range []string{"", "guess"} {
		if _, err := kubernetes.NewForConfigOrDie(config).ServerVersion(); !apierrors.IsUnauthorized(err) {
			t.Errorf("with token %q: %v", config.BearerToken, err)
		}
	}
	_, err = accounts.Watch(t.Context(), metav1.ListOptions{})
	check(t, err)
	stop()
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 0 {
		t.Errorf("files are left: %v", left)
	}
}

func TestItReplacesOnlyItsOwnKubeconfig(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	check(t, os.WriteFile(path, nil, 0o644))
	stopFirst := start(t, path)
	start(t, path)
	stopFirst()
	config, err := clientcmd.LoadFromFile(path)
	check(t, err)

	config.Clusters["production"] = config.Clusters[config.CurrentContext]
	merged, err := clientcmd.Write(*config)
	check(t, err)
	for _, text := range []string{string(merged), "notes\n", "apiVersion: v1\nkind: Config\n"} {
		check(t, os.WriteFile(path, []byte(text), 0o600))
		refuses(t, serve.Options{Kubeconfig: path})
		if now, _ := os.ReadFile(path); string(now) != text {
			t.Errorf("%q became %q", text, now)
		}
	}
	link := filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(path, link))
	for _, other := range []string{link, t.TempDir(), filepath.Join(path, "below"), ""} {
		refuses(t, serve.Options{Kubeconfig: other})
	}
}

func TestItListensOnlyOnLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "127.0.0.1", "127.0.0.1:http"} {
		refuses(t, serve.Options{Kubeconfig: filepath.Join(t.TempDir(), "config"), Address: address})
	}
}

// refuses passes an ended context, so that a server which does start stops at once.
func refuses(t *testing.T, options serve.Options) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err, mistake := serve.Run(ctx, options), (*serve.InputError)(nil); !errors.As(err, &mistake) {
		t.Errorf("%+v: %v", options, err)
	}
}

func BenchmarkUntilReady(b *testing.B) {
	path := filepath.Join(b.TempDir(), "config")
	for b.Loop() {
		start(b, path)()
	}
}

func TestATimeToLiveEndsWithNoChangeToWakeIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	start(t, path)
	config, err := clientcmd.BuildConfigFromFlags("", path)
	check(t, err)
	jobs := kubernetes.NewForConfigOrDie(config).BatchV1().Jobs("default")
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "once"}, Spec: batchv1.JobSpec{TTLSecondsAfterFinished: new(int32(1))}}
	job.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "c", Image: "task"}}}
	_, err = jobs.Create(t.Context(), job, metav1.CreateOptions{})
	check(t, err)
	remotetest.Eventually(t, "the Job goes", func() bool {
		_, err := jobs.Get(t.Context(), "once", metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
}
