package simulator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/backend/simulator"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// timedCase runs on the virtual clock, which starts at midnight.
type timedCase struct {
	options simulator.Options
	test    func(*fixture)
}

var delays = simulator.Options{Delays: true}

func failing(image string, reason scenario.PodFailure) simulator.Options {
	return simulator.Options{FailingPods: []scenario.FailingPod{{Image: image, Reason: reason}}}
}

var timedCases = map[string]timedCase{
	"a CronJob runs on time and keeps three Jobs": {test: func(f *fixture) {
		f.cronJob("schedule: '*/10 * * * *'")
		f.elapse(10*time.Minute - time.Second)
		f.expect("jobs")
		f.elapse(time.Second)
		f.wantRuns(10)
		f.elapse(40 * time.Minute)
		f.wantRuns(30, 40, 50)
		f.wantField("cronjob", "status.lastSuccessfulTime", "2000-01-01T00:50:00Z")
	}},
	"a CronJob keeps to its time zone": {test: func(f *fixture) {
		f.cronJob("schedule: '0 10 * * *', timeZone: Asia/Tokyo")
		f.elapse(2 * time.Hour)
		f.wantRuns(60)
	}},
	"a resumed CronJob makes up only for its last run, within its deadline": {test: func(f *fixture) {
		tick := f.cronJob("schedule: '*/10 * * * *', suspend: true")
		f.elapse(1005 * time.Minute)
		f.patch(tick, "", "spec: {suspend: false, startingDeadlineSeconds: 60}")
		f.elapse(time.Second)
		f.wantRuns()
		f.patch(tick, "", "spec: {startingDeadlineSeconds: null}")
		f.elapse(time.Second)
		f.wantRuns(1000)
	}},
	"a CronJob forbids or replaces a run that overlaps": {failing("task", scenario.PodNotReady), func(f *fixture) {
		tick := f.cronJob("schedule: '* * * * *', concurrencyPolicy: Forbid")
		f.elapse(3 * time.Minute)
		f.wantRuns(1)
		f.patch(tick, "", "spec: {concurrencyPolicy: Replace}")
		f.elapse(time.Minute)
		f.wantRuns(4)
	}},
	"a CronJob that reaches the limit of runs says so": {simulator.Options{MostRepeats: 1}, func(f *fixture) {
		f.cronJob("schedule: '* * * * *'")
		f.elapse(time.Minute)
		time.Sleep(time.Minute)
		f.simulator.Wake(true)
		f.Must(f.simulator.Settle(f.t.Context()))
		if f.wantRuns(1); f.simulator.Refused() == nil {
			f.t.Error("nothing tells of the limit")
		}
	}},
	"schedules can be held": {test: func(f *fixture) {
		f.job("ttlSecondsAfterFinished: 60")
		f.elapse(59 * time.Second)
		time.Sleep(time.Hour)
		f.simulator.Wake(false)
		f.expect("jobs", "run succeeded=1 Complete SuccessCriteriaMet")
		f.elapse(0)
		f.expect("jobs pods")
	}},
	"a Job ends at its deadline": {failing("task", scenario.PodCannotPull), func(f *fixture) {
		f.job("activeDeadlineSeconds: 30")
		f.elapse(29 * time.Second)
		f.expect("jobs pods", "run active=1", "run-* <run phase=Pending task")
		f.elapse(time.Second)
		f.expect("jobs pods", "run failed=1 Failed FailureTarget")
		f.wantField("job", "status.conditions.reason", "DeadlineExceeded")
	}},
	"a pod ends at its deadline": {test: func(f *fixture) {
		f.Create("pod", "{metadata: {name: p}, spec: {activeDeadlineSeconds: 5, containers: [{name: c, image: x}]}}")
		f.elapse(5 * time.Second)
		f.expect("pods", "p phase=Failed x")
	}},
	"a failing Job uses up its tries at once": {failing("t*k", scenario.PodErrs), func(f *fixture) {
		f.job("backoffLimit: 2")
		f.expect("jobs", "run failed=3 Failed FailureTarget")
	}},
	"a failing Job with a high limit comes to rest": {failing("*", scenario.PodErrs), func(f *fixture) {
		f.job("backoffLimit: 1000000")
		f.expect("jobs", "run failed=7")
		f.elapse(10 * time.Minute)
		f.expect("jobs", "run failed=8")
	}},
	"a Job backs off": {simulator.Options{Delays: true, FailingPods: failing("task", scenario.PodErrs).FailingPods}, func(f *fixture) {
		f.job("backoffLimit: 2")
		f.elapse((2 + 10 + 2 + 19) * time.Second)
		f.expect("jobs", "run failed=2")
		f.elapse(3 * time.Second)
		f.expect("jobs", "run failed=3 Failed FailureTarget")
	}},
	"a Job's pod runs for a while": {delays, func(f *fixture) {
		f.job("backoffLimit: 0")
		f.elapse(6 * time.Second)
		f.expect("jobs pods", "run active=1", "run-* <run phase=Running task Ready")
		f.elapse(time.Second)
		f.expect("jobs", "run succeeded=1 Complete SuccessCriteriaMet")
	}},
	"a crash loop slows down": {failing(oldImage, scenario.PodCrashes), func(f *fixture) {
		f.workload("deployment", "replicas: 1")
		f.elapse((10 + 20 + 39) * time.Second)
		f.wantField("pod", "status.containerStatuses.restartCount", "3")
		f.elapse(time.Second)
		f.wantField("pod", "status.containerStatuses.restartCount", "4")
		f.wantField("pod", "status.containerStatuses.state.waiting.reason", "CrashLoopBackOff")
		f.expect("pods", "web-*-* <web-* phase=Running "+oldImage)
	}},
	"a failing init container keeps its pod Pending": {failing("init", scenario.PodCrashes), func(f *fixture) {
		f.Create("pod", "{metadata: {name: p}, spec: {initContainers: [{name: i, image: init}], containers: [{name: c, image: x}]}}")
		f.expect("pods", "p phase=Pending x")
		f.wantField("pod", "status.containerStatuses.state.waiting.reason", "PodInitializing")
	}},
	"unschedulable pods get no node": {failing(oldImage, scenario.PodUnschedulable), func(f *fixture) {
		f.workload("daemonset", "minReadySeconds: 0")
		f.expect("ds pods", "web desiredNumberScheduled=1 updatedNumberScheduled=1", "web-* <web phase=Pending "+oldImage)
		f.wantField("pod", "status.conditions.reason", "Unschedulable")
		f.wantField("pod", "spec.nodeName", "<nil>")
	}},
	"a bad image holds a rollout until its deadline, and can be rolled back": {failing(newImage, scenario.PodCannotPull), func(f *fixture) {
		web := f.workload("deployment", "replicas: 4")
		f.settle()
		f.patch(web, "", "spec: {template: {spec: "+podSpec(newImage)+"}}")
		const stuck = "web revision=2 generation=2 observedGeneration=2 replicas=5 updatedReplicas=2 availableReplicas=3 Available"
		f.elapse(599 * time.Second)
		f.expect("deploy", stuck+" Progressing")
		f.elapse(time.Second)
		f.expect("deploy", stuck)
		f.patch(web, "", "spec: {template: {spec: "+podSpec(oldImage)+"}}")
		f.expect("deploy pods", append(pods(4, oldImage), rolledOut(3, 3, 4))...)
	}},
	"a finished rollout has no deadline": {test: func(f *fixture) {
		f.workload("deployment", "replicas: 1")
		f.settle()
		f.patch(f.list("pods")[0], "status", "status: {conditions: [{type: Ready, status: 'False'}]}")
		f.elapse(time.Hour)
		f.expect("deploy", "web revision=1 generation=1 observedGeneration=1 replicas=1 updatedReplicas=1 Progressing")
	}},
	"a rollout passes through its stages": {delays, func(f *fixture) {
		web := f.workload("deployment", "replicas: 2, minReadySeconds: 10")
		f.elapse(11 * time.Second)
		f.expect("deploy pods", append(pods(2, oldImage), "web revision=1 generation=1 observedGeneration=1 replicas=2 updatedReplicas=2 Progressing")...)
		f.elapse(time.Second)
		f.expect("deploy", rolledOut(1, 1, 2))
		f.patch(web, "", "spec: {template: {spec: "+podSpec(newImage)+"}}")
		f.expect("pods", append(pods(2, oldImage), "web-*-* <web-* phase=Pending "+newImage)...)
		f.elapse(12 * time.Second)
		f.expect("pods", pods(1, oldImage)[0], pods(1, newImage)[0], "web-*-* <web-* terminating", "web-*-* <web-* phase=Pending "+newImage)
		f.elapse(13 * time.Second)
		f.expect("deploy pods", append(pods(2, newImage), rolledOut(2, 2, 2))...)
	}},
	"a StatefulSet replaces maxUnavailable pods at a time": {failing(newImage, scenario.PodNotReady), func(f *fixture) {
		web := f.workload("statefulset", "replicas: 3, podManagementPolicy: Parallel, updateStrategy: {rollingUpdate: {maxUnavailable: 2}}")
		f.settle()
		f.patch(web, "", "spec: {template: {spec: "+podSpec(newImage)+"}}")
		f.expect("pods", statefulPod(0, oldImage), "web-1 <web phase=Running "+newImage, "web-2 <web phase=Running "+newImage)
		f.patch(web, "", "spec: {template: {spec: "+podSpec(oldImage)+"}}")
		f.expect("pods", statefulPod(0, oldImage), statefulPod(1, oldImage), statefulPod(2, oldImage))
	}},
	"refused work is tried again, ever less often": {test: func(f *fixture) {
		f.patch(f.workload("deployment", "replicas: 1"), "", "spec: {template: {spec: {priorityClassName: urgent}}}")
		f.Must(f.simulator.Settle(f.t.Context()))
		for _, wait := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
			if next, _ := f.simulator.NextWake(false); time.Until(next) != wait {
				f.t.Fatalf("the next try is in %v, want %v", time.Until(next), wait)
			}
			time.Sleep(wait)
			f.writes = nil
			f.simulator.Wake(false)
			if f.Must(f.simulator.Settle(f.t.Context())); len(f.writes) != 1 {
				f.t.Fatalf("a try wrote %v", f.writes)
			}
		}
		f.wantField("deployment", "status.conditions.reason", "FailedCreate")
		f.Create("priorityclass", "{metadata: {name: urgent}, value: 1}")
		f.expect("deploy", rolledOut(1, 2, 1))
	}},
	"the Node is there on request": {simulator.Options{Node: true}, func(f *fixture) {
		f.expect("nodes", "rehearse-node Ready")
		f.wantField("node", "spec.taints", "<nil>")
	}},
	"a load balancer gives an address on request": {simulator.Options{LoadBalancers: true}, func(f *fixture) {
		service := f.Create("service", "{metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}")
		if f.settle(); !strings.HasPrefix(f.field("service", "status.loadBalancer.ingress.ip"), "198.1") {
			f.t.Errorf("no address in %v", f.list("service")[0])
		}
		f.patch(service, "", "spec: {type: ClusterIP}")
		f.settle()
		f.wantField("service", "status.loadBalancer.ingress", "<nil>")
	}},
	"Certificates are issued, chained and renewed": {simulator.Options{CertManager: true}, issuesCertificates},
}

