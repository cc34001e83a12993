package simulator_test

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// A real node pulls these, so they are small and public.
const (
	oldImage = "nginx:1.28-alpine"
	newImage = "nginx:1.29-alpine"
)

// cases hold on the simulator and on a real cluster alike.
var cases = map[string]func(*fixture){
	"background deletion goes down the chain": func(f *fixture) {
		root := f.configMap("root")
		f.configMap("leaf", reference(f.configMap("middle", reference(root, true)), true))
		f.configMap("held", reference(root, true))
		f.expect("cm", "root", "middle <root", "leaf <middle", "held <root")
		f.Delete(root, background)
		f.expect("cm", "held <root terminating")
	},
	"foreground deletion waits only for dependents that block": func(f *fixture) {
		root := f.configMap("root")
		f.configMap("held-loosely", reference(root, false))
		leaf := f.configMap("held", reference(f.configMap("middle", reference(root, true)), true))
		f.settle()
		f.Delete(root, foreground)
		f.expect("cm", "root terminating", "middle <root terminating", "held <middle terminating", "held-loosely <root terminating")
		f.configMap("late", reference(root, true))
		f.settle()
		f.release(leaf)
		f.expect("cm", "held-loosely <root terminating")
	},
	"foreground deletion ends in a cycle": func(f *fixture) {
		first := f.configMap("first")
		f.patch(first, "", "metadata: {ownerReferences: ["+reference(f.configMap("second", reference(first, true)), true)+"]}")
		f.expect("cm", "first <second", "second <first")
		f.Delete(first, foreground)
		f.expect("cm")
	},
	"orphans keep their other owners and their dependents": func(f *fixture) {
		root, other := f.configMap("root"), f.configMap("other")
		f.configMap("leaf", reference(f.configMap("middle", reference(root, true)), true))
		f.configMap("shared", reference(root, true), reference(other, true))
		f.settle()
		f.Delete(root, orphan)
		f.expect("cm", "other", "middle", "leaf <middle", "shared <other")
	},
	"an object goes with its last owner": func(f *fixture) {
		a, b, c := f.configMap("a"), f.configMap("b"), f.configMap("c")
		f.configMap("shared", reference(a, true), reference(b, true), reference(c, true))
		f.settle()
		f.Delete(a, background)
		f.Delete(b, foreground)
		f.expect("cm", "c", "shared <c")
		f.Delete(c, background)
		f.expect("cm")
	},
	"references resolve by kind, name, UID and scope": func(f *fixture) {
		owner := f.Create("secret", "metadata: {name: owner}")
		elsewhere := f.Create("secret", "metadata: {name: elsewhere, namespace: "+f.Create("namespace", "metadata: {generateName: other-}").GetName()+"}")
		role := f.Create("clusterrole", "metadata: {name: rehearse-test, ownerReferences: ["+reference(owner, false)+"]}")
		f.configMap("kept", reference(owner, true))
		f.configMap("of-a-role", reference(role, true))
		f.configMap("wrong-uid", "{apiVersion: v1, kind: Secret, name: owner, uid: another}")
		f.configMap("other-namespace", reference(elsewhere, true))
		f.configMap("unknown-kind", "{apiVersion: example.com/v1, kind: Nothing, name: x, uid: x}")
		f.expect("cm", "kept <owner", "of-a-role <rehearse-test", "unknown-kind <x")
		f.Delete(owner, background)
		f.expect("cm", "of-a-role <rehearse-test", "unknown-kind <x")
		f.Delete(role, background)
		f.expect("cm", "unknown-kind <x")
	},
	"a namespace goes when it is empty": func(f *fixture) {
		held := f.configMap("held")
		f.configMap("plain")
		f.expect("cm sa", "held", "plain", "default")
		namespace := &kube.Object{Object: map[string]any{"kind": "Namespace", "metadata": map[string]any{"name": f.Namespace()}}}
		f.Delete(namespace, background)
		f.expect("cm sa", "held terminating")
		if !f.Exists(namespace) {
			f.t.Fatal("the namespace went before its contents")
		}
		f.release(held)
		f.expect("cm")
		remotetest.Eventually(f.t, "the namespace is gone", func() bool { return !f.Exists(namespace) })
	},
	"a Deployment scales, rolls and rolls back": func(f *fixture) {
		web := f.workload("deployment", "replicas: 2")
		f.expect("deploy rs pods", append(pods(2, oldImage), rolledOut(1, 1, 2), "web-* <web revision=1 replicas=2 readyReplicas=2")...)
		f.patch(web, "", "spec: {replicas: 1, template: {spec: "+podSpec(newImage)+"}}")
		f.expect("deploy rs pods", append(pods(1, newImage), rolledOut(2, 2, 1),
			"web-* <web revision=1 replicas=0", "web-* <web revision=2 replicas=1 readyReplicas=1")...)
		f.patch(web, "", "spec: {revisionHistoryLimit: 0, strategy: {type: Recreate, rollingUpdate: null}, template: {spec: "+podSpec(oldImage)+"}}")
		f.expect("deploy rs pods", append(pods(1, oldImage), rolledOut(3, 3, 1), "web-* <web revision=3 replicas=1 readyReplicas=1")...)
		f.Delete(f.list("pods")[0], background)
		f.expect("pods", pods(1, oldImage)...)
		f.Delete(web, foreground)
		f.expect("deploy rs pods")
	},
	"a paused Deployment scales and does not roll": func(f *fixture) {
		web := f.workload("deployment", "replicas: 1")
		f.expect("pods", pods(1, oldImage)...)
		f.patch(web, "", "spec: {paused: true, replicas: 2, template: {spec: "+podSpec(newImage)+"}}")
		f.expect("deploy pods", append(pods(2, oldImage), "web revision=1 generation=2 observedGeneration=2 replicas=2 availableReplicas=2 Available")...)
	},
	"a new Deployment adopts what the last one left": func(f *fixture) {
		web := f.workload("deployment", "replicas: 1")
		f.expect("pods", pods(1, oldImage)...)
		pod := f.list("pods")[0]
		f.Delete(web, orphan)
		f.expect("deploy rs", "web-* revision=1 replicas=1 readyReplicas=1")
		f.workload("deployment", "replicas: 1")
		f.expect("deploy rs", rolledOut(1, 1, 1), "web-* <web revision=1 replicas=1 readyReplicas=1")
		f.patch(pod, "", "metadata: {labels: {app: other}}")
		f.expect("pods", append(pods(1, oldImage), "web-*-* phase=Running "+oldImage+" Ready")...)
	},
	"a StatefulSet rolls down to its partition": func(f *fixture) {
		web := f.workload("statefulset", "replicas: 2, serviceName: web")
		f.expect("sts pods", "web replicas=2 readyReplicas=2 currentReplicas=2 updatedReplicas=2", statefulPod(0, oldImage), statefulPod(1, oldImage))
		f.patch(web, "", "spec: {updateStrategy: {rollingUpdate: {partition: 1}}, template: {spec: "+podSpec(newImage)+"}}")
		f.expect("pods", statefulPod(0, oldImage), statefulPod(1, newImage))
		f.Delete(f.list("pods")[0], background)
		f.expect("sts pods", "web replicas=2 readyReplicas=2 currentReplicas=1 updatedReplicas=1", statefulPod(0, oldImage), statefulPod(1, newImage))
		f.patch(web, "", "spec: {replicas: 1, updateStrategy: {rollingUpdate: {partition: 0}}}")
		f.expect("sts pods", "web replicas=1 readyReplicas=1 currentReplicas=1 updatedReplicas=1", statefulPod(0, newImage))
	},
	"a StatefulSet adopts pods and leaves them to OnDelete": func(f *fixture) {
		web := f.workload("statefulset", "replicas: 1")
		f.expect("pods", statefulPod(0, oldImage))
		f.Delete(web, orphan)
		f.expect("sts pods", "web-0 phase=Running "+oldImage+" Ready")
		web = f.workload("statefulset", "replicas: 1, updateStrategy: {type: OnDelete}")
		f.expect("pods controllerrevisions", statefulPod(0, oldImage), "web-* <web")
		f.patch(web, "", "spec: {template: {spec: "+podSpec(newImage)+"}}")
		f.expect("sts pods", "web replicas=1 readyReplicas=1 currentReplicas=1", statefulPod(0, oldImage))
		f.Delete(f.list("pods")[0], background)
		f.expect("pods", statefulPod(0, newImage))
	},
	"a DaemonSet keeps one pod on the node": func(f *fixture) {
		web := f.workload("daemonset", "minReadySeconds: 0")
		f.expect("pods", "web-* <web phase=Running "+oldImage+" Ready")
		f.patch(web, "", "spec: {template: {spec: "+podSpec(newImage)+"}}")
		f.expect("ds pods", "web desiredNumberScheduled=1 updatedNumberScheduled=1 numberAvailable=1", "web-* <web phase=Running "+newImage+" Ready")
	},
	"a Service lists the pods that it selects": func(f *fixture) {
		service := f.Create("service", "{metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 8080, targetPort: http}]}}")
		f.expect("endpointslices", "web-* <web")
		f.workload("deployment", "replicas: 1")
		gated := f.Create("pod", "{metadata: {name: gated, labels: {app: web}}, spec: "+
			strings.Replace(podSpec(oldImage), "{", "{readinessGates: [{conditionType: example.com/open}], ", 1)+"}")
		f.expect("endpointslices", "web-* <web 80 false true")
		f.Delete(gated, background)
		f.expect("endpointslices", "web-* <web 80 true")
		f.Delete(service, background)
		f.expect("endpointslices")
	},
	"a disruption budget counts its pods": func(f *fixture) {
		budget := f.Create("pdb", "{metadata: {name: web}, spec: {maxUnavailable: 30%, selector: {matchExpressions: [{key: app, operator: Exists}]}}}")
		f.workload("deployment", "replicas: 2")
		f.expect("pdb", "web expectedPods=2 currentHealthy=2 desiredHealthy=1 disruptionsAllowed=1 DisruptionAllowed")
		f.patch(budget, "", "spec: {maxUnavailable: null, minAvailable: 2}")
		f.expect("pdb", "web expectedPods=2 currentHealthy=2 desiredHealthy=2 disruptionsAllowed=0")
	},
	"a suspended Job starts nothing": func(f *fixture) {
		f.job("suspend: true")
		f.expect("jobs pods", "run Suspended")
	},
}

