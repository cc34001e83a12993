package console

import (
	"regexp"
	"slices"
	"strings"
)

var frameLine = regexp.MustCompile(`^\s*(` + strings.Join([]string{
	`goroutine \d+ .*:`, `created by \S+( in goroutine \d+)?`, `\[signal .*`,
	// A Go function, with its arguments or as loggers print it, and its place.
	`(panic|[\w./-]+\.\S+)\(([{}\[\], .?_]|0x[0-9a-f]+)*\)`, `([\w.-]+/)+[\w%-]+\.\S+`, `(main|runtime)\.\S+`, `\S+\.(go|s):\d+( \+0x.*)?`,
	// The end of a value of several lines in klog.
	`>`,
	// Java, Node, Rust and Python.
	`\sat \S+( ?\(.*\)|:\d+)`, `File ".*", line \d+.*`,
}, "|") + `)$`)

// WithoutStack leaves the frames of stack traces out of what a controller logged.
func WithoutStack(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), frameLine.MatchString), "\n")
}
