package drive

import (
	"strings"
	"testing"
)

func TestNamesAndVerdictsAreReadFromOutputInAnyPieces(t *testing.T) {
	output := strings.Join([]string{
		"    l.go:52: | 05:17:43 | \x1b[32;1mscales up\x1b[0;22m | @chainsaw | CREATE | OK | v1/Namespace @ chainsaw-keen-ostrich",
		"    l.go:52: | 05:17:43 | other     | step-1    | ASSERT | OK | v1/Namespace @ chainsaw-keen-ostrich",
		strings.Repeat("long ", longestLine),
		"    logger.go:42: 05:17:45 | collects | Creating namespace: kuttl-test-one",
		`    logger.go:42: 05:17:45 | twice | Creating namespace "kuttl-test-two"`,
		"    --- PASS: chainsaw/scales_up (0.44s)", "        --- FAIL: kuttl/harness/collects (0.56s)",
		"    --- FAIL: kuttl/twice (1s)", "    --- PASS: kuttl/twice#01 (1s)", "    --- PASS: kuttl/unnamed (1s)", "",
	}, "\n")
	for _, size := range []int{1, 7, len(output)} {
		var tests Tests
		for rest := output; rest != ""; rest = rest[min(size, len(rest)):] {
			_, _ = tests.Write([]byte(rest[:min(size, len(rest))]))
		}
		for namespace, want := range map[string]struct {
			name   string
			passed bool
		}{"chainsaw-keen-ostrich": {"scales up", true}, "kuttl-test-one": {"collects", false}, "kuttl-test-two": {"twice", false}, "unnamed": {"unnamed", false}} {
			if name, passed := tests.Name(namespace), tests.Passed(namespace); name != want.name || passed != want.passed {
				t.Errorf("in pieces of %d, %s is %q and passed is %v; want %v", size, namespace, name, passed, want)
			}
		}
	}
}
