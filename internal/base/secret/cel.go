package secret

import (
	"regexp"
	"slices"
)

var (
	readsData = regexp.MustCompile(`\b(data|stringData)\b`)
	// celString has a group for the inside of each form of literal. One may lack its end, in an
	// expression that lint is about to refuse.
	celString = regexp.MustCompile(`(?s)"""(.*?)"""|'''(.*?)'''|\b[rR]"([^"]*)"|\b[rR]'([^']*)'|"((?:\\.|[^"\\])*)"?|'((?:\\.|[^'\\])*)'?`)
	// A literal after openBefore or before openAfter is a key, or is compared with a field that is not data.
	openBefore = regexp.MustCompile(`(\b(self|data|stringData|labels|annotations)\[\??|\bself\.(type|kind|metadata[\w.]*)\s*[=!]=)\s*$`)
	openAfter  = regexp.MustCompile(`^\s*in\s+self\.(data|stringData|metadata\.\w+)\s*($|[)&|?])`)
)

// dataLiterals finds the strings that an expression over a Secret may compare with its data.
func dataLiterals(expression string) []span {
	if !readsData.MatchString(expression) {
		return nil
	}
	var literals []span
	previous := 0
	for _, found := range celString.FindAllStringSubmatchIndex(expression, -1) {
		if !openBefore.MatchString(expression[previous:found[0]]) && !openAfter.MatchString(expression[found[1]:]) {
			inside := 2 + slices.IndexFunc(found[2:], func(offset int) bool { return offset >= 0 })
			if found[inside] < found[inside+1] {
				literals = append(literals, span{found[inside], found[inside+1]})
			}
		}
		previous = found[1]
	}
	return literals
}

// AddCEL takes the strings that an expression over a Secret compares with its data.
func (v Values) AddCEL(expression string) {
	for _, literal := range dataLiterals(expression) {
		written := expression[literal.start:literal.end]
		v.AddData([]any{written, backslashes.apply(written).text})
	}
}

// HideInCEL hides the strings that AddCEL takes, however short they are.
func HideInCEL(expression string) string { return hideSpans(expression, dataLiterals(expression)) }