// simulatorOnlyCases are not run with real controllers. Most need what the test cluster lacks: a program
// that ends, volumes, or more Nodes.
var simulatorOnlyCases = map[string]func(*fixture){
	"a Job runs its completions, and orphans its pods by default": func(f *fixture) {
		job := f.job("completions: 3, parallelism: 2, completionMode: Indexed, suspend: true")
		f.settle()
		f.patch(job, "", "spec: {suspend: false}")
		f.expect("jobs", "run succeeded=3 completedIndexes=0-2 Complete SuccessCriteriaMet")
		f.Must(f.Client.Delete(f.t.Context(), f.Resource("job"), f.Namespace(), "run", metav1.DeleteOptions{}))
		f.expect("jobs pods", "run-0-* phase=Succeeded task", "run-1-* phase=Succeeded task", "run-2-* phase=Succeeded task")
	},
	"a deleted PersistentVolume goes unless it is bound": func(f *fixture) {
		volume := f.Create("pv", "{metadata: {name: disk}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}")
		f.patch(volume, "status", "status: {phase: Bound}")
		f.Delete(volume, background)
		if f.settle(); !f.Exists(volume) {
			f.t.Fatal("a bound volume went")
		}
		f.patch(volume, "status", "status: {phase: Released}")
		if f.settle(); f.Exists(volume) {
			f.t.Fatal("a released volume stays")
		}
	},
	"a namespace loses its pods first, and says what holds it": func(f *fixture) {
		other := f.Create("namespace", "metadata: {generateName: other-}")
		kept := f.Create("configmap", "metadata: {name: kept, namespace: "+other.GetName()+"}")
		pod := f.Create("pod", "{metadata: {name: held, namespace: "+other.GetName()+", finalizers: [example.com/hold]}, spec: "+podSpec(oldImage)+"}")
		f.settle()
		f.Delete(other, background)
		f.settle()
		stored, err := f.Client.Get(f.t.Context(), f.Resource("namespace"), "", other.GetName())
		f.Must(err)
		if status := fmt.Sprint(stored.Object["status"]); !f.Exists(kept) ||
			!strings.Contains(status, "pods. has 1 resource instances") || !strings.Contains(status, "example.com/hold in 1 resource instances") {
			f.t.Fatalf("the ConfigMap exists: %t; the namespace has %s", f.Exists(kept), status)
		}
		f.release(pod)
		if f.settle(); f.Exists(other) {
			f.t.Fatal("the namespace stays")
		}
	},
	"a deleted pod stops while a finalizer holds it": func(f *fixture) {
		pod := f.Create("pod", "{metadata: {name: held, finalizers: [example.com/hold]}, spec: "+podSpec(oldImage)+"}")
		f.settle()
		f.Delete(pod, background)
		f.expect("pods", "held terminating")
		f.wantField("pod", "status.phase", "Succeeded")
		f.release(pod)
		f.expect("pods")
	},
	"a budget that needs a scale allows nothing of a DaemonSet": func(f *fixture) {
		f.workload("daemonset", "minReadySeconds: 0")
		f.settle()
		budget := f.Create("pdb", "{metadata: {name: web}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}")
		f.settle()
		f.wantField("pdb", "status.conditions.reason", "SyncFailed")
		f.patch(budget, "", "spec: {maxUnavailable: null, minAvailable: 0}")
		f.expect("pdb", "web expectedPods=1 currentHealthy=1 desiredHealthy=0 disruptionsAllowed=1 DisruptionAllowed")
	},
	"a DaemonSet heeds taints": func(f *fixture) {
		node := f.Create("node", "metadata: {name: tainted}")
		f.settle()
		web := f.workload("daemonset", "minReadySeconds: 0")
		f.settle()
		f.patch(node, "", "spec: {taints: [{key: dedicated, effect: NoSchedule}]}")
		f.expect("ds pods", "web desiredNumberScheduled=0", "web-* <web phase=Running "+oldImage+" Ready")
		f.patch(node, "", "spec: {taints: [{key: dedicated, effect: NoExecute}]}")
		f.expect("pods")
		f.patch(web, "", "spec: {template: {spec: {tolerations: [{key: dedicated, operator: Exists}]}}}")
		f.expect("ds", "web desiredNumberScheduled=1 updatedNumberScheduled=1 numberAvailable=1")
	},
	"a claim takes the smallest volume that suits it, and releases it": func(f *fixture) {
		for _, size := range []string{"1", "3", "20"} {
			f.Create("pv", "{metadata: {name: disk"+size+"}, spec: {storageClassName: manual, capacity: {storage: "+size+"Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}")
		}
		f.settle()
		claim := f.Create("pvc", "{metadata: {name: data}, spec: {storageClassName: manual, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}")
		f.expect("pvc", "data phase=Bound storage=3Gi")
		f.wantField("pvc", "spec.volumeName", "disk3")
		f.Delete(claim, background)
		if f.settle(); !strings.Contains(fmt.Sprint(f.list("pv")[2].Object["status"]), "Released") {
			f.t.Errorf("the volume has %v", f.list("pv")[2].Object["status"])
		}
	},
	"a Job with no time to live goes when it ends": func(f *fixture) {
		f.job("ttlSecondsAfterFinished: 0")
		f.expect("jobs pods")
	},
	"claims outlive their StatefulSet unless it says otherwise": func(f *fixture) {
		const bound = " phase=Bound storage=1Gi"
		web := f.workload("statefulset", "replicas: 3, "+
			"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")
		f.settle()
		f.patch(web, "", "spec: {replicas: 2}")
		f.expect("pvc", "data-web-0"+bound, "data-web-1"+bound, "data-web-2"+bound)
		f.Delete(f.list("pvc")[2], background)
		f.patch(web, "", "spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}}")
		f.expect("pvc", "data-web-0 <web"+bound)
		f.Delete(f.list("pvc")[0], background)
		f.expect("pvc", "data-web-0 <web terminating")
		f.Delete(f.list("pods")[0], background)
		f.expect("pvc pods", "data-web-0 <web"+bound, statefulPod(0, oldImage))
		f.Delete(web, background)
		f.expect("pvc pods")
	},
}

