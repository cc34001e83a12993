package fakes_test

import (
	"testing"
	"testing/synctest"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/rehearse/rehearse/fakes"
)

func TestACronJobRunsWithNoRequestToWakeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, err := fakes.NewCluster(fakes.Options{Workloads: true})
		if err != nil {
			t.Fatal(err)
		}
		defer cluster.Close()
		batch := kubernetes.NewForConfigOrDie(cluster.Config()).BatchV1()
		cronJob := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Name: "tick"}, Spec: batchv1.CronJobSpec{Schedule: "@hourly"}}
		cronJob.Spec.JobTemplate.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "c", Image: "task"}}}
		if _, err := batch.CronJobs("default").Create(t.Context(), cronJob, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
		time.Sleep(150 * time.Minute)
		if jobs, err := batch.Jobs("default").List(t.Context(), metav1.ListOptions{}); err != nil || len(jobs.Items) != 2 {
			t.Errorf("want two Jobs, got %v, %v", jobs, err)
		}
	})
}
