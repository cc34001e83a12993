package foo_test

import (
	"context"
	"testing"

	kubefake "k8s.io/client-go/kubernetes/fake"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/controllers/foo"
	foofake "github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned/fake"
	"github.com/rehearse/rehearse/fakes"
)

const shipped, details = "../../scenarios/foo", "testdata/details.yaml"

func TestDetails(t *testing.T) {
	rehearse.Suite{Paths: []string{details}, Controllers: builtin.Controllers(), Strict: true}.Run(t)
}

func TestScenariosOnFakeClientsets(t *testing.T) {
	controller := builtin.Foo()
	controller.Start = func(ctx context.Context, env rehearse.Env) error {
		kubeClient, fooClient := kubefake.NewClientset(), foofake.NewSimpleClientset()
		if err := fakes.Attach(env.Config, kubeClient, fooClient); err != nil {
			return err
		}
		return foo.Run(ctx, kubeClient, fooClient, foo.Options{Transform: env.GuardCache})
	}
	rehearse.Suite{Paths: []string{shipped, details}, Controllers: []rehearse.Controller{controller}, Strict: true}.Run(t)
}

func TestFooRuntimePassesTheSameScenarios(t *testing.T) {
	rehearse.Suite{
		Paths: []string{shipped, details, "testdata/webhook.yaml"}, Controllers: builtin.Controllers(),
		Substitute: map[string]string{"foo": "foo-runtime"}, Strict: true,
	}.Run(t)
}
