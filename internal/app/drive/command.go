package drive

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/base/proc"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const (
	// grace is how long a command has between SIGTERM and SIGKILL.
	grace = 2 * time.Second
	// sampleEvery is how often the watchdog learns of process groups that the command has made.
	sampleEvery = 200 * time.Millisecond
)

// Command is a user's program with its arguments.
type Command struct {
	Words []string
	// Stdin may be nil.
	Stdin, Stdout, Stderr *os.File
	// envtest says that the command brings its own controller, as an envtest suite does.
	envtest bool
}

// otherCluster matches the variables that lead a client to a server whatever its kubeconfig says.
var otherCluster = regexp.MustCompile(`^(KUBERNETES_(MASTER|SERVICE_HOST|SERVICE_PORT)|HELM_KUBE\w+|K8S_AUTH_\w+|KUBE_(CONFIG_PATHS?|CTX\w*))=`)

// run returns once the command and all that it started have ended. The error says that it did not start.
func (c Command) run(ctx context.Context, dir string, output io.Writer) (*os.ProcessState, error) {
	command := exec.Command(c.Words[0], c.Words[1:]...)
	// kubectl would cache what it discovers beside the user's own kubeconfig.
	ownCache := "KUBECACHEDIR=" + filepath.Join(dir, "cache")
	if c.envtest {
		command.Env = []string{"USE_EXISTING_CLUSTER=true"} // Of two with one name, os/exec takes the last.
	}
	command.Env = slices.Concat(command.Env, slices.DeleteFunc(os.Environ(), otherCluster.MatchString),
		[]string{"KUBECONFIG=" + filepath.Join(dir, verdict.KubeconfigFile), ownCache})

	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	command.Stdout, command.Stderr = writer, c.Stderr
	if sameFile(c.Stdout, c.Stderr) {
		command.Stderr = writer // One pipe keeps the lines in order.
	}
	if c.Stdin != nil {
		command.Stdin = c.Stdin
	}
	group, err := proc.StartGroup(command, dir)
	if _ = writer.Close(); err != nil {
		return nil, fmt.Errorf("the command did not start: %w", err)
	}
	exited, shown := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(shown)
		// With no reader left for the output, the command gets SIGPIPE as it would by itself.
		defer reader.Close()
		_, _ = io.Copy(io.MultiWriter(output, c.Stdout), untilSilent{reader, exited})
	}()
	go supervise(ctx, group, exited)

	_ = command.Wait() // ProcessState says how it ended.
	close(exited)
	group.Kill()
	proc.KillHeirs(ownCache)
	_ = reader.SetReadDeadline(time.Now().Add(grace))
	<-shown
	return command.ProcessState, nil
}

// supervise stops the group when ctx ends.
func supervise(ctx context.Context, group *proc.Group, exited <-chan struct{}) {
	for ctx.Err() == nil {
		select {
		case <-exited:
			return
		case <-ctx.Done():
		case <-time.After(sampleEvery):
			group.Busy()
		}
	}
	group.Terminate()
	select {
	case <-exited:
	case <-time.After(grace):
		group.Kill()
	}
}

func sameFile(a, b *os.File) bool {
	first, firstErr := a.Stat()
	second, secondErr := b.Stat()
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// untilSilent reads a pipe to its end, however slowly that is shown. Once the command has exited it gives up on
// a silent pipe, which only a process that escaped can keep open.
type untilSilent struct {
	pipe   *os.File
	exited <-chan struct{}
}

func (u untilSilent) Read(buffer []byte) (int, error) {
	select {
	case <-u.exited:
		_ = u.pipe.SetReadDeadline(time.Now().Add(grace))
	default:
	}
	return u.pipe.Read(buffer)
}
