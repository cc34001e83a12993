package engine_test

import (
	"context"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/kind"
)

const (
	applyWeb = "- {apply: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {minReadySeconds: 30, selector: {matchLabels: {a: b}}, " +
		"template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: 'shop:1'}]}}}}"
	webIsAvailable = "- {expect: {object: deploy/web, match: {status: {availableReplicas: 1}}}, within: 0s}"
)

func TestAStepSettlesWhenTheClustersDelaysAreOver(t *testing.T) {
	wantPass(t, judge(t, copier(copyOnly), "simulate: [delays]", applyA, applyWeb+"}", webIsAvailable))
	wantPass(t, judge(t, copier(copyOnly), "simulate: [delays]", applyA, applyWeb+", settle: false}",
		"- {expect: {object: deploy/web, match: {status: {readyReplicas: 1, unavailableReplicas: 1}}}, holds: 29s}",
		"- expect: {object: deploy/web, match: {status: {availableReplicas: 1}}}"))
}

func TestACronJobThatNeverPausesLeavesARunAtRest(t *testing.T) {
	wantPass(t, judge(t, copier(copyOnly), applyA,
		"- apply: {apiVersion: batch/v1, kind: CronJob, metadata: {name: tick}, spec: {schedule: '@every 1s', "+
			"jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: task}]}}}}}}",
		"- wait: 2m", "- expect: {object: cronjob/tick, cel: has(self.status.lastSuccessfulTime)}", changeA, recopiedA))
}

func TestRealBackendsSkipWhatOnlyTheSimulatorDoes(t *testing.T) {
	loaded, err := inprocess.Load(copier(copyOnly))
	if err != nil {
		t.Fatal(err)
	}
	operators := map[string]*operator.Operator{loaded.Name: loaded}
	onKind := engine.New(engine.Config{Backend: unopened{kind.Backend(kind.Options{})}, Operators: operators})
	for field, reason := range map[string]string{
		"failingPods: [{image: x, reason: Error}]": "it has `failingPods`",
		"simulate: [node, loadBalancers]":          "it simulates `loadBalancers`",
		"simulate: [delays, node]":                 errWouldRun.Error(),
	} {
		if result := onKind.Judge(t.Context(), verdict.Job{Scenario: story(t, loaded.Name, field, applyA, copiedA)}); !strings.Contains(result.Reason, reason) {
			t.Errorf("%s: %s", field, describe(result))
		}
	}
	mistakes := lint.Scenario(story(t, loaded.Name, "simulate: certManager", applyA, copiedA), operators)
	if len(mistakes) != 1 || !strings.Contains(mistakes[0].Error(), "needs cert-manager's CRDs") {
		t.Errorf("with no CRDs: %v", mistakes)
	}
}

// reporter gives each Service a CronJob and a pod, and reports on them in the Service's status.
func reporter() inprocess.Controller {
	described := starting(func(ctx context.Context, env inprocess.Env) error {
		manager, err := ctrl.NewManager(env.Config, env.ManagerOptions(ctrl.Options{}))
		if err != nil {
			return err
		}
		toService := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: env.Namespace, Name: "shop"}}}
		})
		err = ctrl.NewControllerManagedBy(manager).For(&corev1.Service{}).Owns(&batchv1.CronJob{}).Watches(&corev1.Pod{}, toService).
			Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				service := &corev1.Service{}
				if err := manager.GetClient().Get(ctx, request.NamespacedName, service); err != nil || service.DeletionTimestamp != nil || request.Name != "shop" {
					return reconcile.Result{}, client.IgnoreNotFound(err)
				}
				return reconcile.Result{}, report(ctx, manager.GetClient(), service)
			}))
		if err != nil {
			return err
		}
		return manager.Start(ctx)
	})
	described.Reconciles = []string{"Service"}
	return described
}

func report(ctx context.Context, c client.Client, service *corev1.Service) error {
	named := metav1.ObjectMeta{Namespace: service.Namespace, Name: service.Name}
	task := batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "c", Image: "task"}},
	}}}
	cronJob := &batchv1.CronJob{ObjectMeta: named, Spec: batchv1.CronJobSpec{Schedule: "* * * * *", JobTemplate: batchv1.JobTemplateSpec{Spec: task}}}
	pod := &corev1.Pod{ObjectMeta: named, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "shop"}}}}
	for _, child := range []client.Object{cronJob, pod} {
		if err := c.Get(ctx, client.ObjectKeyFromObject(child), child); err == nil {
			continue
		}
		if err := controllerutil.SetControllerReference(service, child, c.Scheme()); err != nil {
			return err
		}
		return c.Create(ctx, child)
	}
	condition := metav1.Condition{Type: "BackedUp", Status: metav1.ConditionFalse, Reason: "Seen", LastTransitionTime: service.CreationTimestamp}
	if cronJob.Status.LastSuccessfulTime != nil {
		condition.Status = metav1.ConditionTrue
	}
	for _, container := range pod.Status.ContainerStatuses {
		condition.Message += strings.Repeat("crashed ", int(container.RestartCount))
	}
	if old := service.Status.Conditions; len(old) == 1 && old[0].Status == condition.Status && old[0].Message == condition.Message {
		return nil
	}
	service.Status.Conditions = []metav1.Condition{condition}
	return c.Status().Update(ctx, service)
}

const (
	crashingShop = "failingPods: [{image: shop, reason: CrashLoopBackOff}]"
	applyService = "- apply: {apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {ports: [{port: 80}]}}"
)

// The fault takes the last checkpoint past a run, two restarts and an expiry.
func TestAFaultThatCostsTimeIsNoFalseAlarm(t *testing.T) {
	result := judge(t, reporter(), crashingShop, "checks: [recovers]",
		"- apply: {apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {ttlSecondsAfterFinished: 59, "+
			"template: {spec: {restartPolicy: Never, containers: [{name: c, image: task}]}}}}",
		"- fault: {when: {verb: create, kind: Pod}, do: delay, for: 70s}", applyService, "- expect: pod/shop", "- wait: 15s")
	if wantPass(t, result); len(result.Findings) > 0 || result.History.Entries[len(result.History.Entries)-1].At < 85*time.Second {
		t.Error(describe(result))
	}
}

func TestExploringAControllerOfACronJobAndACrashLoopIsNoFalseAlarm(t *testing.T) {
	told := story(t, "copier", crashingShop, applyService, "- {expect: {object: svc/shop, match: {status: {conditions: [{status: 'True'}]}}}, within: 2m}")
	result := explore.Scenario(t.Context(), engineOf(t, reporter()), told, explore.Options{Seed: 1})
	// It only creates its CronJob, so a hand's edit of that stays.
	if wantPass(t, result); len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, "was edited by hand") || result.Exploration.Ran == 0 {
		t.Error(describe(result))
	}
}