func podSpec(image string) string {
	return fmt.Sprintf("{terminationGracePeriodSeconds: 1, containers: [{name: web, image: %q, ports: [{name: http, containerPort: 80}]}]}", image)
}

func (f *fixture) workload(kind, spec string) *kube.Object {
	f.t.Helper()
	return f.Create(kind, "{metadata: {name: web}, spec: {"+spec+
		", selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: "+podSpec(oldImage)+"}}}")
}

func (f *fixture) job(spec string) *kube.Object {
	f.t.Helper()
	return f.Create("job", "{metadata: {name: run}, spec: {"+spec+", template: {spec: {restartPolicy: Never, containers: [{name: task, image: task}]}}}}")
}

func (f *fixture) cronJob(spec string) *kube.Object {
	f.t.Helper()
	return f.Create("cronjob", "{metadata: {name: tick}, spec: {"+spec+
		", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: task, image: task}]}}}}}}")
}

func pods(count int, image string) []string {
	return slices.Repeat([]string{"web-*-* <web-* phase=Running " + image + " Ready"}, count)
}

func statefulPod(ordinal int, image string) string {
	return fmt.Sprintf("web-%d <web phase=Running %s Ready", ordinal, image)
}

func rolledOut(revision, generation, replicas int) string {
	return fmt.Sprintf("web revision=%d generation=%[2]d observedGeneration=%[2]d replicas=%[3]d updatedReplicas=%[3]d availableReplicas=%[3]d Available Progressing",
		revision, generation, replicas)
}
