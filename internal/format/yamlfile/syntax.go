package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var parserError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

var jsonComment = regexp.MustCompile(`^(?:[^"]|"(?:[^"\\]|\\.)*")*?(//|/\*)`)

// causes are the usual reasons for a line not to parse. Each pattern's group is the culprit.
var causes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^[ -]*(\t)`), "YAML does not allow a tab in indentation: use spaces"},
	{regexp.MustCompile(`^(?:[ -]*|[ -]*[\w.]+:)(\x{A0})`), "this is a no-break space, as pasted from a web page: use plain spaces"},
	{regexp.MustCompile("^ *(```)"), "this is a Markdown fence, copied with the YAML: delete the line"},
	{regexp.MustCompile(`^(<{7}|={7}|>{7})`), "this is the marker of an unresolved merge conflict"},
	{regexp.MustCompile(`(?:^|[{\[,])\s*(?:[^\s"'{}\[\],]+:\s+)?[^\s"'{}\[\],]*(\$\{)`), "inside {...} or [...], a value with ${...} needs quotes"},
	{regexp.MustCompile(`([“”‘’])`), "YAML does not take curly quotes for quotes: use straight ones"},
	{regexp.MustCompile(`^[ -]*[\w.]+: +[^\s"'{\[][^#]*?(: )`), `a value that holds ": " needs quotes`},
}

// syntaxMistake places a parser error, and names its cause where it is a usual one.
func syntaxMistake(file string, text []byte, err error) *Mistake {
	parts := parserError.FindStringSubmatch(err.Error())
	reported, _ := strconv.Atoi(parts[1])
	at := Position{File: file, Line: max(reported, 1), Column: 1}
	if strings.Contains(parts[2], "exceeded max depth") {
		return &Mistake{at, fmt.Sprintf("the nesting is deeper than the limit of %d levels", MaxDepth)}
	}
	message := "not valid YAML: " + parts[2]
	if len(text) > maxSearched {
		return &Mistake{at, message}
	}
	lines := bytes.SplitAfter(forParser(text), []byte("\n"))
	at.Line = failingLine(lines, err)
	// The parser takes a comment in JSON for a key, and fails on its line or the next.
	for number := at.Line; number >= max(at.Line-1, 1) && strings.HasSuffix(file, ".json"); number-- {
		if found := jsonComment.FindSubmatchIndex(lines[number-1]); found != nil {
			return &Mistake{Position{file, number, utf8.RuneCount(lines[number-1][:found[2]]) + 1}, "JSON has no comments: delete this one, or begin it with #"}
		}
	}
	// The first two causes, which are invisible, may show only on a line nearby.
	for _, number := range [...]int{at.Line, at.Line - 1, at.Line + 1} {
		if number < 1 || number > len(lines) {
			continue
		}
		for i, cause := range causes {
			line := lines[number-1]
			if found := cause.pattern.FindSubmatchIndex(line); found != nil && (number == at.Line || i < 2) {
				return &Mistake{Position{file, number, utf8.RuneCount(line[:found[2]]) + 1}, cause.advice}
			}
		}
	}
	line := lines[at.Line-1]
	at.Column += len(line) - len(bytes.TrimLeft(line, " "))
	return &Mistake{at, message}
}

const maxSearched = 128 << 10

// failingLine finds the first line with which the file fails as it does whole. The parser itself
// names the start of the enclosing block, which may be far above.
func failingLine(lines [][]byte, whole error) int {
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		decoder := yaml.NewDecoder(bytes.NewReader(bytes.Join(lines[:last+1], nil)))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return !errors.Is(err, io.EOF) && err.Error() == whole.Error()
			}
		}
	})
}
