package record

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

func TestABurstIsEndlessOnlyIfNothingExplainsIt(t *testing.T) {
	change := func(r *Recorder, namespace, name string) {
		object := &kube.Object{Object: map[string]any{"kind": "ConfigMap", "metadata": map[string]any{"namespace": namespace, "name": name}}}
		r.Change(kube.Change{Type: watch.Modified, Object: object})
	}
	input := func(r *Recorder, namespace string) {
		r.Add(history.Entry{Input: &history.Request{Verb: "patch", Key: kube.Key{Kind: "ConfigMap", Namespace: namespace}}})
	}
	for name, test := range map[string]struct {
		// between is called after every tenth change.
		between func(r *Recorder, round int)
		endless bool
	}{
		"nothing":               {func(*Recorder, int) {}, true},
		"another test's writes": {func(r *Recorder, _ int) { input(r, "b") }, true},
		"another test's loop": {func(r *Recorder, _ int) {
			for range 10 {
				change(r, "b", "loop")
			}
		}, true},
		"its own test's writes": {func(r *Recorder, _ int) { input(r, "a") }, false},
		"pauses":                {func(*Recorder, int) { time.Sleep(time.Second) }, false},
		"children that it counts": {func(r *Recorder, round int) {
			for child := range 10 {
				change(r, "b", fmt.Sprint(round, child))
			}
		}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, bursts, endless := New(&history.History{}, time.Hour), NewBursts(time.Second), false
			for round := range 50 {
				for range 10 {
					change(r, "a", "hot")
				}
				endless = endless || bursts.Update(r)["a"].Endless()
				test.between(r, round)
			}
			if endless != test.endless {
				t.Errorf("with %s between its changes, endless is %v", name, endless)
			}
		})
	}
}
