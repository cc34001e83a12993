package compat

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// A listing is a set of features, each a line of the form "SUBJECT: FACT".
type listing map[string]bool

func (l listing) add(subject, format string, args ...any) {
	l[subject+": "+fmt.Sprintf(format, args...)] = true
}

func (l listing) lines() []string { return slices.Sorted(maps.Keys(l)) }

func (l listing) text() []byte { return []byte(strings.Join(l.lines(), "\n") + "\n") }

func readListing(t *testing.T, path string) listing {
	read := listing{}
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		read[strings.TrimSpace(line)] = true
	}
	if len(read) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return read
}

// lostIn returns the features that today's listing lacks, each with what is new about its subject.
func (l listing) lostIn(today listing) []string {
	var lost []string
	lines := today.lines()
	for _, line := range l.lines() {
		if today[line] {
			continue
		}
		subject, _, _ := strings.Cut(line, ": ")
		for _, other := range lines {
			if fact, same := strings.CutPrefix(other, subject+": "); same && !l[other] {
				line += " (now: " + fact + ")"
			}
		}
		lost = append(lost, line)
	}
	return lost
}

func failOn(t *testing.T, breaks []string) {
	t.Helper()
	if len(breaks) > 0 {
		t.Errorf("this was released, and no longer holds (see docs/compatibility.md):\n%s", strings.Join(breaks, "\n"))
	}
}

// wantBreak tests a comparer: it must report something that holds want, or nothing if want is empty.
func wantBreak(t *testing.T, breaks []string, want string) {
	t.Helper()
	if got := strings.Join(breaks, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("want the break %q, got %q", want, got)
	}
}

// edited replaces text that must be there. Edits are pairs of old and new.
func edited(t *testing.T, text string, edits ...string) string {
	t.Helper()
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("there is no %q to replace", edit[0])
		}
		text = strings.ReplaceAll(text, edit[0], edit[1])
	}
	return text
}
