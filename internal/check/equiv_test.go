package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestOnlyTheClustersOwnFieldsAreIgnored(t *testing.T) {
	const status = `{loadBalancer: {ingress: [{ip: 192.0.2.1}]}, nodeName: one, volumeName: data, clusterIP: 192.0.2.2, clusterIPs: [192.0.2.2],
		nodePort: 31000, healthCheckNodePort: 31001, podIP: 192.0.2.3, podIPs: [192.0.2.3], hostIP: 192.0.2.4, hostIPs: [192.0.2.4],
		candidateId: 123456789, candidate: 123456789, updates: 123456789, generationPolicy: keep}`
	play := func(s *script) {
		s.create(user, "shop/a", `{metadata: {annotations: {deployment.kubernetes.io/revision: "1"}}, status: `+status+`}`)
		s.create(shop, "pod/pinned", `{spec: {nodeName: one}}`)
		s.create(shop, "pod/free")
		s.update(cluster, "pod/free", `{spec: {nodeName: one}, status: {phase: Running}}`)
		s.create(shop, "pvc/a", `{spec: {volumeName: data}}`)
		s.create(shop, "service/a", `{spec: {clusterIP: None}}`)
		s.update(shop, "service/a", `{status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`).Subresource = "status"
	}
	then := func(name, patch string) func(*script) {
		return afterFault("crash-after", play, func(s *script) { s.update(cluster, name, patch) })
	}
	broken := finds("error recovers")
	all := cases{
		"where the scheduler put a pod":    {then("pod/free", `{spec: {nodeName: two}, status: {phase: Pending}}`), nil},
		"where the controller put a pod":   {then("pod/pinned", `{spec: {nodeName: two}}`), broken},
		"a volume that it chose":           {then("pvc/a", `{spec: {volumeName: other}}`), broken},
		"a Service that is not headless":   {then("service/a", `{spec: {clusterIP: 10.0.0.1}}`), broken},
		"a built-in status that it writes": {then("service/a", `{status: {loadBalancer: null}}`), broken},
		"a revision on another kind":       {then("shop/a", `{metadata: {annotations: null}}`), broken},
	}
	for _, name := range strings.Fields("candidateId candidate updates") {
		all["another "+name] = scriptCase{then("shop/a", `{status: {`+name+`: 987654321}}`), broken}
	}
	for _, name := range strings.Fields("loadBalancer nodeName volumeName clusterIP clusterIPs nodePort healthCheckNodePort podIP podIPs hostIP hostIPs candidateId generationPolicy") {
		all["no "+name] = scriptCase{then("shop/a", `{status: {`+name+`: null}}`), broken}
	}
	comparing(t, play, all)
}

