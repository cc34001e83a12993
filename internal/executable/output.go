package executable

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/history"
)

const (
	longestLine = 16 << 10
	mostLines   = 50_000
	tailLines   = 30
	stackLines  = 40
	// stackTime is how long the lines after a panic are taken for its stack.
	stackTime = 100 * time.Millisecond
)

var (
	colour = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// errorLine knows klog, JSON, logfmt, and loggers that print the level near the start.
	errorLine = regexp.MustCompile(`^[EF]\d{4} \d\d:` +
		`|(?i:"(level|severity|levelname)": ?"(error|fatal|critical|d?panic)")` +
		`|(?i:(^|\s)(level|lvl)=(error|fatal))` +
		`|^[^{"]{0,60}\b(ERROR|ERRO|FATAL|CRITICAL|SEVERE)\b`)
	// panicLine knows Go's runtime, the recoveries of Kubernetes' libraries and net/http, and Rust.
	panicLine = regexp.MustCompile(`^panic: |^fatal error: |Observed a panic|http2?: panic serving|^thread '.*' (\(\d+\) )?panicked at`)
	stackLine = regexp.MustCompile(`^(\s|goroutine \d|created by |\[signal |\S+\(.*\)$|\S+\.\S+$)`)
)

// output turns what a process prints into log lines and marks, and keeps the last of it.
type output struct {
	log  func(history.Log)
	mark func(history.Mark)
	// secret is masked wherever it appears.
	secret string
	// excused lines are neither errors nor panics.
	excused func(line string) bool

	mu    sync.Mutex
	lines int
	tail  []string
	// stack is the first panic, while its lines are still coming.
	stack    []string
	panicked bool
	// marking makes sure that the mark has been made when flush returns.
	marking sync.Mutex
}

// stream is one of a process's two outputs.
type stream struct {
	*output
	partial []byte
}

func (s *stream) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		s.partial = append(s.partial, piece[:min(len(piece), longestLine-len(s.partial))]...)
		if piece[len(piece)-1] == '\n' {
			s.endLine()
		}
	}
	return len(data), nil
}

func (s *stream) endLine() {
	text := strings.TrimRight(colour.ReplaceAllString(strings.ToValidUTF8(string(s.partial), "\uFFFD"), ""), "\r\n")
	s.partial = s.partial[:0]
	if s.secret != "" {
		text = strings.ReplaceAll(text, s.secret, "***")
	}
	if strings.TrimSpace(text) != "" {
		s.line(text)
	}
}

func (o *output) line(text string) {
	counts := o.excused == nil || !o.excused(text)
	panics := counts && panicLine.MatchString(text)

	o.mu.Lock()
	o.lines++
	lines := o.lines
	o.tail = append(o.tail[max(0, len(o.tail)-4*tailLines):], text)
	switch {
	case panics && !o.panicked && o.mark != nil:
		o.panicked, o.stack = true, []string{text}
		time.AfterFunc(stackTime, o.flush)
	case o.stack != nil && len(o.stack) < stackLines && stackLine.MatchString(text):
		o.stack = append(o.stack, text)
	}
	o.mu.Unlock()

	switch {
	case o.log == nil:
	case lines <= mostLines:
		o.log(history.Log{Text: text, Error: panics || (counts && errorLine.MatchString(text))})
	case lines == mostLines+1:
		o.log(history.Log{Text: "rehearse: the rest of this log is left out"})
	}
}

// flush marks a panic that is waiting for its stack.
func (o *output) flush() {
	o.marking.Lock()
	defer o.marking.Unlock()
	o.mu.Lock()
	stack := o.stack
	o.mu.Unlock()
	if stack == nil {
		return
	}
	o.mark(history.Mark{Kind: history.Panicked, Text: strings.Join(stack, "\n")})
	o.mu.Lock()
	o.stack = nil
	o.mu.Unlock()
}

func (o *output) markPending() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stack != nil
}

// last returns the last lines, from further back if that takes in the start of a panic.
func (o *output) last() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	from := max(0, len(o.tail)-tailLines)
	if panicked := slices.IndexFunc(o.tail, panicLine.MatchString); panicked >= 0 {
		from = min(from, panicked)
	}
	return strings.Join(o.tail[from:], "\n")
}

// quoted is the end of a sentence about a process that has ended.
func (o *output) quoted() string {
	last := o.last()
	if last == "" {
		return "; it printed nothing"
	}
	return "; its last output:\n    " + strings.ReplaceAll(last, "\n", "\n    ")
}
