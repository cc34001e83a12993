// Package executable runs controllers as processes, as a project file describes them.
package executable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/launch/loopback"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// launcher starts one controller's executable.
type launcher struct {
	dir     string
	command []string
	// program is nil unless Rehearse builds it from Go source.
	program *goProgram
	// build is nil when there is nothing to build.
	build      *build
	afterBuild func(context.Context) error
	// servesWebhooks says that it will listen for them: on webhookPort if that is set.
	servesWebhooks bool
	webhookPort    int
	// files and webhookCertDir are as in the project file.
	files          map[string]string
	webhookCertDir string

	prepared   sync.Once
	unprepared error
	// needsPod is learnt from the first instance that gives up for want of a pod's files.
	needsPod atomic.Bool
	sites    sites
	// next is set for a previous release, which uses the sites of the one that replaces it.
	next *launcher
}

// build is a command that runs once, for all the controllers that name it.
type build struct {
	command []string
	once    sync.Once
	err     error
}

// run does nothing for a nil build.
func (b *build) run(ctx context.Context, dir string) error {
	if b == nil {
		return nil
	}
	b.once.Do(func() {
		if err := runTool(ctx, dir, b.command, nil); err != nil {
			b.err = fmt.Errorf("the build failed: %w", err)
		}
	})
	return b.err
}

func (*launcher) InProcess() bool { return false }

func (l *launcher) Prepare(ctx context.Context) error {
	l.prepared.Do(func() { l.unprepared = l.prepare(ctx) })
	return l.unprepared
}

func (l *launcher) prepare(ctx context.Context) error {
	if err := l.build.run(ctx, l.dir); err != nil {
		return err
	}
	if err := l.program.build(ctx); err != nil {
		return err
	}
	if l.afterBuild != nil {
		if err := l.afterBuild(ctx); err != nil {
			return err
		}
	}
	if len(l.command) == 0 || strings.Contains(l.command[0], "${") {
		return nil
	}
	_, err := findProgram(l.dir, l.command[0])
	return err
}

func (l *launcher) Launch(ctx context.Context, wiring operator.Wiring) (operator.Instance, error) {
	if err := l.Prepare(ctx); err != nil {
		return nil, err
	}
	if len(l.command) == 0 {
		return nil, errors.New("it has an image and no command, and only the kind backend can run an image")
	}
	launched := &instance{launcher: l, wiring: wiring, done: make(chan struct{})}
	if inside := bubble.Current(); inside != nil && l.program != nil {
		return l.launchClocked(ctx, launched, inside)
	}
	if err := launched.start(ctx); err != nil {
		launched.release()
		return nil, err
	}
	return launched, nil
}

// fixedPorts holds a portClaim for each fixed port that an instance has or waits for.
var fixedPorts sync.Map

type portClaim struct {
	run  context.Context
	port int
}

// awaitPort waits until no other run, in any process, has a fixed port.
func awaitPort(ctx, run context.Context, port int) (release func(), err error) {
	const (
		pause = 20 * time.Millisecond
		// A killed process may take a moment to let go, but a stranger will not.
		inUseTries = 150
	)
	claim := portClaim{run, port}
	if _, taken := fixedPorts.LoadOrStore(claim, true); taken {
		return nil, fmt.Errorf("two controllers of this scenario serve webhooks on port %d; pass ${WEBHOOK_PORT} to one of them", port)
	}
	for inUse := 0; ; {
		var lock io.Closer
		if lock, err = loopback.Reserve(port); err == nil {
			return func() { _ = lock.Close(); fixedPorts.Delete(claim) }, nil
		}
		if !errors.Is(err, loopback.ErrReserved) {
			inUse++
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
		if ctx.Err() != nil || inUse == inUseTries {
			fixedPorts.Delete(claim)
			return nil, fmt.Errorf("the webhook %w", errors.Join(err, ctx.Err()))
		}
	}
}
