package diff

import (
	"strconv"
	"strings"
)

// Field returns the path of a map's entry: spec.replicas, or metadata.labels["example.com/tier"].
func Field(path, name string) string {
	switch {
	case name == "" || strings.ContainsAny(name, `.[]"= `):
		return path + "[" + strconv.Quote(name) + "]"
	case path == "":
		return name
	}
	return path + "." + name
}

// Index returns the path of a list's item by its place: args[0].
func Index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// Item returns the path of a list's item by its key: conditions[type=Ready].
func Item(path, key, value string) string { return path + "[" + key + "=" + value + "]" }

// Covers reports whether path is the field that pattern names, or lies below it. A pattern may
// write a quoted name with dots alone, and * for any one name or item.
func Covers(pattern, path string) bool {
	want, got := words{rest: pattern}, words{rest: path}
	for want.remain() {
		if !got.remain() {
			return false
		}
		if wanted, word := want.next(), got.next(); wanted == "*" {
			got.continues = false
		} else if wanted != word {
			return false
		}
	}
	return !got.continues
}

// words reads the parts of a path between dots. A name in brackets may consist of several.
type words struct {
	// name is what is left of the present one, if it continues.
	name, rest string
	continues  bool
}

func (w *words) remain() bool { return w.continues || w.rest != "" }

func (w *words) next() (word string) {
	if !w.continues {
		w.name, w.rest = cut(w.rest)
	}
	word, w.name, w.continues = strings.Cut(w.name, ".")
	return word
}

// cut takes the first name or item off a path.
func cut(path string) (name, rest string) {
	path = strings.TrimPrefix(path, ".")
	inner, bracketed := strings.CutPrefix(path, "[")
	if !bracketed {
		if end := strings.IndexAny(path, ".["); end >= 0 {
			return path[:end], path[end:]
		}
		return path, ""
	}
	if quoted, err := strconv.QuotedPrefix(inner); err == nil {
		if name, err := strconv.Unquote(quoted); err == nil {
			return name, strings.TrimPrefix(inner[len(quoted):], "]")
		}
	}
	name, rest, _ = strings.Cut(inner, "]")
	return strings.Trim(name, "'"), rest
}

// Ancestors returns the paths that lead to a field, from the outermost to the field's own.
func Ancestors(path string) []string {
	var all []string
	for rest := path; rest != ""; {
		_, rest = cut(rest)
		all = append(all, path[:len(path)-len(rest)])
	}
	return all
}

// Common returns the innermost field that covers all the paths, or "".
func Common(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	shared := Ancestors(paths[0])
	for _, path := range paths[1:] {
		for len(shared) > 0 && !Covers(shared[len(shared)-1], path) {
			shared = shared[:len(shared)-1]
		}
	}
	if len(shared) == 0 {
		return ""
	}
	return shared[len(shared)-1]
}
