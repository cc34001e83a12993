package deployed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/launch/console"
	"github.com/rehearse/rehearse/internal/launch/loopback"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// instance is one start of a deployed controller: a Deployment, and all of its pods.
type instance struct {
	*Launcher
	wiring   operator.Wiring
	workload workload
	id       string
	server   *loopback.Server
	output   *console.Output
	client   *kube.Client
	apps     appsclient.AppsV1Interface
	pods     coreclient.PodInterface

	stop       context.CancelFunc
	goroutines sync.WaitGroup
	killed     sync.Once
	ended      sync.Once
	done       chan struct{}
	err        error

	mutex sync.Mutex
	// serving names the pods whose controller runs, and waiting says why another does not.
	serving []string
	waiting string
}

func (i *instance) start(ctx context.Context) error {
	config, httpClient := &rest.Config{Host: kube.Host, QPS: -1, WarningHandler: rest.NoWarnings{}}, &http.Client{Transport: i.wiring.World.Transport()}
	core, coreErr := coreclient.NewForConfigAndClient(config, httpClient)
	apps, appsErr := appsclient.NewForConfigAndClient(config, httpClient)
	if err := errors.Join(coreErr, appsErr); err != nil {
		return err
	}
	i.pods, i.apps = core.Pods(i.wiring.Namespace), apps
	if err := i.install(ctx); err != nil {
		return err
	}
	ctx, i.stop = context.WithCancel(context.WithoutCancel(ctx))
	i.goroutines.Go(func() { i.supervise(ctx) })
	return nil
}

// supervise follows the pods' logs, and ends the instance when a pod's controller exits or cannot start.
// A pod that is deleted is only replaced.
func (i *instance) supervise(ctx context.Context) {
	logs := map[string]chan struct{}{}
	ours := metav1.ListOptions{LabelSelector: instanceLabel + "=" + i.id}
	for ctx.Err() == nil {
		list, err := i.pods.List(ctx, ours)
		if err != nil {
			pause(ctx)
			continue
		}
		var serving []string
		waiting := ""
		for _, pod := range list.Items {
			state := i.containerState(&pod)
			if logs[pod.Name] == nil && state.Waiting == nil {
				read := make(chan struct{})
				logs[pod.Name] = read
				i.goroutines.Go(func() { defer close(read); i.readLog(ctx, pod.Name) })
			}
			switch {
			case pod.DeletionTimestamp != nil:
			case state.Running != nil:
				serving = append(serving, pod.Name)
			case state.Terminated != nil:
				select {
				case <-logs[pod.Name]:
				case <-time.After(2 * time.Second):
				}
				i.end(fmt.Sprintf("pod %s ended with exit code %d (%s)", pod.Name, state.Terminated.ExitCode, state.Terminated.Reason))
			case slices.Contains(fatalReasons, state.Waiting.Reason):
				i.end(fmt.Sprintf("pod %s cannot start: %s: %s", pod.Name, state.Waiting.Reason, state.Waiting.Message))
			default:
				waiting = fmt.Sprintf("pod %s was waiting: %s %s", pod.Name, state.Waiting.Reason, state.Waiting.Message)
			}
		}
		if len(list.Items) == 0 {
			waiting = "the Deployment had no pod" + i.refusal(ctx)
		}
		i.mutex.Lock()
		i.serving, i.waiting = serving, waiting
		i.mutex.Unlock()
		i.awaitChange(ctx, metav1.ListOptions{LabelSelector: ours.LabelSelector, ResourceVersion: list.ResourceVersion})
	}
}

// fatalReasons are the waiting reasons from which a container does not recover.
var fatalReasons = []string{"CreateContainerConfigError", "CreateContainerError", "ErrImageNeverPull", "InvalidImageName"}

// containerState returns the state of the controller's first container in a pod, ignoring restarts.
func (i *instance) containerState(pod *corev1.Pod) corev1.ContainerState {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name != i.workload.container.Name {
			continue
		}
		if status.LastTerminationState.Terminated != nil {
			return status.LastTerminationState
		}
		if status.State != (corev1.ContainerState{}) {
			return status.State
		}
	}
	waiting := &corev1.ContainerStateWaiting{Reason: string(pod.Status.Phase)}
	for _, condition := range pod.Status.Conditions {
		waiting.Message += condition.Message
	}
	return corev1.ContainerState{Waiting: waiting}
}

// refusal says why the server takes no pod of the Deployment, if that is known.
func (i *instance) refusal(ctx context.Context) string {
	deployment, err := i.apps.Deployments(i.wiring.Namespace).Get(ctx, i.workload.deployment.Name, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			return ": " + condition.Message
		}
	}
	return ""
}

// awaitChange returns when a pod changes, or after a few seconds.
func (i *instance) awaitChange(ctx context.Context, since metav1.ListOptions) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	changes, err := i.pods.Watch(ctx, since)
	if err != nil {
		pause(ctx)
		return
	}
	defer changes.Stop()
	<-changes.ResultChan()
}

func (i *instance) readLog(ctx context.Context, pod string) {
	options := &corev1.PodLogOptions{Container: i.workload.container.Name, Follow: true}
	for range 50 {
		if log, err := i.pods.GetLogs(pod, options).Stream(ctx); err == nil {
			lines := i.output.Stream()
			_, _ = io.Copy(lines, log)
			_ = log.Close()
			lines.EndLine()
			return
		}
		pause(ctx)
	}
}

func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(100 * time.Millisecond):
	}
}

func (i *instance) end(how string) {
	i.ended.Do(func() {
		i.output.Flush()
		i.err = errors.New(how + i.output.Quoted())
		close(i.done)
	})
}

func (i *instance) Kill() {
	i.killed.Do(func() {
		i.server.Close()
		if i.stop != nil {
			i.stop()
			i.goroutines.Wait()
		}
		i.end(cmp.Or(i.waiting, "it was still running"))
		if i.pods != nil {
			ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
			defer cancel()
			i.uninstall(ctx)
		}
	})
}

func (i *instance) Done() <-chan struct{} { return i.done }

func (i *instance) Err() error {
	select {
	case <-i.done:
		return i.err
	default:
		return nil
	}
}

// Busy cannot see a pod's use of the processor. It holds while one is starting.
func (i *instance) Busy() bool {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return i.Err() == nil && (len(i.serving) == 0 || i.waiting != "" || i.output.MarkPending())
}
