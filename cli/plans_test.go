package cli

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestFlagsThatChoosePlansAreChecked(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": passing("a")})
	for args, want := range map[string]string{
		"--only=": "an empty one", "--only calls,,1": "an empty one", "--plan=": "empty value",
		"--plan x --only calls": "does not go with --only", "--plan x --shard 0/2": "does not go with --shard",
		"--list --budget 1s": "does not go with --budget", "--list --out found": "does not go with --out",
	} {
		f.rehearse(append([]string{"explore", "s.yaml"}, strings.Fields(args)...)...).exits(2, want)
	}
}

func TestAFilterThatMatchesNothingNeverPasses(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": story("a", "obedient", order("nothing"))})
	f.rehearse("explore", "s.yaml", "--plan", "nonesuch").exits(2, `no plan has the ID "nonesuch"`)
	f.rehearse("explore", "s.yaml", "--only", "nonesuch", "--shard", "0/1", "--json", "r.json").exits(2, `no plan has the word "nonesuch"`)
	f.rehearse("report", "r.json", "--junit", "r.xml").exits(2, `no plan has the word "nonesuch"`)
	if !strings.Contains(f.read("r.xml"), "<failure") {
		t.Error("the JUnit has no failure")
	}
}

func TestAListOfPlansIsNoPassAndShowsAFailure(t *testing.T) {
	f := newFolder(t, map[string]string{"s.yaml": story("a", "obedient", order("nothing")), "wrong.yaml": failing("wrong")})
	output := f.rehearse("explore", "s.yaml", "--list", "--strict", "--json", "r.json").exits(0, "listed, and none run")
	if f.wantVerdicts("r.json", "a: skip"); strings.Contains(output, "ok  ") || strings.Contains(output, "passed") {
		t.Error(output)
	}
	f.rehearse("explore", "s.yaml", "wrong.yaml", "--list").exits(1, "FAIL  wrong", "does not match")
}

func TestPlansAreListedFilteredAndRepeated(t *testing.T) {
	request, err := os.ReadFile("../scenarios/mailgun/request.yaml")
	f := newFolder(t, map[string]string{"s.yaml": string(request), "foo.yaml": passing("a")})
	f.must(err)
	explore := func(args ...string) *process {
		return f.rehearse(append([]string{"explore", "s.yaml", "foo.yaml", "--controller", "mailgun=mailgun-tutorial", "--json", "r.json"}, args...)...)
	}
	listing := explore("--list").exits(0, "plans a: ", "plans listed")
	listed := f.report("r.json").Results[0].Listed

	output := explore("--only", "Crash-Before,mailguncluster").exits(1, "filtered by --only Crash-Before,mailguncluster; incomplete: ", "skip  a: no plan matches")
	id := printedCommand(t, output, "found by: --plan ")
	if !slices.ContainsFunc(strings.Split(listing, "\n"), func(line string) bool { return strings.Contains(line, id) && strings.Contains(line, " calls ") }) {
		t.Errorf("%s is not in the list:\n%s", id, listing)
	}
	if all := f.report("r.json").Results[0].Coverage[0]; all.Plans != len(listed) || all.Tried == 0 {
		t.Errorf("%d plans were listed, and the coverage is %+v", len(listed), all)
	}
	f.start("sh", "-c", printedCommand(t, output, "rerun: ")+" --plan "+id).exits(1, "1 of 1 plan ran", "mail accepted again")

	explore("--only", "wacthes").exits(2, `did you mean "watches"?`)
	f.rehearse("explore", "foo.yaml", "--only", "crash-before", "--strict", "--json", "r.json").exits(0, "filtered by")
	if all := f.report("r.json"); all.UnusedRules != nil || all.UnusedWaivers != nil {
		t.Errorf("a filtered exploration lists %v and %v as unused", all.UnusedRules, all.UnusedWaivers)
	}
}
