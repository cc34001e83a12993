package cli

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// How often progress is shown: over itself on a terminal, and as a new line in a log.
const (
	terminalProgress = 100 * time.Millisecond
	logProgress      = 10 * time.Second
	eraseLine        = "\r\x1b[K"
)

// console prints results as they come, with a line of progress below them.
type console struct {
	out    *os.File
	text   report.Text
	redraw bool

	mu           sync.Mutex
	lastProgress time.Time
	// lastReason is that of the last result, if it had no verdict.
	lastReason string
}

// newConsole makes a console that prints to out, or with nil one that prints nothing.
func newConsole(out *os.File, severalBackends bool) *console {
	if out == nil {
		return &console{}
	}
	return &console{
		out: out, text: report.Text{Color: isTerminal(out) && os.Getenv("NO_COLOR") == "", Backends: severalBackends},
		redraw: isTerminal(os.Stderr), lastProgress: time.Now(),
	}
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// annotations is one count for the process, since GitHub's limit is on all that a step prints.
var annotations report.Tally

func gitHub() (annotator report.GitHub, active bool) {
	return report.GitHub{Workspace: os.Getenv("GITHUB_WORKSPACE"), Tally: &annotations}, os.Getenv("GITHUB_ACTIONS") == "true"
}

func (c *console) hint(line string) {
	if c.out != nil {
		fmt.Fprintln(os.Stderr, report.Plain(line))
	}
}

func (c *console) result(result report.Result) {
	reason := ""
	if result.Verdict == verdict.Error && len(result.Findings) == 0 {
		reason = result.Reason
	}
	// A failed build or backend stops many scenarios. It is printed once, and the summary lists them.
	if reason != "" && reason == c.lastReason {
		return
	}
	c.lastReason = reason
	text := c.text.Result(result)
	if annotator, active := gitHub(); active {
		text += annotator.Result(result)
	}
	c.print(text)
}

func (c *console) summary(of *report.Report) {
	annotator, _ := gitHub()
	c.print(annotator.LeftOut() + c.text.Summary(of))
}

func (c *console) print(text string) {
	if c.out == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.redraw {
		fmt.Fprint(os.Stderr, eraseLine)
	}
	fmt.Fprint(c.out, text)
}

// progress shows a line on standard error, unless one was shown just now.
func (c *console) progress(line func() string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch elapsed := time.Since(c.lastProgress); {
	case c.out == nil:
	case c.redraw && elapsed >= terminalProgress:
		text := line()
		// A line that wraps could not be erased.
		if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 && len(text) >= width {
			text = text[:width-1]
		}
		fmt.Fprint(os.Stderr, eraseLine, text)
	case !c.redraw && elapsed >= logProgress:
		fmt.Fprintln(os.Stderr, line())
	default:
		return
	}
	c.lastProgress = time.Now()
}

// printError gives each mistake a line that begins with its place, for editors to jump to.
func printError(err error) {
	annotator, active := gitHub()
	for _, err := range yamlfile.Split(err) {
		text := report.Plain(report.Mask(err.Error()))
		mistake, placed := errors.AsType[*yamlfile.Mistake](err)
		if !placed || mistake.At.File == "" {
			fmt.Fprintln(os.Stderr, programName()+":", text)
			continue
		}
		fmt.Fprintln(os.Stderr, text)
		if active {
			fmt.Fprint(os.Stderr, annotator.Mistake(mistake.At, mistake.Message))
		}
	}
	fmt.Fprint(os.Stderr, annotator.LeftOut())
}
