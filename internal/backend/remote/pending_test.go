package remote

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/base/kube"
)

func TestPendingWork(t *testing.T) {
	const (
		secret     = "apiVersion: v1, kind: Secret, "
		deployment = "apiVersion: apps/v1, kind: Deployment, metadata: {name: web, uid: web, generation: 2}, spec: {replicas: 2}, "
		deleted    = "deletionTimestamp: '2026-01-01T00:00:00Z', "
		owned      = "ownerReferences: [{apiVersion: v1, kind: Secret, name: owner, uid: owner, blockOwnerDeletion: true}]"
		foreground = secret + "metadata: {name: owner, uid: owner, " + deleted + "finalizers: [foregroundDeletion]}"
		waiting    = "apiVersion: v1, kind: Pod, metadata: {name: p, uid: p, ownerReferences: [{uid: web}]}, status: {containerStatuses: [{state: {waiting: {reason: "
	)
	for name, test := range map[string]struct {
		objects []string
		want    string
	}{
		"a live owner":        {[]string{secret + "metadata: {name: owner, uid: owner}", secret + "metadata: {name: child, " + owned + "}"}, ""},
		"a deleted owner":     {[]string{secret + "metadata: {name: child, " + owned + "}"}, "the garbage collection of secret/child"},
		"an owner not seen":   {[]string{secret + "metadata: {name: child, ownerReferences: [{apiVersion: v1, kind: Node, name: node, uid: node}]}"}, ""},
		"foreground, first":   {[]string{foreground, secret + "metadata: {name: child, " + owned + "}"}, "the garbage collection of secret/child"},
		"foreground, blocked": {[]string{foreground, secret + "metadata: {name: child, " + deleted + "finalizers: [example.com/x], " + owned + "}"}, ""},
		"foreground, last":    {[]string{foreground}, "the deletion of secret/owner"},
		"orphaning":           {[]string{secret + "metadata: {name: owner, " + deleted + "finalizers: [example.com/x, orphan]}"}, "the deletion of secret/owner"},
		"a terminating pod":   {[]string{"apiVersion: v1, kind: Pod, metadata: {" + deleted + "name: p}"}, "the deletion of pod/p"},
		"a blocked namespace": {[]string{"apiVersion: v1, kind: Namespace, metadata: {" + deleted + "name: ns}, status: {conditions: [{type: NamespaceFinalizersRemaining, status: 'True'}]}"}, ""},
		"rolled out":          {[]string{deployment + "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2}"}, ""},
		"an unseen change":    {[]string{deployment + "status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2}"}, "the rollout of deployment/web"},
		"a pod that starts":   {[]string{deployment + "status: {observedGeneration: 2}", waiting + "ContainerCreating}}}]}"}, "the rollout of deployment/web"},
		"a pod that cannot":   {[]string{deployment + "status: {observedGeneration: 2}", waiting + "ErrImagePull}}}]}"}, ""},
		"a new job":           {[]string{"apiVersion: batch/v1, kind: Job, metadata: {name: j}"}, "the rollout of job/j"},
		"a finished job":      {[]string{"apiVersion: batch/v1, kind: Job, metadata: {name: j}, status: {conditions: [{type: Failed, status: 'True'}]}"}, ""},
	} {
		var objects []*kube.Object
		for _, text := range test.objects {
			body, err := yaml.YAMLToJSON([]byte("{" + text + "}"))
			if err != nil {
				t.Fatal(name, err)
			}
			object, err := kube.Decode(body)
			if err != nil {
				t.Fatal(name, err)
			}
			objects = append(objects, object)
		}
		if got := pendingWork(objects, func(key kube.Key) bool { return key.Kind == "Secret" }); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
