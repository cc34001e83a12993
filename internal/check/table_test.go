package check_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestTheTableHasEveryCheck(t *testing.T) {
	all, onRequest := sets.New[string](), sets.New[string]()
	for _, c := range check.All {
		if c.Promise == "" || c.Judge == nil || all.Has(string(c.Name)) {
			t.Errorf("%s needs one line in the table, with a Promise and a Judge", c.Name)
		}
		if all.Insert(string(c.Name)); c.OnRequest {
			onRequest.Insert(string(c.Name))
		}
	}
	waivable := all.Clone().Delete(string(scenario.CheckExpect))
	const source = "../format/scenario/*.go"
	for _, list := range []struct {
		files, pattern string
		want           sets.Set[string]
	}{
		{source, `\bCheck\w+ +Check = "(\w+)"`, all},
		{source, `yaml:"check,required" enum:"([\w,]+)"`, waivable},
		{source, `yaml:"checks" enum:"([\w,]+)"`, onRequest},
		{"../../docs/checks.md", "(?m)^\\| \\[`(\\w+)`\\]\\(#", all},
		{"../../docs/checks.md", `(?m)^## ([a-z]+)$`, all},
	} {
		got := sets.New[string]()
		files, _ := filepath.Glob(list.files)
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range regexp.MustCompile(list.pattern).FindAllStringSubmatch(string(text), -1) {
				got.Insert(strings.Split(match[1], ",")...)
			}
		}
		if !got.Equal(list.want) {
			t.Errorf("%s and the table disagree about %v (read with %s)", list.files, sets.List(got.SymmetricDifference(list.want)), list.pattern)
		}
	}
}

func TestEveryCheckHasARankOfHarm(t *testing.T) {
	ranks := map[int]bool{}
	for _, c := range check.All {
		rank := check.Harm(verdict.Finding{Check: c.Name, Severity: verdict.SeverityError})
		if rank < 0 || ranks[rank] || rank >= check.Harm(verdict.Finding{Check: scenario.CheckPreserves, Severity: verdict.SeverityWarning}) {
			t.Errorf("an error of %s has the rank %d", c.Name, rank)
		}
		ranks[rank] = true
	}
}
