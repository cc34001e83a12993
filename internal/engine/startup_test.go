package engine_test

import (
	"context"
	"testing"
	"testing/fstest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

func TestWorkThatBeginsWithTheWebhooksIsPartOfTheStart(t *testing.T) {
	late := starting(func(ctx context.Context, env inprocess.Env) error {
		configs := kubernetes.NewForConfigOrDie(env.Config).CoreV1()
		_, _ = configs.Secrets(env.Namespace).List(ctx, metav1.ListOptions{})
		time.Sleep(3 * time.Second)
		_, _ = configs.ConfigMaps(env.Namespace).List(ctx, metav1.ListOptions{})
		time.AfterFunc(100*time.Millisecond, func() { env.Logger.Info("at work") })
		return env.ManagerOptions(ctrl.Options{}).WebhookServer.Start(ctx)
	})
	late.Webhooks, late.FS = []string{"webhook.yaml"}, fstest.MapFS{"webhook.yaml": {Data: []byte(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: late}
webhooks:
  - name: late.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: late, namespace: late, path: /validate}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
`)}}
	result := judge(t, late, "", "- wait: 1s")
	wantPass(t, result)
	if got := logged(result.History, history.BeforeSteps); got != "at work" {
		t.Errorf("before the first step, the controller logged %q", got)
	}
}
