// Command broker gives each ConfigMap with the label app=broker a pod, which it configures through exec and HTTP.
// With JOIN=again, its mistake, the command that it runs is not safe to repeat.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/klog/v2"
	"k8s.io/streaming/pkg/httpstream"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const member = "example.com/member"

type reconciler struct {
	client.Client
	live   client.Reader
	config *rest.Config
	core   *kubernetes.Clientset
}

func main() {
	ctrl.SetLogger(klog.Background())
	config := ctrl.GetConfigOrDie()
	manager, err := ctrl.NewManager(config, ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		log.Fatal(err)
	}
	r := &reconciler{Client: manager.GetClient(), live: manager.GetAPIReader(), config: config, core: kubernetes.NewForConfigOrDie(config)}
	// A pod has its broker's name, as has a stranger's that stands in its way.
	if err := ctrl.NewControllerManagedBy(manager).For(&corev1.ConfigMap{}).Watches(&corev1.Pod{}, &handler.EnqueueRequestForObject{}).Complete(r); err != nil {
		log.Fatal(err)
	}
	log.Fatal(manager.Start(context.Background()))
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (done ctrl.Result, err error) {
	broker, pod := &corev1.ConfigMap{}, &corev1.Pod{}
	if err := r.live.Get(ctx, request.NamespacedName, broker); err != nil || broker.Labels["app"] != "broker" || broker.DeletionTimestamp != nil {
		return done, client.IgnoreNotFound(err)
	}
	if err = r.live.Get(ctx, request.NamespacedName, pod); apierrors.IsNotFound(err) {
		pod.ObjectMeta = metav1.ObjectMeta{Namespace: broker.Namespace, Name: broker.Name, Labels: map[string]string{"app": "broker"}}
		pod.Spec.Containers = []corev1.Container{{Name: "broker", Image: "example.com/broker:1"}}
		if err := ctrl.SetControllerReference(broker, pod, scheme.Scheme); err != nil {
			return done, err
		}
		return done, r.Create(ctx, pod)
	}
	if err != nil || !metav1.IsControlledBy(pod, broker) || pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil || pod.Annotations[member] != "" {
		return done, err
	}
	name, err := r.configure(ctx, pod)
	if err != nil {
		return done, err
	}
	before := pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, member, name)
	return done, r.Patch(ctx, pod, client.MergeFrom(before))
}

// configure returns the name under which the pod has joined.
func (r *reconciler) configure(ctx context.Context, pod *corev1.Pod) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	last, err := r.core.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(1))}).DoRaw(ctx)
	if err != nil {
		return "", err
	}
	if string(last) != "started\n" {
		return "", fmt.Errorf("the log ends with %q", last)
	}
	if err := call(ctx, http.MethodGet, "http://"+pod.Status.PodIP+":8080/ready", pod); err != nil {
		return "", err
	}
	if err := call(ctx, http.MethodPost, "https://"+pod.Name+"."+pod.Namespace+".svc.cluster.local/users", pod); err != nil {
		return "", err
	}
	if os.Getenv("JOIN") == "again" {
		return r.exec(ctx, pod, "broker-ctl", "join", pod.Name)
	}
	return r.exec(ctx, pod, "broker-ctl", "join", "--if-absent", pod.Name)
}

func call(ctx context.Context, method, address string, pod *corev1.Pod) error {
	request, err := http.NewRequestWithContext(ctx, method, address, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Idempotency-Key", string(pod.UID))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return fmt.Errorf("%s: %s", address, response.Status)
	}
	return response.Body.Close()
}

func (r *reconciler) exec(ctx context.Context, pod *corev1.Pod, command ...string) (string, error) {
	address := r.core.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: command, Stdin: true, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewSPDYExecutor(r.config, http.MethodPost, address)
	if err != nil {
		return "", err
	}
	if os.Getenv("PROTOCOL") == "websocket" {
		first, err := remotecommand.NewWebSocketExecutor(r.config, http.MethodGet, address.String())
		if err != nil {
			return "", err
		}
		if executor, err = remotecommand.NewFallbackExecutor(first, executor, httpstream.IsUpgradeFailure); err != nil {
			return "", err
		}
	}
	var stdout, stderr strings.Builder
	if err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: strings.NewReader("role: voter"), Stdout: &stdout, Stderr: &stderr}); err != nil {
		if ctx.Err() != nil {
			return "", err // The streams may still be written to.
		}
		return "", fmt.Errorf("%w: %s", err, stderr.String())
	}
	return stdout.String(), nil
}
