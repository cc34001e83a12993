// Package console reads what a controller prints.
package console

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rehearse/rehearse/internal/history"
)

const (
	longestLine = 16 << 10
	tailLines   = 30
	stackLines  = 40
	// stackTime is how long the lines after a panic are taken for its stack.
	stackTime = 100 * time.Millisecond
	// A read of fullRead bytes may have left more in the pipe, which is then read within backlogTime.
	fullRead    = 8 << 10
	backlogTime = 50 * time.Millisecond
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

// Output turns what a process prints into log lines and marks, and keeps the last of it.
type Output struct {
	Log  func(history.Log)
	Mark func(history.Mark)
	// Secret is masked wherever it appears.
	Secret string
	// Excused lines are neither errors nor panics.
	Excused func(line string) bool

	mu   sync.Mutex
	tail []string
	// stack is the first panic, while its lines are still coming.
	stack    []string
	panicked bool
	// marking makes sure that the mark has been made when Flush returns.
	marking sync.Mutex

	reading      atomic.Int32
	lastFullRead atomic.Int64
}

// Stream is one of a process's two outputs.
type Stream struct {
	output  *Output
	partial []byte
}

// Stream returns a writer for one more output.
func (o *Output) Stream() *Stream { return &Stream{output: o} }

func (s *Stream) Write(data []byte) (int, error) {
	if len(data) >= fullRead {
		s.output.reading.Add(1)
		defer s.output.reading.Add(-1)
		defer func() { s.output.lastFullRead.Store(time.Now().UnixNano()) }()
	}
	for piece := range bytes.Lines(data) {
		s.partial = append(s.partial, piece[:min(len(piece), longestLine-len(s.partial))]...)
		if piece[len(piece)-1] == '\n' {
			s.EndLine()
		}
	}
	return len(data), nil
}

// EndLine takes what has come since the last line break for a line.
func (s *Stream) EndLine() {
	text := strings.TrimRight(strings.ToValidUTF8(string(s.partial), "\uFFFD"), "\r\n")
	if strings.Contains(text, "\x1b") {
		text = colour.ReplaceAllString(text, "")
	}
	s.partial = s.partial[:0]
	if s.output.Secret != "" {
		text = strings.ReplaceAll(text, s.output.Secret, "***")
	}
	if strings.TrimSpace(text) != "" {
		s.output.line(text)
	}
}

func (o *Output) line(text string) {
	lower := strings.ToLower(text)
	panics := isPanic(text)
	isError := panics || (text[0] == 'E' || text[0] == 'F' || mentions(lower, "erro", "fatal", "critical", "severe", "panic")) && errorLine.MatchString(text)
	if isError && o.Excused != nil && o.Excused(text) {
		panics, isError = false, false
	}

	o.mu.Lock()
	o.tail = append(o.tail[max(0, len(o.tail)-4*tailLines):], text)
	switch {
	case panics && !o.panicked && o.Mark != nil:
		o.panicked, o.stack = true, []string{text}
		time.AfterFunc(stackTime, o.Flush)
	case o.stack != nil && len(o.stack) < stackLines && stackLine.MatchString(text):
		o.stack = append(o.stack, text)
	}
	o.mu.Unlock()

	if o.Log != nil {
		o.Log(history.Log{Text: text, Error: isError})
	}
}

func isPanic(line string) bool {
	return mentions(line, "panic", "fatal error") && panicLine.MatchString(line)
}

// mentions is a cheap test that spares most lines the regular expressions.
func mentions(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// Behind reports whether the process may be blocked on a full pipe, which must not look like rest.
func (o *Output) Behind() bool {
	return time.Since(time.Unix(0, o.lastFullRead.Load())) < backlogTime || o.reading.Load() > 0
}

// Flush marks a panic that is waiting for its stack.
func (o *Output) Flush() {
	o.marking.Lock()
	defer o.marking.Unlock()
	o.mu.Lock()
	stack := o.stack
	o.mu.Unlock()
	if stack == nil {
		return
	}
	o.Mark(history.Mark{Kind: history.Panicked, Text: strings.Join(stack, "\n")})
	o.mu.Lock()
	o.stack = nil
	o.mu.Unlock()
}

// MarkPending reports whether a panic is waiting for its stack.
func (o *Output) MarkPending() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stack != nil
}

// Last returns the last lines, from further back if that takes in the start of a panic.
func (o *Output) Last() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	from := max(0, len(o.tail)-tailLines)
	if panicked := slices.IndexFunc(o.tail, isPanic); panicked >= 0 {
		from = min(from, panicked)
	}
	return strings.Join(o.tail[from:], "\n")
}

// Quoted is the end of a sentence about a process that has ended.
func (o *Output) Quoted() string {
	last := o.Last()
	if last == "" {
		return "; it printed nothing"
	}
	return "; its last output:\n    " + strings.ReplaceAll(last, "\n", "\n    ")
}
