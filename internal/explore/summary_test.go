package explore

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestAStoryHasEveryFaultAndTheOffendingWrite(t *testing.T) {
	type entries = []history.Entry
	step := func(text string) history.Entry {
		return history.Entry{Mark: &history.Mark{Kind: history.StepBegan, Text: text}}
	}
	armDrop := step(scenario.Step{Verb: verbs.Fault{Fault: scenario.Fault{Do: scenario.FaultDropWatch, When: scenario.Trigger{Kind: "Pod"}}}}.String())
	drop := history.Entry{Mark: &history.Mark{Kind: history.FaultFired, Action: scenario.FaultDropWatch, Text: "drop-watch at the watch of pod"}}
	checkpoint := history.Entry{Mark: &history.Mark{Kind: history.Checkpoint}}
	pod := func(name, version string, labels map[string]string) *kube.Object {
		made := &kube.Object{}
		made.SetAPIVersion("v1")
		made.SetKind("Pod")
		made.SetName(name)
		made.SetGenerateName(name[:len(name)-1])
		made.SetUID("u")
		made.SetResourceVersion(version)
		made.SetLabels(labels)
		return made
	}
	write := func(verb string, before, after *kube.Object) history.Entry {
		one := history.Write{Before: before, After: after}
		return history.Entry{Controller: "ray", Request: &history.Request{Verb: verb, Key: kube.KeyOf(one.Object()), Writes: []history.Write{one}}}
	}
	create := func(name string) history.Entry { return write("create", nil, pod(name, "1", nil)) }
	label := func(key string) history.Entry {
		return write("patch", pod("head-a", "1", map[string]string{}), pod("head-a", "2", map[string]string{key: "x"}))
	}
	refused := history.Entry{Request: &history.Request{Verb: "update", Key: kube.Key{Kind: "Pod", Name: "a"}, Fault: scenario.FaultError}}
	var filler entries
	for i := range 12 {
		filler = append(filler, step(fmt.Sprint("patch ", i)))
	}

	for _, c := range []struct {
		run, after  entries
		cause, path string
		want        string
	}{
		{run: entries{step("apply a"), armDrop, step("delete a")}, after: entries{drop, refused, refused},
			want: "apply a; the watch of pod loses events; delete a; the update of pod/a is refused; wrong"},
		{run: slices.Concat(filler[:4], entries{drop, create("head-b")}, filler[4:]), cause: "too many",
			want: "patch 0; patch 1; …; the watch of pod loses events; ray created pod/head-b; …; patch 9; patch 10; patch 11; wrong"},
		{run: filler, want: "patch 0; patch 1; …; patch 6; patch 7; patch 8; patch 9; patch 10; patch 11; wrong"},
		{run: entries{create("head-a"), drop, create("head-b"), create("worker-a")}, cause: "too many", path: equiv.CountPath,
			want: "the watch of pod loses events; ray created pod/head-b; wrong"},
		{run: entries{armDrop, write("delete", pod("head-a", "1", nil), nil)}, after: entries{drop}, cause: "too few",
			want: "the watch of pod loses events; ray deleted pod/head-a; wrong"},
		{run: entries{drop, create("head-a")}, cause: "too few", want: "the watch of pod loses events; wrong"},
		{run: entries{drop, label("one"), step("patch a"), label("other")}, path: "metadata.labels.one",
			want: "the watch of pod loses events; ray changed pod/head-a; patch a; wrong"},
	} {
		finding := verdict.Finding{Message: "wrong", Cause: c.cause, Entry: len(c.run), Object: &kube.Key{Kind: "Pod", Name: "head-a"}}
		if c.path != "" {
			finding.Diff = []verdict.Difference{{Path: c.path}}
		}
		got := strings.Join(summarize(&history.History{Entries: slices.Concat(c.run, entries{checkpoint}, c.after)}, finding), "; ")
		if got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