func TestTimedCases(t *testing.T) {
	for name, c := range timedCases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { c.test(withCertManagerKinds(t, c.options)) })
		})
	}
}

// elapse lets time pass, and wakes the simulator only when it asks.
func (f *fixture) elapse(length time.Duration) {
	f.t.Helper()
	end := time.Now().Add(length)
	for f.settle(); ; f.settle() {
		next, found := f.simulator.NextWake(true)
		if !found || next.After(end) {
			time.Sleep(time.Until(end))
			return
		}
		time.Sleep(time.Until(next))
		f.simulator.Wake(true)
	}
}

// wantRuns compares the Jobs that exist with the minutes for which they were scheduled.
func (f *fixture) wantRuns(minutes ...int) {
	f.t.Helper()
	const midnight = 15778080
	var got, want []string
	for _, job := range f.list("jobs") {
		got = append(got, job.GetName())
	}
	for _, minute := range minutes {
		want = append(want, fmt.Sprint("tick-", midnight+minute))
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the Jobs are %v, want %v", got, want)
	}
}

// field returns a value of the first object of a kind. In a list, it follows the last item.
func (f *fixture) field(kind, path string) string {
	var value any = f.list(kind)[0].Object
	for name := range strings.SplitSeq(path, ".") {
		if items, isList := value.([]any); isList {
			value = items[len(items)-1]
		}
		parent, _ := value.(map[string]any)
		value, _, _ = unstructured.NestedFieldNoCopy(parent, name)
	}
	return fmt.Sprint(value)
}

func (f *fixture) wantField(kind, path, want string) {
	f.t.Helper()
	if got := f.field(kind, path); got != want {
		f.t.Fatalf("%s of the %s is %s, want %s", path, kind, got, want)
	}
}
