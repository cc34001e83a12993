package report

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

const maxSourceLines = 6

// sourceLines returns the line at a position and those nested under it, or nothing if the file
// cannot be read: a scenario written in Go has none.
func sourceLines(at scenario.Position) []string {
	if at.Line < 1 {
		return nil
	}
	if info, err := os.Stat(at.File); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, err := os.ReadFile(at.File)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	if err != nil {
		return nil
	}
	lines := strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
	if at.Line > len(lines) {
		return nil
	}
	lines = lines[at.Line-1:]
	end := 1
	for end < min(len(lines), maxSourceLines) && indentOf(lines[end]) > indentOf(lines[0]) {
		end++
	}
	return lines[:end]
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func (f Finding) numberedSource() []string {
	width := len(strconv.Itoa(f.At.Line + len(f.Source) - 1))
	var lines []string
	for i, line := range f.Source {
		lines = append(lines, fmt.Sprintf("%*d | %s", width, f.At.Line+i, line))
	}
	return lines
}
