package record_test

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/history"
)

func change(r *record.Recorder, kind, name string) {
	r.Change(kube.Change{Type: watch.Modified, Object: &kube.Object{Object: map[string]any{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name, "uid": name}}}})
}

func newRecorder() *record.Recorder { return record.New(&history.History{}, time.Second) }

func TestConcurrentEntriesAreAllKeptUntilSealed(t *testing.T) {
	r := newRecorder()
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			for range 50 {
				change(r, "ConfigMap", fmt.Sprint(i))
				r.Mark("shop", history.Mark{Kind: history.Started})
				r.Activity()
			}
		})
	}
	writers.Wait()
	sealed := r.Seal()
	if r.Add(history.Entry{Log: &history.Log{}}) != -1 || len(sealed.Entries) != 2000 || len(r.Objects()) != 20 {
		t.Errorf("%d entries and %d objects", len(sealed.Entries), len(r.Objects()))
	}
	if !slices.IsSortedFunc(sealed.Entries, func(a, b history.Entry) int { return cmp.Compare(a.At, b.At) }) {
		t.Error("the entries are not in the order of their times")
	}
}

func TestARequestIsNewOnceBetweenChanges(t *testing.T) {
	r := newRecorder()
	first, repeat := r.NoteRequest("get", "a"), r.NoteRequest("get", "a")
	change(r, "Event", "e")
	afterEvent := r.NoteRequest("get", "a")
	change(r, "ConfigMap", "c")
	if got := fmt.Sprint(first, repeat, afterEvent, r.NoteRequest("get", "a")); got != "true false false true" {
		t.Error(got)
	}
}

func TestEverNewRequestsBecomeAPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := newRecorder(), time.Now()
		for n := 0; r.NoteRequest("get", fmt.Sprint(n)); n++ {
			time.Sleep(100 * time.Millisecond)
		}
		if took := time.Since(began); took != 10100*time.Millisecond || !r.NoteRequest("list", "other") {
			t.Errorf("it took %v, or another sort of request is a poll too", took)
		}
	})
}

func TestOnlyABurstOfChangesIsEndless(t *testing.T) {
	for gap, endless := range map[time.Duration]bool{time.Millisecond: true, time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			r := newRecorder()
			for range 200 {
				change(r, "ConfigMap", "c")
				time.Sleep(gap)
			}
			if r.Activity().Endless != endless {
				t.Errorf("with %v between changes, Endless is %v", gap, !endless)
			}
			if r.BeginStep(1); r.Activity().Endless {
				t.Error("a new step did not end the burst")
			}
		})
	}
}

func TestAnErrorIsKeptAfterAnyAmountOfLog(t *testing.T) {
	r := newRecorder()
	for range 200_000 {
		r.Add(history.Entry{Log: &history.Log{Text: "noise"}})
	}
	if at := r.Add(history.Entry{Log: &history.Log{Text: "broken", Error: true}}); at != 50_000 {
		t.Errorf("the error is entry %d", at)
	}
}
