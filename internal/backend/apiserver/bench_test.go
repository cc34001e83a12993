package apiserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
)

const (
	foosPath        = "/apis/example.com/v1/namespaces/default/foos"
	deploymentsPath = "/apis/apps/v1/namespaces/default/deployments"
	eventsPath      = "/api/v1/namespaces/default/events"
	mergeType       = "application/merge-patch+json"
)

func send(server *apiserver.Server, method, path, contentType, body string) *http.Response {
	request := must(http.NewRequestWithContext(context.Background(), method, "http://"+kube.Host+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", contentType)
	return must(server.RoundTrip(request))
}

func succeed(tb testing.TB, server *apiserver.Server, method, path, contentType, body string) {
	if response := send(server, method, path, contentType, body); response.StatusCode >= 300 {
		tb.Fatalf("%s %s: %s", method, path, must(io.ReadAll(response.Body)))
	}
}

var deploymentJSON = string(must(json.Marshal(newDeployment("NAME"))))

// lifecycle sends what a Foo, its controller and the cluster do from creation to a first change.
func lifecycle(b *testing.B, server *apiserver.Server, name string) {
	named := func(text string) string { return strings.ReplaceAll(text, "NAME", name) }
	succeed(b, server, http.MethodPost, foosPath, "", named(`{"apiVersion":"example.com/v1","kind":"Foo","metadata":{"name":"NAME"},"spec":{"deploymentName":"NAME"}}`))
	succeed(b, server, http.MethodPost, deploymentsPath, "", named(strings.Replace(deploymentJSON, `"metadata":{`,
		`"metadata":{"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Foo","name":"NAME","uid":"uid-NAME","controller":true}],`, 1)))
	succeed(b, server, http.MethodPost, eventsPath, "", named(`{"metadata":{"name":"NAME.1"},"involvedObject":{"kind":"Foo","namespace":"default","name":"NAME"},"reason":"Synced"}`))
	for replicas := 1; replicas <= 2; replicas++ {
		spec := fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas)
		if replicas > 1 {
			succeed(b, server, http.MethodPatch, foosPath+"/"+name, mergeType, spec)
			succeed(b, server, http.MethodPatch, deploymentsPath+"/"+name, mergeType, spec)
		}
		succeed(b, server, http.MethodPatch, deploymentsPath+"/"+name+"/status", mergeType, fmt.Sprintf(`{"status":{"replicas":%d,"readyReplicas":%[1]d,"availableReplicas":%[1]d}}`, replicas))
		succeed(b, server, http.MethodPatch, foosPath+"/"+name+"/status", mergeType, fmt.Sprintf(`{"status":{"availableReplicas":%d}}`, replicas))
		for range 6 {
			succeed(b, server, http.MethodGet, foosPath+"/"+name, "", "")
			succeed(b, server, http.MethodGet, deploymentsPath+"/"+name, "", "")
		}
	}
}

func observed() *apiserver.Server {
	return must(apiserver.New(apiserver.Options{CRDs: crds, OnChange: func(kube.Change) {}}))
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		observed().Close()
	}
}

// BenchmarkRun is the server's share of one run of a scenario: 40 requests, 11 of them writes.
func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		server := observed()
		for _, path := range []string{"/api", "/apis", "/version"} {
			succeed(b, server, http.MethodGet, path, "", "")
		}
		watches := []*http.Response{send(server, http.MethodGet, foosPath+"?watch=1", "", ""), send(server, http.MethodGet, deploymentsPath+"?watch=1", "", "")}
		lifecycle(b, server, "web")
		succeed(b, server, http.MethodDelete, foosPath+"/web", "", "")
		succeed(b, server, http.MethodDelete, deploymentsPath+"/web", "", "")
		buffer := make([]byte, 8<<10)
		for _, watch := range watches {
			for range 5 {
				must(watch.Body.Read(buffer))
			}
		}
		server.Close()
	}
}

// BenchmarkObjects shows whether the cost of an object depends on how many there are.
func BenchmarkObjects(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				server := observed()
				for i := range count {
					lifecycle(b, server, fmt.Sprint("web-", i))
				}
				succeed(b, server, http.MethodDelete, deploymentsPath, "", "")
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/object")
		})
	}
}

func BenchmarkApply(b *testing.B) {
	server, body := observed(), `{"apiVersion":"apps/v1","kind":"Deployment",`+strings.ReplaceAll(deploymentJSON[1:], "NAME", "web")
	for b.Loop() {
		succeed(b, server, http.MethodPatch, deploymentsPath+"/web?fieldManager=bench", "application/apply-patch+yaml", body)
	}
}
