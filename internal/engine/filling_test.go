package engine_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

// cleaningByName deletes the Secret named after a terminating ConfigMap, whoever owns it.
func cleaningByName(list bool, options metav1.ListOptions) inprocess.Controller {
	return starting(func(ctx context.Context, env inprocess.Env) error {
		core := kubernetes.NewForConfigOrDie(env.Config).CoreV1()
		maps, secrets, options := core.ConfigMaps(env.Namespace), core.Secrets(env.Namespace), options
		reconcile := func(source *corev1.ConfigMap) {
			switch {
			case source.Data["k"] == "":
			case source.DeletionTimestamp != nil:
				source.Finalizers = nil
				_ = secrets.Delete(ctx, source.Name, metav1.DeleteOptions{})
				_, _ = maps.Update(ctx, source, metav1.UpdateOptions{})
			case len(source.Finalizers) == 0:
				source.Finalizers = []string{"example.com/clean"}
				_, _ = maps.Update(ctx, source, metav1.UpdateOptions{})
			default:
				owner := metav1.NewControllerRef(source, corev1.SchemeGroupVersion.WithKind("ConfigMap"))
				_, _ = secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: source.Name, OwnerReferences: []metav1.OwnerReference{*owner}}}, metav1.CreateOptions{})
			}
		}
		if list {
			listed, err := maps.List(ctx, options)
			if err != nil {
				return err
			}
			for i := range listed.Items {
				reconcile(&listed.Items[i])
			}
			options.ResourceVersion = listed.ResourceVersion
		}
		watcher, err := maps.Watch(ctx, options)
		if err != nil {
			return err
		}
		for event := range watcher.ResultChan() {
			if event.Type == watch.Added || event.Type == watch.Modified {
				reconcile(event.Object.(*corev1.ConfigMap))
			}
		}
		return nil
	})
}

func TestTheVerdictDoesNotDependOnHowACacheIsFilled(t *testing.T) {
	for name, controller := range map[string]inprocess.Controller{
		"a list":        cleaningByName(true, metav1.ListOptions{ResourceVersion: "0"}),
		"a plain watch": cleaningByName(false, metav1.ListOptions{ResourceVersion: "0"}),
		"a watch list":  cleaningByName(false, metav1.ListOptions{SendInitialEvents: new(true), AllowWatchBookmarks: true, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan}),
	} {
		t.Run(name, func(t *testing.T) {
			result := judge(t, controller, applyA, "- stop: {}", "- delete: cm/a", "- start: {}", applyA, "- fault: {when: {kind: ConfigMap, nth: 2}, do: rewind}")
			wantFinding(t, result, verdict.Fail, scenario.CheckOwnership, "belongs to the new one")
		})
	}
}
