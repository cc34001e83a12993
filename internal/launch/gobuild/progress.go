package gobuild

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type progressKey struct{}

// WithProgress has builds under the returned context tell of their progress on w, and not on
// standard error.
func WithProgress(ctx context.Context, w io.Writer) context.Context {
	return context.WithValue(ctx, progressKey{}, w)
}

// progress tells of a build that is not over at once.
type progress struct {
	compiled atomic.Int64
	stop     chan struct{}
	telling  sync.WaitGroup
}

func announce(ctx context.Context, name string) *progress {
	const grace, interval = 3 * time.Second, 15 * time.Second
	w, chosen := ctx.Value(progressKey{}).(io.Writer)
	if !chosen {
		w = os.Stderr
	}
	p, began := &progress{stop: make(chan struct{})}, time.Now()
	p.telling.Go(func() {
		select {
		case <-p.stop:
			return
		case <-time.After(grace):
			_, _ = fmt.Fprintf(w, "building %s; the first build compiles every dependency, which can take minutes\n", name)
		}
		for {
			select {
			case <-p.stop:
				return
			case <-time.After(interval):
				_, _ = fmt.Fprintf(w, "  %d packages compiled in %v\n", p.compiled.Load(), time.Since(began).Round(time.Second))
			}
		}
	})
	return p
}

func (p *progress) end() {
	close(p.stop)
	p.telling.Wait()
}

// run counts the packages that go build -v names, and keeps its other lines for the error.
func (p *progress) run(command *exec.Cmd) error {
	const mostComplaints = 30
	printed, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	var complaints []string
	for lines := bufio.NewReader(printed); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		switch line = strings.TrimRight(line, "\n"); {
		case line == "" || strings.HasPrefix(line, "go: downloading "):
		case !strings.ContainsAny(line, " \t:"):
			p.compiled.Add(1)
		case len(complaints) < mostComplaints:
			complaints = append(complaints, "\n    "+line)
		}
	}
	if err := command.Wait(); err != nil {
		return fmt.Errorf("go build in %s: %w%s", command.Dir, err, strings.Join(complaints, ""))
	}
	return nil
}
