package cluster_test

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/remote/remotetest"
)

// A real node pulls these, so they are small and public.
const (
	oldImage = "nginx:1.28-alpine"
	newImage = "nginx:1.29-alpine"
)

// stories hold on the simulator and on a real cluster alike.
var stories = map[string]func(*stage){
	"background deletion goes down the chain": func(s *stage) {
		root := s.note("root")
		s.note("leaf", reference(s.note("middle", reference(root, true)), true))
		s.note("held", reference(root, true))
		s.expect("cm", "root", "middle <root", "leaf <middle", "held <root")
		s.Delete(root, background)
		s.expect("cm", "held <root terminating")
	},
	"foreground deletion waits only for dependents that block": func(s *stage) {
		root := s.note("root")
		s.note("held-loosely", reference(root, false))
		leaf := s.note("held", reference(s.note("middle", reference(root, true)), true))
		s.settle()
		s.Delete(root, foreground)
		s.expect("cm", "root terminating", "middle <root terminating", "held <middle terminating", "held-loosely <root terminating")
		s.note("late", reference(root, true))
		s.settle()
		s.release(leaf)
		s.expect("cm", "held-loosely <root terminating")
	},
	"foreground deletion ends in a cycle": func(s *stage) {
		first := s.note("first")
		s.patch(first, "", "metadata: {ownerReferences: ["+reference(s.note("second", reference(first, true)), true)+"]}")
		s.expect("cm", "first <second", "second <first")
		s.Delete(first, foreground)
		s.expect("cm")
	},
	"orphans keep their other owners and their dependents": func(s *stage) {
		root, other := s.note("root"), s.note("other")
		s.note("leaf", reference(s.note("middle", reference(root, true)), true))
		s.note("shared", reference(root, true), reference(other, true))
		s.settle()
		s.Delete(root, orphan)
		s.expect("cm", "other", "middle", "leaf <middle", "shared <other")
	},
	"an object goes with its last owner": func(s *stage) {
		a, b, c := s.note("a"), s.note("b"), s.note("c")
		s.note("shared", reference(a, true), reference(b, true), reference(c, true))
		s.settle()
		s.Delete(a, background)
		s.Delete(b, foreground)
		s.expect("cm", "c", "shared <c")
		s.Delete(c, background)
		s.expect("cm")
	},
	"references resolve by kind, name, UID and scope": func(s *stage) {
		owner := s.Create("secret", "metadata: {name: owner}")
		abroad := s.Create("secret", "metadata: {name: abroad, namespace: "+s.Create("namespace", "metadata: {generateName: other-}").GetName()+"}")
		role := s.Create("clusterrole", "metadata: {name: rehearse-story, ownerReferences: ["+reference(owner, false)+"]}")
		s.note("kept", reference(owner, true))
		s.note("of-a-role", reference(role, true))
		s.note("wrong-uid", "{apiVersion: v1, kind: Secret, name: owner, uid: another}")
		s.note("other-namespace", reference(abroad, true))
		s.note("unknown-kind", "{apiVersion: example.com/v1, kind: Nothing, name: x, uid: x}")
		s.expect("cm", "kept <owner", "of-a-role <rehearse-story", "unknown-kind <x")
		s.Delete(owner, background)
		s.expect("cm", "of-a-role <rehearse-story", "unknown-kind <x")
		s.Delete(role, background)
		s.expect("cm", "unknown-kind <x")
	},
	"a namespace goes when it is empty": func(s *stage) {
		held := s.note("held")
		s.note("plain")
		s.expect("cm sa", "held", "plain", "default")
		namespace := &kube.Object{Object: map[string]any{"kind": "Namespace", "metadata": map[string]any{"name": s.Namespace()}}}
		s.Delete(namespace, background)
		s.expect("cm sa", "held terminating")
		if !s.Exists(namespace) {
			s.t.Fatal("the namespace went before its contents")
		}
		s.release(held)
		s.expect("cm")
		remotetest.Eventually(s.t, "the namespace is gone", func() bool { return !s.Exists(namespace) })
	},
	"a Deployment scales, rolls and rolls back": func(s *stage) {
		web := s.workload("deployment", "replicas: 2")
		s.expect("deploy rs pods", append(pods(2, oldImage), rolledOut(1, 1, 2), "web-* <web revision=1 replicas=2 readyReplicas=2")...)
		s.patch(web, "", "spec: {replicas: 1, template: {spec: "+podSpec(newImage)+"}}")
		s.expect("deploy rs pods", append(pods(1, newImage), rolledOut(2, 2, 1),
			"web-* <web revision=1 replicas=0", "web-* <web revision=2 replicas=1 readyReplicas=1")...)
		s.patch(web, "", "spec: {revisionHistoryLimit: 0, strategy: {type: Recreate, rollingUpdate: null}, template: {spec: "+podSpec(oldImage)+"}}")
		s.expect("deploy rs pods", append(pods(1, oldImage), rolledOut(3, 3, 1), "web-* <web revision=3 replicas=1 readyReplicas=1")...)
		s.Delete(s.list("pods")[0], background)
		s.expect("pods", pods(1, oldImage)...)
		s.Delete(web, foreground)
		s.expect("deploy rs pods")
	},
	"a paused Deployment scales and does not roll": func(s *stage) {
		web := s.workload("deployment", "replicas: 1")
		s.expect("pods", pods(1, oldImage)...)
		s.patch(web, "", "spec: {paused: true, replicas: 2, template: {spec: "+podSpec(newImage)+"}}")
		s.expect("deploy pods", append(pods(2, oldImage), "web revision=1 generation=2 observedGeneration=2 replicas=2 availableReplicas=2 Available")...)
	},
	"a new Deployment adopts what the last one left": func(s *stage) {
		web := s.workload("deployment", "replicas: 1")
		s.expect("pods", pods(1, oldImage)...)
		pod := s.list("pods")[0]
		s.Delete(web, orphan)
		s.expect("deploy rs", "web-* revision=1 replicas=1 readyReplicas=1")
		s.workload("deployment", "replicas: 1")
		s.expect("deploy rs", rolledOut(1, 1, 1), "web-* <web revision=1 replicas=1 readyReplicas=1")
		s.patch(pod, "", "metadata: {labels: {app: astray}}")
		s.expect("pods", append(pods(1, oldImage), "web-*-* phase=Running "+oldImage+" Ready")...)
	},
	"a StatefulSet rolls down to its partition": func(s *stage) {
		web := s.workload("statefulset", "replicas: 2, serviceName: web")
		s.expect("sts pods", "web replicas=2 readyReplicas=2 currentReplicas=2 updatedReplicas=2", member(0, oldImage), member(1, oldImage))
		s.patch(web, "", "spec: {updateStrategy: {rollingUpdate: {partition: 1}}, template: {spec: "+podSpec(newImage)+"}}")
		s.expect("pods", member(0, oldImage), member(1, newImage))
		s.Delete(s.list("pods")[0], background)
		s.expect("sts pods", "web replicas=2 readyReplicas=2 currentReplicas=1 updatedReplicas=1", member(0, oldImage), member(1, newImage))
		s.patch(web, "", "spec: {replicas: 1, updateStrategy: {rollingUpdate: {partition: 0}}}")
		s.expect("sts pods", "web replicas=1 readyReplicas=1 currentReplicas=1 updatedReplicas=1", member(0, newImage))
	},
	"a StatefulSet adopts pods and leaves them to OnDelete": func(s *stage) {
		web := s.workload("statefulset", "replicas: 1")
		s.expect("pods", member(0, oldImage))
		s.Delete(web, orphan)
		s.expect("sts pods", "web-0 phase=Running "+oldImage+" Ready")
		web = s.workload("statefulset", "replicas: 1, updateStrategy: {type: OnDelete}")
		s.expect("pods controllerrevisions", member(0, oldImage), "web-* <web")
		s.patch(web, "", "spec: {template: {spec: "+podSpec(newImage)+"}}")
		s.expect("sts pods", "web replicas=1 readyReplicas=1 currentReplicas=1", member(0, oldImage))
		s.Delete(s.list("pods")[0], background)
		s.expect("pods", member(0, newImage))
	},
	"a DaemonSet keeps one pod on the node": func(s *stage) {
		web := s.workload("daemonset", "minReadySeconds: 0")
		s.expect("pods", "web-* <web phase=Running "+oldImage+" Ready")
		s.patch(web, "", "spec: {template: {spec: "+podSpec(newImage)+"}}")
		s.expect("ds pods", "web desiredNumberScheduled=1 updatedNumberScheduled=1 numberAvailable=1", "web-* <web phase=Running "+newImage+" Ready")
	},
	"a Service lists the pods that it selects": func(s *stage) {
		service := s.Create("service", "{metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 8080, targetPort: http}]}}")
		s.expect("endpointslices", "web-* <web")
		s.workload("deployment", "replicas: 1")
		gated := s.Create("pod", "{metadata: {name: gated, labels: {app: web}}, spec: "+
			strings.Replace(podSpec(oldImage), "{", "{readinessGates: [{conditionType: example.com/open}], ", 1)+"}")
		s.expect("endpointslices", "web-* <web 80 false true")
		s.Delete(gated, background)
		s.expect("endpointslices", "web-* <web 80 true")
		s.Delete(service, background)
		s.expect("endpointslices")
	},
	"a disruption budget counts its pods": func(s *stage) {
		budget := s.Create("pdb", "{metadata: {name: web}, spec: {maxUnavailable: 30%, selector: {matchExpressions: [{key: app, operator: Exists}]}}}")
		s.workload("deployment", "replicas: 2")
		s.expect("pdb", "web expectedPods=2 currentHealthy=2 desiredHealthy=1 disruptionsAllowed=1 DisruptionAllowed")
		s.patch(budget, "", "spec: {maxUnavailable: null, minAvailable: 2}")
		s.expect("pdb", "web expectedPods=2 currentHealthy=2 desiredHealthy=2 disruptionsAllowed=0")
	},
	"a suspended Job starts nothing": func(s *stage) {
		s.job("suspend: true")
		s.expect("jobs pods", "run Suspended")
	},
}

