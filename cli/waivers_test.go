package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rehearse/rehearse"
)

// waiving is obedient with waivers: for its rewrites, for nothing that it does, and for a check of explore's.
func waiving() rehearse.Controller {
	controller := obedient
	controller.Name, controller.Allow = "waiving", []rehearse.Waiver{
		{Check: "idempotent", Because: "cheap"}, {Check: "alive", Because: "stale"}, {Check: "repairs", Because: "explored"},
	}
	return controller
}

func TestAControllersUnusedWaiversAreListed(t *testing.T) {
	f := newFolder(t, map[string]string{
		"s.yaml":     story("quiet", "waiving", order("nothing")) + story("rewrites", "waiving", order("rewrite")) + passing("other"),
		"wrong.yaml": failing("wrong"),
	})
	want := func(indexes string) {
		t.Helper()
		var got []int
		for _, unused := range f.report("r.json").UnusedWaivers {
			got = append(got, unused.Index)
		}
		if fmt.Sprint(got) != indexes {
			t.Errorf("the unused waivers are %v, want %s", got, indexes)
		}
	}
	const line = "Controller.Allow[1] of waiving: allow: [{check: alive, because: stale}]"
	f.rehearse("run", "s.yaml", "--strict", "--json", "r.json", "--html", "r.html").exits(0, line)
	want("[1]")
	if !strings.Contains(f.read("r.html"), line) {
		t.Error("the page lacks the waiver")
	}
	f.rehearse("run", "s.yaml", "--name", "quiet", "--json", "r.json").exits(0)
	want("[0 1]")
	f.rehearse("run", "s.yaml", "wrong.yaml", "--json", "r.json").exits(1)
	want("[]")
	f.rehearse("explore", "s.yaml", "--budget", "1ms", "--json", "r.json").exits(0)
	want("[]")

	for shard := range 3 {
		output := f.rehearse("run", "s.yaml", "--shard", fmt.Sprint(shard, "/3"), "--json", fmt.Sprint(shard, ".json")).exits(0)
		if strings.Contains(output, line) == (shard == 2) {
			t.Errorf("shard %d printed:\n%s", shard, output)
		}
	}
	f.rehearse("report", "0.json", "1.json", "2.json", "--json", "r.json").exits(0, line)
	want("[1]")
}

func TestAProjectsUnusedWaiverHasItsPlace(t *testing.T) {
	f := newFolder(t, map[string]string{
		"rehearse.yaml": projectHead + "controllers:\n  watcher:\n    command: [" + os.Args[0] + ", " + asWatcher + "]\n    reconciles: ConfigMap\n" +
			"    allow: [{check: alive, because: stale}]\n",
		"s.yaml": story("quiet", "watcher", order("nothing")),
	})
	f.rehearse("run", "s.yaml").exits(0, "rehearse.yaml:7:13 of watcher: allow: [{check: alive")
}
