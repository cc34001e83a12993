package drive

import (
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

var (
	podKind     = schema.GroupKind{Kind: "Pod"}
	jobKind     = schema.GroupKind{Group: "batch", Kind: "Job"}
	cronJobKind = schema.GroupKind{Group: "batch", Kind: "CronJob"}
)

// Unverified is a test whose verdict proves nothing, since it needed what only a cluster has.
type Unverified struct {
	// Namespace is empty for what is cluster-scoped.
	Namespace string
	Findings  []verdict.Finding
}

// Result reports the test as skipped, or if strict as failed.
func (u Unverified) Result(of Outcome, strict bool) verdict.Result {
	run := of.Result
	result := verdict.Result{
		Scenario: of.Tests.Name(u.Namespace), Controllers: run.Controllers, Backend: run.Backend, Seed: run.Seed, Clock: run.Clock, Findings: u.Findings,
		Verdict: verdict.Skip, Reason: "unverified, since no container runs on " + run.Backend + "; --backend kind runs it",
	}
	if u.Namespace == "" {
		result.Scenario = "cluster-scoped requests"
	}
	if strict {
		result.Verdict = verdict.Fail
	}
	return result
}

func (o *Outcome) findUnverified() (all []Unverified) {
	h := o.Result.History
	cluster, states := model.New(h).Advance(len(h.Entries)), model.StatesOf(h)
	add := func(key kube.Key, cause, message string) {
		at := slices.IndexFunc(all, func(test Unverified) bool { return test.Namespace == key.Namespace })
		if at < 0 {
			at, all = len(all), append(all, Unverified{Namespace: key.Namespace})
		}
		if key.Namespace != "" {
			message += " (namespace " + key.Namespace + ")"
		}
		if !slices.ContainsFunc(all[at].Findings, func(other verdict.Finding) bool { return *other.Object == key && other.Cause == "unverified "+cause }) {
			all[at].Findings = append(all[at].Findings, verdict.Finding{
				Check: scenario.CheckExpect, Severity: verdict.SeverityWarning, Cause: "unverified " + cause, Message: message, Object: &key, Entry: -1,
			})
		}
	}
	for _, entry := range h.Entries {
		for _, request := range [...]*history.Request{entry.Read, entry.Input} {
			if request != nil && request.Code == http.StatusNotImplemented {
				add(request.Key, request.Resource+"/"+request.Subresource, describeRefusal(request))
			}
		}
		if entry.Read == nil {
			continue
		}
		for _, shown := range entry.Read.Listed {
			// A watch of one object is how kubectl waits for it.
			if own := ownWorkload(cluster, states.Of(shown), entry.Read.Verb == "watch" && entry.Read.Key.Name != ""); own != nil {
				add(own.Key, own.Key.Kind, fmt.Sprintf("it started %v and waited for it, but that status is simulated", own.Key))
			}
		}
	}
	// A test that failed may have waited for what its workload would have done.
	for _, entry := range h.Entries {
		if entry.Change != nil && !o.Passed && !o.Tests.Passed(entry.Change.Object.GetNamespace()) {
			if own := ownWorkload(cluster, entry.Change.Object, false); own != nil {
				add(own.Key, own.Key.Kind, fmt.Sprintf("it started %v, which did no work", own.Key))
			}
		}
	}
	return all
}

var streamNames = map[string]string{"log": "logs", "portforward": "port-forward"}

func describeRefusal(request *history.Request) string {
	if request.Body != nil || request.Subresource == "" {
		return fmt.Sprintf("its %s of %v was refused: %s", request.Verb, request.Key, request.Error)
	}
	name := request.Subresource
	if spelt, found := streamNames[name]; found {
		name = spelt
	}
	return fmt.Sprintf("its request for `%s` of %v was refused", name, request.Key)
}

// ownWorkload returns the command's own Pod, Job or CronJob whose containers a state, which may be nil, claims
// to have run. What has another controller is the work of the operator under test.
func ownWorkload(cluster *model.Cluster, state *kube.Object, awaited bool) *model.Record {
	if state == nil || model.Terminating(state) || !claimsToHaveRun(state, awaited) {
		return nil
	}
	r := cluster.ByUID[state.GetUID()]
	if r == nil || r.StatusGiven {
		return nil
	}
	for range [...]schema.GroupKind{podKind, jobKind, cronJobKind} {
		owner := metav1.GetControllerOfNoCopy(r.Object)
		switch {
		case r.Given && (owner == nil || model.KindOf(*owner) == cronJobKind):
			return r
		case owner == nil || model.KindOf(*owner) != jobKind && model.KindOf(*owner) != cronJobKind || cluster.ByUID[owner.UID] == nil:
			return nil
		}
		r = cluster.ByUID[owner.UID]
	}
	return nil
}

func claimsToHaveRun(state *kube.Object, awaited bool) bool {
	switch state.GroupVersionKind().GroupKind() {
	case jobKind:
		succeeded, _, _ := unstructured.NestedInt64(state.Object, "status", "succeeded")
		active, _, _ := unstructured.NestedInt64(state.Object, "status", "active")
		return succeeded+active > 0
	case cronJobKind:
		succeeded, _, _ := unstructured.NestedString(state.Object, "status", "lastSuccessfulTime")
		return succeeded != ""
	case podKind:
		var pod corev1.Pod
		return runtime.DefaultUnstructuredConverter.FromUnstructured(state.Object, &pod) == nil &&
			(pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodSucceeded) && (awaited || !isFixture(pod.Spec))
	}
	return false
}

// isFixture reports whether a pod only has to exist: it is not meant to end, and has no command or probe that
// could fail.
func isFixture(pod corev1.PodSpec) bool {
	return pod.RestartPolicy == corev1.RestartPolicyAlways && len(pod.InitContainers) == 0 && !slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool {
		return len(c.Command)+len(c.Args) > 0 || c.ReadinessProbe != nil || c.StartupProbe != nil
	})
}
