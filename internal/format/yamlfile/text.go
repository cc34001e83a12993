package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits bound what a file may cost to read.
type Limits struct {
	Bytes int
	// Values counts scalars, lists and maps, with aliases expanded.
	Values int
}

// The limits of a scenario or project file, and those of a manifest, which may hold generated CRDs.
var (
	Handwritten = Limits{Bytes: 4 << 20, Values: 200_000}
	Generated   = Limits{Bytes: 32 << 20, Values: 1_000_000}
)

// MaxDepth is how deep lists and maps may nest.
const MaxDepth = 200

const bytesPerValue = 64

// ReadFile returns a file's bytes, and at most one more than the limit. A nil fsys is the OS.
func ReadFile(fsys fs.FS, path string, limits Limits) ([]byte, error) {
	var file fs.File
	var err error
	if fsys == nil {
		file, err = os.Open(path)
	} else {
		file, err = fsys.Open(path)
	}
	if err != nil {
		return nil, pathError(fsys, path, err)
	}
	defer file.Close()
	var content bytes.Buffer
	if info, err := file.Stat(); err == nil {
		content.Grow(int(min(max(info.Size(), 0), int64(limits.Bytes))) + 2*bytes.MinRead)
	}
	if _, err := content.ReadFrom(io.LimitReader(file, int64(limits.Bytes)+1)); err != nil {
		return nil, pathError(fsys, path, err)
	}
	return content.Bytes(), nil
}

func pathError(fsys fs.FS, path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		if strings.Contains(path, "*") || strings.HasSuffix(path, "/...") {
			return fmt.Errorf("%s: %w; patterns are not expanded, so name the folder", path, fs.ErrNotExist)
		}
		return fmt.Errorf("%s: %w%s", path, fs.ErrNotExist, similarPath(fsys, path))
	}
	if cause, isPathError := errors.AsType[*fs.PathError](err); isPathError {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// UTF8 returns a file's text with no byte-order mark and with \n for line ends. A mark may declare
// UTF-16. Bytes that are not UTF-8 stay, for checkText to place.
func UTF8(content []byte) []byte {
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content) // It replaces what it cannot decode.
	const mark = "\uFEFF"
	// Files that were joined end to end have marks at the start of later lines.
	for _, pair := range [...][2]string{{"\r\n", "\n"}, {"\r", "\n"}, {"\n" + mark, "\n"}} {
		if bytes.Contains(content, []byte(pair[0])) {
			content = bytes.ReplaceAll(content, []byte(pair[0]), []byte(pair[1]))
		}
	}
	return content
}

// checkText finds the first character that YAML does not allow, which the parser does not place.
func checkText(file string, text []byte) error {
	at := Position{File: file, Line: 1, Column: 1}
	for len(text) > 0 {
		character, size := utf8.DecodeRune(text)
		switch {
		case character == '\n':
			at.Line, at.Column = at.Line+1, 0
		case character == utf8.RuneError && size == 1:
			return &Mistake{at, fmt.Sprintf("the byte 0x%X is not UTF-8: save the file as UTF-8", text[0])}
		case character == 0:
			return &Mistake{at, "the control character U+0000 cannot stand in a YAML file; if this is UTF-16 with no byte-order mark, save it as UTF-8"}
		case character < ' ' && character != '\t', character >= 0x7F && character < 0xA0 && character != 0x85:
			return &Mistake{at, fmt.Sprintf("the control character %U cannot stand in a YAML file", character)}
		}
		at.Column++
		text = text[size:]
	}
	return nil
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\.`)

// forParser respells what the parser reads well but refuses: a declared YAML 1.2, and JSON's
// surrogate pairs and \/.
func forParser(text []byte) []byte {
	if before, after, found := bytes.Cut(text, []byte("%YAML 1.2\n---")); found && (len(before) == 0 || bytes.HasSuffix(before, []byte("\n"))) {
		return slices.Concat(before, []byte("%YAML 1.1\n---"), after)
	}
	if !bytes.Contains(text, []byte(`\`)) || !json.Valid(text) {
		return text
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		switch {
		case escape[1] == '/':
			return escape[1:]
		case len(escape) == 2:
			return escape
		}
		high, _ := strconv.ParseInt(string(escape[2:6]), 16, 32)
		low, _ := strconv.ParseInt(string(escape[8:]), 16, 32)
		return fmt.Appendf(nil, `\U%08X`, utf16.DecodeRune(rune(high), rune(low)))
	})
}
