package compat

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"testing"
)

// onlyMatchedBy returns a shortest text that matches the pattern before and not the pattern after.
// It walks both automata side by side.
func onlyMatchedBy(before, after string) (text string, found bool) {
	if before == after {
		return "", false
	}
	a, b := compilePattern(before), compilePattern(after)
	// Every range of characters that the patterns treat alike has one of these in it.
	alphabet := []rune{'a', '\n'}
	for _, instruction := range slices.Concat(a.Inst, b.Inst) {
		for _, edge := range instruction.Rune {
			alphabet = append(alphabet, edge, edge+1)
		}
	}
	type state struct {
		text string
		a, b []uint32
	}
	matchesBefore, matchesAfter := regexp.MustCompile(before), regexp.MustCompile(after)
	seen := map[string]bool{}
	for queue := []state{{"", []uint32{uint32(a.Start)}, []uint32{uint32(b.Start)}}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if matchesBefore.MatchString(at.text) && !matchesAfter.MatchString(at.text) {
			return at.text, true
		}
		for _, char := range alphabet {
			next := state{at.text + string(char), advance(a, at.a, at.text, char), advance(b, at.b, at.text, char)}
			if key := fmt.Sprint(next.a, next.b); !seen[key] {
				seen[key] = true
				queue = append(queue, next)
			}
		}
	}
	return "", false
}

func compilePattern(pattern string) *syntax.Prog {
	return must(syntax.Compile(must(syntax.Parse(`(?s:.*)(?:`+pattern+`)(?s:.*)`, syntax.Perl)).Simplify()))
}

// advance returns the instructions that are reached from these by one more character after text.
func advance(program *syntax.Prog, from []uint32, text string, char rune) []uint32 {
	previous := append([]rune{-1}, []rune(text)...)
	var reached []uint32
	seen := map[uint32]bool{}
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] {
			continue
		}
		seen[todo[0]] = true
		switch instruction := program.Inst[todo[0]]; instruction.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, instruction.Out)
		case syntax.InstEmptyWidth:
			if instruction.MatchEmptyWidth(previous[len(previous)-1], char) {
				todo = append(todo, instruction.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if instruction.MatchRune(char) {
				reached = append(reached, instruction.Out)
			}
		}
	}
	slices.Sort(reached)
	return slices.Compact(reached)
}

func TestANarrowedPatternGivesAnExample(t *testing.T) {
	for _, tc := range []struct{ before, after, want string }{
		{`^(get|list)$`, `^(list|watch|get)$`, ""},
		{`^\d+(s|m)$`, `^[0-9]+[a-z]+$`, ""},
		{`^x-`, ``, ""},
		{`^(get|list)$`, `^(get|watch)$`, "list"},
		{`^a+$`, `^a{1,3}$`, "aaaa"},
		{`^[a-z]$`, `^[a-lo-z]$`, "m"},
		{`b`, `^b`, "ab"},
	} {
		if got, found := onlyMatchedBy(tc.before, tc.after); got != tc.want || found != (tc.want != "") {
			t.Errorf("%s to %s: want %q, got %q, %v", tc.before, tc.after, tc.want, got, found)
		}
	}
}
