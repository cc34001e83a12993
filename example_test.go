package rehearse_test

import (
	"context"
	"fmt"
	"log"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
	foov1alpha1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	"github.com/rehearse/rehearse/step"
)

// A Runner returns verdicts. In a test, rehearse.Run does the same and fails the test.
func ExampleRunner_Run() {
	ctx := context.Background()
	runner, err := rehearse.Suite{Paths: []string{"scenarios/foo/lifecycle.yaml"}, Controllers: []rehearse.Controller{builtin.Foo()}}.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer runner.Close()
	for _, scenario := range runner.Scenarios() {
		fmt.Printf("%s: %s\n", scenario.Name, runner.Run(ctx, scenario).Verdict)
	}
	// Output: a Foo is created, scaled and deleted: pass
}

// The tutorial's Mailgun controller passes its scenario, until faults are injected.
func ExampleRunner_Explore() {
	ctx := context.Background()
	runner, err := rehearse.Suite{
		Paths: []string{"scenarios/mailgun/request.yaml"}, Controllers: builtin.Controllers(),
		Substitute: map[string]string{"mailgun": "mailgun-tutorial"},
	}.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer runner.Close()
	happyPath := runner.Scenarios()[0]
	fmt.Println("run:", runner.Run(ctx, happyPath).Verdict)
	fmt.Println("explore:", runner.Explore(ctx, happyPath).Verdict)
	// Output:
	// run: pass
	// explore: fail
}

// In a test, rehearse.Play takes the same story.
func ExampleSession() {
	ctx := context.Background()
	runner, err := rehearse.Suite{Controllers: []rehearse.Controller{builtin.Foo()}}.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer runner.Close()
	result := runner.Play(ctx, "a Foo through thick and thin", func(s *rehearse.Session) {
		s.Given(`{apiVersion: v1, kind: ConfigMap, metadata: {name: bystander}}`)
		s.Fault(rehearse.Fault{When: rehearse.Trigger{Verb: "update", Kind: "Foo"}, Do: "error", Code: 503, Times: 2})
		s.ApplyObject(&foov1alpha1.Foo{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: foov1alpha1.FooSpec{DeploymentName: "web"}})
		s.Expect("deploy/web", step.OwnedBy("foo/web"), step.Match("spec: {replicas: 1}"))

		s.Stop()
		s.Patch("foo/web", types.MergePatchType, "spec: {replicas: 3}")
		s.Start()
		fmt.Println("available:", s.Capture("foo/web", "status.availableReplicas"))
		s.ExpectEvent("foo/web", step.Reason("Synced"))

		s.Restart()
		s.Restore()
		s.Wait(time.Minute)
		s.Expect("deployments", step.Count(1), step.Unchanged(), step.CEL("self.spec.replicas == 3"))

		s.Delete("foo/web", step.Cascade("orphan"))
		s.ExpectGone("foo/web")
		fmt.Println("owners:", len(s.Get("deploy/web").GetOwnerReferences()))
	})
	fmt.Println(result.Verdict)
	// Output:
	// available: 3
	// owners: 0
	// pass
}

func ExampleSession_ExpectMail() {
	ctx := context.Background()
	runner, err := rehearse.Suite{Controllers: []rehearse.Controller{builtin.Mailgun()}}.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer runner.Close()
	result := runner.Play(ctx, "a rate limit is waited out", func(s *rehearse.Session) {
		s.Mock("mail", "send", rehearse.Reply{Status: 429}, rehearse.Reply{})
		s.Apply(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: hello}, spec: {paused: false}}`)
		s.Apply(`
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MailgunCluster
metadata: {name: hello}
spec: {priority: Urgent, request: Three nodes., requester: dev@example.com}`, step.OwnedBy("cluster/hello"))
		s.ExpectMail(step.Count(1), step.From("dev@example.com"), step.Within(time.Hour), step.Holds(time.Minute))
		s.ExpectCalls("mail", step.Route("send"), step.Count(1))
		fmt.Println(s.Mail()[0].Subject)
	})
	fmt.Println(result.Verdict)
	// Output:
	// [Urgent] New Cluster hello requested
	// pass
}
