package fault_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/fault"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// oneConfigMap is a server that has only the ConfigMap "new".
type oneConfigMap struct{}

func (oneConfigMap) RoundTrip(request *http.Request) (*http.Response, error) {
	code, body := http.StatusNotFound, `{"kind":"Status","code":404}`
	if strings.HasSuffix(request.URL.Path, "/configmaps/new") {
		code, body = http.StatusOK, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"new"}}`
	}
	return &http.Response{StatusCode: code, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestAConflictHitsAnObjectThatTheRecorderHasYetToSee(t *testing.T) {
	injector := &fault.Injector{Recorder: record.New(&history.History{}, time.Second), Transport: oneConfigMap{}}
	armed := &fault.Armed{Fault: scenario.Fault{Do: scenario.FaultConflict}}
	if err := injector.Arm(armed); err != nil {
		t.Fatal(err)
	}
	configMaps := kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true}
	for request, want := range map[string]bool{"update new": true, "patch new": true, "patch absent": false, "delete new": false} {
		verb, name, _ := strings.Cut(request, " ")
		call := &tap.Call{Context: t.Context(), Resource: configMaps, Request: &history.Request{Verb: verb, Key: configMaps.Key("shop", name)}}
		if got := fault.Named(scenario.FaultConflict).Hits(armed, call); got != want {
			t.Errorf("%s is hit: %v, want %v", request, got, want)
		}
	}
}