func TestCopiesMustFollowTheirSource(t *testing.T) {
	// Fault-free runs share their ports, nodes and times, so that no variation is measured.
	play := func(port int, node string) func(*script) {
		return func(s *script) {
			s.create(user, "shop/a")
			s.create(shop, "service/a", fmt.Sprintf(`{spec: {clusterIP: 10.0.0.1, ports: [{port: 80, nodePort: %d}]}}`, port))
			s.create(shop, "service/b", `{spec: {clusterIP: 10.0.0.2}}`)
			s.create(cluster, "pod/p", `{spec: {nodeName: `+node+`}}`)
			s.update(shop, "shop/a", fmt.Sprintf(`{status: {url: "http://%s:%d", port: %[2]d, address: 10.0.0.1, service: "%s", serviceVersion: "%s",
				observedGeneration: 1, replicas: 1, expires: "%s", finished: "2000-01-01T00:00:00Z", queue: [a, b], request: "id %08x-1111-1111-1111-111111111111 passed"}}`,
				node, port, s.objects["service/a"].GetUID(), s.objects["service/a"].GetResourceVersion(), epoch.Add(s.now+24*time.Hour).Format(time.RFC3339), s.run))
		}
	}
	usual := play(30000, "one")
	then := func(patch string) func(*script) {
		return afterFault("error", usual, func(s *script) { s.update(shop, "shop/a", patch) })
	}
	broken, doubtful := finds("error recovers"), finds("warning recovers")
	comparing(t, usual, cases{
		"all are other, and later":  {afterFault("error", func(s *script) { s.now, s.version = time.Minute, 50 }, play(30007, "two")), nil},
		"a port that nothing has":   {then(`{status: {port: 30007}}`), broken},
		"another Service's address": {then(`{status: {address: 10.0.0.2}}`), broken},
		"another Service's UID": {afterFault("error", usual, func(s *script) {
			s.update(shop, "shop/a", `{status: {service: "`+string(s.objects["service/b"].GetUID())+`"}}`)
		}), broken},
		"a count that equals the generation": {then(`{metadata: {generation: 2}, status: {observedGeneration: 2, replicas: 2}}`), finds("fault: status.replicas")},
		"other text around a random ID":      {then(`{status: {request: "id 99999999-1111-1111-1111-111111111111 failed"}}`), broken},
		"a generation that it never had":     {then(`{status: {observedGeneration: 7}}`), doubtful},
		"another expiry":                     {then(`{status: {expires: "2000-03-01T00:00:00Z"}}`), doubtful},
		"a lost time":                        {then(`{status: {finished: null}}`), doubtful},
		"another order":                      {then(`{status: {queue: [b, a]}}`), doubtful},
		"a lost time beside an error":        {then(`{status: {finished: null, replicas: 2}}`), finds("error recovers: after the fault healed, shop/a is not as it was without the fault: status.replicas")},
	})
}

func TestAWarningDoesNotHideALaterError(t *testing.T) {
	play := func(first, second string) func(*script) {
		return func(s *script) {
			s.create(user, "shop/a", `{status: {done: `+first+`}}`)
			s.checkpoint()
			s.update(shop, "shop/a", `{status: {done: `+second+`}}`)
		}
	}
	comparing(t, play(`"2000-01-01T00:00:00Z"`, "true"), cases{
		"in one field": {afterFault("error", play("null", "false")), finds("warning recovers", "error recovers")},
	})
}

func TestChangesAcrossARestore(t *testing.T) {
	s := newScript(t, 1)
	s.create(user, "shop/a")
	s.create(shop, "service/a", s.ownedBy("shop/a"), `{metadata: {generation: 2, annotations: {at: "2000-01-01T00:00:00Z", liquid: a}},
		spec: {clusterIP: 10.0.0.1, leaseTime: 1, doneAt: "2000-01-01T00:00:00Z"}}`)
	before := s.objects["service/a"]
	s.now += time.Hour
	s.restore("shop/a", "service/a")
	s.update(shop, "service/a", `{metadata: {labels: {`+scenario.RivalLabel+`: "1"}, annotations: {at: "2000-01-01T01:00:00Z", liquid: b}},
		spec: {clusterIP: 10.0.0.2, leaseTime: 2, doneAt: null}}`)
	pathsOf := func(all []verdict.Difference) (paths []string) {
		for _, d := range all {
			paths = append(paths, d.Path)
		}
		return paths
	}
	certain, guessed := equiv.Changes(s.History, before, s.objects["service/a"], true)
	if got, want := fmt.Sprint(pathsOf(certain), pathsOf(guessed)), "[metadata.annotations.liquid spec.leaseTime] [spec.doneAt]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnExpectationUnderFaultsKeepsWhatIsNoCounter(t *testing.T) {
	counter := map[string]any{"generation": 2}
	match, cel := equiv.UnderFaults(map[string]any{"metadata": counter, "spec": counter}, []string{"self.metadata.generation == 2", "self.spec.generation == 2"})
	if difference := cmp.Diff(map[string]any{"spec": counter}, match) + cmp.Diff([]string{"self.spec.generation == 2"}, cel); difference != "" {
		t.Error(difference)
	}
}
