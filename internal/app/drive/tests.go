package drive

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
)

// Chainsaw and KUTTL give each test a namespace with a random name. They log it in a line with the columns
// "TIME | TEST | ...", and end with the verdicts in the words of `go test`.
var (
	namespaceLine = regexp.MustCompile(`\d\d:\d\d:\d\d *\| *([^|]*[^| ]) *\|.*(?:Namespace @|Creating namespace:?) "?([a-z0-9-]+)`)
	verdictLine   = regexp.MustCompile(`^ *--- (PASS|FAIL): (\S+?)(?:#\d+)? \(`)
	colour        = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

const longestLine = 4096

// Tests learns from a command's output what its tests are called. It decides no verdict.
type Tests struct {
	line []byte
	// names is by namespace, and passed by a test's full path.
	names  map[string]string
	passed map[string]bool
}

func (t *Tests) Write(output []byte) (int, error) {
	for piece := range bytes.Lines(output) {
		t.line = append(t.line, piece[:min(len(piece), longestLine-len(t.line))]...)
		if piece[len(piece)-1] == '\n' {
			t.readLine(colour.ReplaceAllString(string(t.line), ""))
			t.line = t.line[:0]
		}
	}
	return len(output), nil
}

func (t *Tests) readLine(line string) {
	if t.names == nil {
		t.names, t.passed = map[string]string{}, map[string]bool{}
	}
	if found := namespaceLine.FindStringSubmatch(line); found != nil {
		t.names[found[2]] = cmp.Or(t.names[found[2]], found[1])
	} else if found := verdictLine.FindStringSubmatch(line); found != nil {
		earlier, repeated := t.passed[found[2]]
		t.passed[found[2]] = found[1] == "PASS" && (earlier || !repeated)
	}
}

// Name returns the name of a namespace's test, or else that of the namespace.
func (t *Tests) Name(namespace string) string { return cmp.Or(t.names[namespace], namespace) }

// Passed reports whether the output said that a namespace's test passed, and every other of that name.
func (t *Tests) Passed(namespace string) (passed bool) {
	for path, itPassed := range t.passed {
		if name := t.names[namespace]; name != "" && strings.HasSuffix(path, "/"+strings.ReplaceAll(name, " ", "_")) {
			if passed = itPassed; !passed {
				return false
			}
		}
	}
	return passed
}

// describe names a namespace's test for a message.
func (t *Tests) describe(namespace string) string {
	if name := t.names[namespace]; name != "" {
		return "test " + name + ", namespace " + namespace
	}
	return "namespace " + namespace
}