// simulatedStories need what the test cluster lacks: a program that ends, or volumes.
var simulatedStories = map[string]func(*stage){
	"a Job runs its completions, and orphans its pods by default": func(s *stage) {
		job := s.job("completions: 3, parallelism: 2, completionMode: Indexed, suspend: true")
		s.settle()
		s.patch(job, "", "spec: {suspend: false}")
		s.expect("jobs", "run succeeded=3 completedIndexes=0-2 Complete SuccessCriteriaMet")
		s.Must(s.Client.Delete(s.t.Context(), s.Resource("job"), s.Namespace(), "run", metav1.DeleteOptions{}))
		s.expect("jobs pods", "run-0-* phase=Succeeded task", "run-1-* phase=Succeeded task", "run-2-* phase=Succeeded task")
	},
	"a Job with no time to live goes when it ends": func(s *stage) {
		s.job("ttlSecondsAfterFinished: 0")
		s.expect("jobs pods")
	},
	"claims outlive their StatefulSet unless it says otherwise": func(s *stage) {
		const bound = " phase=Bound storage=1Gi"
		web := s.workload("statefulset", "replicas: 3, "+
			"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")
		s.settle()
		s.patch(web, "", "spec: {replicas: 2}")
		s.expect("pvc", "data-web-0"+bound, "data-web-1"+bound, "data-web-2"+bound)
		s.Delete(s.list("pvc")[2], background)
		s.patch(web, "", "spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}}")
		s.expect("pvc", "data-web-0 <web"+bound)
		s.Delete(s.list("pvc")[0], background)
		s.expect("pvc", "data-web-0 <web terminating")
		s.Delete(s.list("pods")[0], background)
		s.expect("pvc pods", "data-web-0 <web"+bound, member(0, oldImage))
		s.Delete(web, background)
		s.expect("pvc pods")
	},
}

func podSpec(image string) string {
	return fmt.Sprintf("{terminationGracePeriodSeconds: 1, containers: [{name: web, image: %q, ports: [{name: http, containerPort: 80}]}]}", image)
}

func (s *stage) workload(kind, spec string) *kube.Object {
	s.t.Helper()
	return s.Create(kind, "{metadata: {name: web}, spec: {"+spec+
		", selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: "+podSpec(oldImage)+"}}}")
}

func (s *stage) job(spec string) *kube.Object {
	s.t.Helper()
	return s.Create("job", "{metadata: {name: run}, spec: {"+spec+", template: {spec: {restartPolicy: Never, containers: [{name: task, image: task}]}}}}")
}

func pods(count int, image string) []string {
	return slices.Repeat([]string{"web-*-* <web-* phase=Running " + image + " Ready"}, count)
}

func member(ordinal int, image string) string {
	return fmt.Sprintf("web-%d <web phase=Running %s Ready", ordinal, image)
}

func rolledOut(revision, generation, replicas int) string {
	return fmt.Sprintf("web revision=%d generation=%[2]d observedGeneration=%[2]d replicas=%[3]d updatedReplicas=%[3]d availableReplicas=%[3]d Available Progressing",
		revision, generation, replicas)
}
