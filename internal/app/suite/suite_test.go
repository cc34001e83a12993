package suite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func story(name, controller, more string) string {
	return fmt.Sprintf("---\napiVersion: rehearse/v1\nkind: Scenario\nname: %s\ncontroller: %s\nsteps:\n  - wait: 1s\n%s\n", name, controller, more)
}

// projectWith declares shop, whose namespace tells where it came from, and a controller that cannot load.
func projectWith(namespace string) string {
	return "apiVersion: rehearse/v1\nkind: Project\nmocks: {billing: {routes: {open: {request: POST /open}}}}\ncontrollers:\n" +
		"  shop: {command: [manager], namespace: " + namespace + "}\n  unused: {command: [manager], crds: [missing]}\n"
}

func function(name, namespace string) []inprocess.Controller {
	return []inprocess.Controller{{Name: name, Namespace: namespace, Start: func(context.Context, inprocess.Env) error { return nil }}}
}

func load(t *testing.T, config Config) *Suite {
	t.Helper()
	if config.Paths == nil {
		config.Paths = []string{"."}
	}
	suite, err := Load(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func TestWhereAControllerComesFrom(t *testing.T) {
	inFolder(t, map[string]string{
		"a/rehearse.yaml": projectWith("a"), "a/deep/s.yaml": story("one", "shop", ""),
		"b/rehearse.yaml": projectWith("b"), "b/s.yaml": story("two", "shop", ""),
		"c/s.yaml": story("three", "shop", ""),
	})
	builtin := function("shop", "builtin")
	for want, config := range map[string]Config{
		"a b builtin":       {Builtin: builtin},
		"b b b":             {Builtin: builtin, ProjectFile: "b/rehearse.yaml"},
		"given given given": {Builtin: builtin, Controllers: function("shop", "given")},
	} {
		suite := load(t, config)
		var origins []string
		for _, s := range suite.Scenarios {
			origins = append(origins, suite.GroupOf(s).Operators["shop"].Namespace)
		}
		if got := strings.Join(origins, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAGoControllerHasTheProjectsMocks(t *testing.T) {
	inFolder(t, map[string]string{"rehearse.yaml": projectWith("a"), "s.yaml": story("one", "mine", "  - expectCalls: {mock: billing, route: open}")})
	if mocks := load(t, Config{Controllers: function("mine", "")}).Groups[0].Operators["mine"].Mocks; len(mocks["billing"].Routes) != 1 {
		t.Errorf("its mocks are %v", mocks)
	}
}

func TestSubstitutesReachEveryStepThatNamesAController(t *testing.T) {
	inFolder(t, map[string]string{"s.yaml": story("one", "[a, b]",
		"  - fault: {when: {controller: a, verb: create}, do: error}\n  - restart: {controller: b}\ncases: [{N: 1}, {N: 2}]")})
	suite := load(t, Config{Builtin: append(function("a", ""), function("b", "")...), Substitutes: map[string]string{"a": "b", "b": "a"}})
	for _, s := range suite.Scenarios {
		if got := fmt.Sprintln(s.Controllers, s.Steps[1].Verb.(step.Fault).When.Controller, s.Steps[2].Verb.(step.Restart).Controller); got != "[b a] b a\n" {
			t.Errorf("%s has %s", s.Name, got)
		}
	}
}

func TestFilters(t *testing.T) {
	inFolder(t, map[string]string{"s.yaml": story("scale", "a", "tags: [update]") + story("scale twice", "a", "tags: [update, slow]") + story("orphan", "a", "tags: [delete]")})
	for want, config := range map[string]Config{
		"scale":                      {Names: []string{"scale"}},
		"scale, scale twice":         {Names: []string{"SCAL"}},
		"scale twice, orphan":        {Tags: []string{"delete", "slow"}},
		"scale, orphan":              {SkipTags: []string{"slow"}},
		"scale twice":                {Names: []string{"e"}, Tags: []string{"slow"}},
		"scale, scale twice, orphan": {},
	} {
		config.Builtin = function("a", "")
		var names []string
		for _, s := range load(t, config).Scenarios {
			names = append(names, s.Name)
		}
		if got := strings.Join(names, ", "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEveryMistakeIsListedAtOnce(t *testing.T) {
	inFolder(t, map[string]string{
		"a.yaml": story("one", "shpo", ""), "b.yaml": story("two", "shop", "  - expectGone: deploymnt/web"), "c.yaml": story("three", "shop", "  - wiat: 1s"),
		"d/rehearse.yaml": "apiVersion: rehearse/v1\nkind: Project\ncontrllers: {}\n", "d/s.yaml": story("four", "shop", ""),
	})
	_, err := Load(t.Context(), Config{Paths: []string{"."}, Builtin: function("shop", "")})
	for _, want := range []string{`a.yaml:5:13: unknown controller "shpo"; did you mean "shop"?`, "b.yaml:8:", "c.yaml:8:", "d/rehearse.yaml:3:1:"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %s in:\n%v", want, err)
		}
	}
}

func TestMistakesInAProjectHaveTheirPlace(t *testing.T) {
	for setting, want := range map[string]string{
		"setup: {apiVersion: v1, kind: Secert, metadata: {name: a}}":          `rehearse.yaml:6:5: the server has no kind "Secert"`,
		"setup: {apiVersion: v1, kind: Secret, metadata: {name: a}, dta: {}}": `rehearse.yaml:6:5: secret/a: unknown field "dta"`,
		"crds: config/*.yaml": "rehearse.yaml:6:5: crds: config/*.yaml: file does not exist; patterns are not expanded",
		"reconciles: Secert":  `rehearse.yaml:6:5: reconciles: the server has no kind "Secert"`,
	} {
		inFolder(t, map[string]string{
			"rehearse.yaml": "apiVersion: rehearse/v1\nkind: Project\ncontrollers:\n  shop:\n    command: [manager]\n    " + setting,
			"s.yaml":        story("one", "shop", "") + story("two", "shop", ""),
		})
		_, err := Load(t.Context(), Config{Paths: []string{"s.yaml"}})
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngot  %v\nwant %s", setting, err, want)
		}
	}
}

func TestTheDigestFollowsContentAndNotPlace(t *testing.T) {
	inFolder(t, map[string]string{"a.yaml": story("one", "a", ""), "b/c.yaml": "# moved\n" + story("one", "a", ""), "d.yaml": story("one", "a", "  - wait: 2s")})
	digest := func(path string) string {
		sum, err := load(t, Config{Paths: []string{path}, Builtin: function("a", "")}).Digest()
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	if original := digest("a.yaml"); original != digest("b") || original == digest("d.yaml") {
		t.Error("want equal digests for a moved scenario, and another for a changed one")
	}
}
