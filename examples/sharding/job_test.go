//go:build kind

// Package sharding_test runs the Indexed Job on kind.
package sharding_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/tool"
	"github.com/rehearse/rehearse/kind"
)

// faulty picks a few scenarios, and the tutorials' controllers so that there is something to find.
var faulty = []string{
	"--controller=foo=foo-tutorial", "--controller=mailgun=mailgun-tutorial",
	"--name=a Foo is created, scaled and deleted", "--name=a cluster is requested by one mail",
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestThreeShardsFindWhatOneRunFinds(t *testing.T) {
	var job batchv1.Job
	if err := yaml.UnmarshalStrict(must(os.ReadFile("job.yaml")), &job); err != nil {
		t.Fatal(err)
	}
	container := &job.Spec.Template.Spec.Containers[0]
	container.Args = append(container.Args, faulty...)
	dir := buildImage(t, container.Image)

	// Findings are expected, so the exit code is 1.
	rehearse := func(args ...string) []string {
		command := exec.CommandContext(t.Context(), filepath.Join(dir, "rehearse"), append(args, "--json=report.json")...)
		command.Dir = dir
		if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 1 {
			t.Fatalf("rehearse %s: %s\n%s", args[0], command.ProcessState, output)
		}
		return summary(must(report.Read(filepath.Join(dir, "report.json"))))
	}
	whole := rehearse(append([]string{"explore", "scenarios"}, faulty...)...)
	merged := rehearse(append([]string{"report"}, runJob(t, &job, dir)...)...)
	if difference := cmp.Diff(whole, merged); difference != "" {
		t.Errorf("-one run +three shards:\n%s", difference)
	}
}

func summary(of *report.Report) []string {
	var lines []string
	for _, result := range of.Results {
		lines = append(lines, fmt.Sprintf("%s: %s", result.Scenario, result.Verdict))
		for _, finding := range result.Findings {
			lines = append(lines, fmt.Sprintf("%s: %s %s: %s", result.Scenario, finding.Severity, finding.Check, finding.Cause))
		}
	}
	slices.Sort(lines)
	return lines
}

// buildImage returns the image's context.
func buildImage(t *testing.T, image string) string {
	dir := t.TempDir()
	// The C linker makes it static from the packages that are already compiled.
	must(tool.Run(t.Context(), "go", "build", "-ldflags=-s -w -linkmode external -extldflags -static", "-o", dir, "../../cmd/rehearse"))
	if err := errors.Join(
		os.CopyFS(filepath.Join(dir, "scenarios"), os.DirFS("../../scenarios")),
		os.WriteFile(filepath.Join(dir, "Dockerfile"), must(os.ReadFile("Dockerfile")), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	must(tool.Run(t.Context(), "docker", "build", "--tag", image, dir))
	return dir
}

// runJob saves the log of each pod in dir, and returns the files.
func runJob(t *testing.T, job *batchv1.Job, dir string) (files []string) {
	cluster := kind.Backend(kind.Options{})
	if err := cluster.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	r := remotetest.Open(t, cluster)
	defer func() { r.Must(cluster.Stop()) }()
	r.Must(r.World.(backend.Nodes).LoadImage(t.Context(), job.Spec.Template.Spec.Containers[0].Image))
	client := must(kubernetes.NewForConfigAndClient(&rest.Config{Host: kube.Host}, &http.Client{Transport: r.Transport()}))

	jobs, pods := client.BatchV1().Jobs(r.Namespace()), client.CoreV1().Pods(r.Namespace())
	must(jobs.Create(t.Context(), job, metav1.CreateOptions{}))
	remotetest.Eventually(t, "every shard has ended", func() bool {
		status := must(jobs.Get(t.Context(), job.Name, metav1.GetOptions{})).Status
		return status.Succeeded+status.Failed == *job.Spec.Completions
	})
	for _, pod := range must(pods.List(t.Context(), metav1.ListOptions{})).Items {
		file := filepath.Join(dir, pod.Name+".json")
		r.Must(os.WriteFile(file, must(pods.GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(t.Context())), 0o644))
		files = append(files, file)
	}
	return files
}
