package cli

import (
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
