package engine_test

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

// locking copies ConfigMaps once it has created a lock, which it renews every two seconds.
func locking(annotation string, data map[string]string) inprocess.Controller {
	work := copier(func(p pass) error {
		if p.source.Name == "held" {
			return nil
		}
		return p.copy()
	})
	return starting(func(ctx context.Context, env inprocess.Env) error {
		maps := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ConfigMaps(env.Namespace)
		lock, err := maps.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "held", Annotations: map[string]string{annotation: "new"}}, Data: data,
		}, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			<-ctx.Done() // Another process leads.
		}
		if err != nil {
			return err
		}
		go func() {
			for err := error(nil); err == nil; lock, err = maps.Update(ctx, lock, metav1.UpdateOptions{}) {
				select {
				case <-ctx.Done():
					return
				case now := <-time.After(2 * time.Second):
					lock.Annotations[annotation] = now.String()
				}
			}
		}()
		return work.Start(ctx, env)
	})
}

func TestALockInAConfigMapIsTreatedAsALease(t *testing.T) {
	steps := []string{"checks: [recovers]", "- fault: {when: {verb: create}, do: crash-after}", applyA, copiedA, "- restart: {}", changeA, recopiedA}
	wantPass(t, judge(t, locking(kube.LeaderAnnotation, nil), steps...))

	for name, other := range map[string]inprocess.Controller{
		"another annotation": locking("example.com/leader", nil), "data": locking(kube.LeaderAnnotation, map[string]string{"k": "v"}),
	} {
		if result := judge(t, other, applyA, copiedA, "- restart: {}", changeA, recopiedA); result.Verdict == verdict.Pass {
			t.Errorf("a ConfigMap with %s was taken for a lock", name)
		}
	}
}
