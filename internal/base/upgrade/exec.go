package upgrade

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"

	"github.com/rehearse/rehearse/internal/base/httpbody"
)

// Command is what a command in a pod does.
type Command struct {
	Stdout, Stderr string
	ExitCode       int
	// Hangs never ends it, and Cut closes the connection before its exit code.
	Hangs, Cut bool
	// OnInput is given its standard input, which may be empty, before any output is sent.
	OnInput func(string)
}

// inputPause ends an input that stays open. Before version 5, a WebSocket cannot close one.
const inputPause = time.Second

// wanted says which streams the client asked for.
type wanted struct{ stdin, stdout, stderr, tty bool }

// streams are those of one exec. Any but status may be nil.
type streams struct {
	stdin                  io.Reader
	stdout, stderr, status io.Writer
	// statusAsText is for the first WebSocket protocol, which has no exit code.
	statusAsText bool
	// finish ends the output in good order.
	finish func()
}

// Exec answers a request to pods/exec, over SPDY or WebSocket, as a kubelet does.
func Exec(request *http.Request, command Command) (*http.Response, error) {
	query := request.URL.Query()
	isSet := func(name string) bool {
		set, _ := strconv.ParseBool(query.Get(name)) // What is missing is false.
		return set
	}
	want := wanted{stdin: isSet("stdin"), stdout: isSet("stdout"), stderr: isSet("stderr") && !isSet("tty"), tty: isSet("tty")}
	open := openSPDY
	if IsWebSocket(request) {
		open = openWebSocket
	}
	return roundTrip(request, func(w http.ResponseWriter, request *http.Request) {
		if s, opened := open(w, request, want); opened {
			command.run(request.Context(), s, want.tty)
		}
	})
}

func (c Command) run(ctx context.Context, s streams, tty bool) {
	var input string
	if s.stdin != nil {
		input = readInput(ctx, s.stdin)
	}
	c.OnInput(input)
	if tty {
		c.Stdout += c.Stderr
	}
	send(s.stdout, c.Stdout)
	send(s.stderr, c.Stderr)
	switch {
	case c.Hangs:
		<-ctx.Done()
	case !c.Cut:
		send(s.status, c.status(s.statusAsText))
		s.finish()
	}
}

// send writes in pieces, since clients limit the size of a frame.
func send(to io.Writer, text string) {
	for to != nil && text != "" {
		n, err := io.WriteString(to, text[:min(len(text), 32<<10)])
		if err != nil {
			return
		}
		text = text[n:]
	}
}

func (c Command) status(asText bool) string {
	status := metav1.Status{Status: metav1.StatusSuccess}
	if c.ExitCode != 0 {
		status = metav1.Status{
			Status: metav1.StatusFailure, Reason: remotecommand.NonZeroExitCodeReason,
			Message: fmt.Sprintf("command terminated with non-zero exit code: exit status %d", c.ExitCode),
			Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: remotecommand.ExitCodeCauseType, Message: strconv.Itoa(c.ExitCode)}}},
		}
	}
	if asText {
		return status.Message
	}
	encoded, _ := json.Marshal(status) // A Status always encodes.
	return string(encoded)
}

// readInput returns what comes before the input ends or pauses, up to the limit on a body. The rest is discarded.
func readInput(ctx context.Context, from io.Reader) string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pieces := make(chan []byte)
	go func() {
		defer close(pieces)
		for {
			piece := make([]byte, 32<<10)
			n, err := from.Read(piece)
			select {
			case pieces <- piece[:n]:
			case <-ctx.Done():
			}
			if err != nil {
				return
			}
		}
	}()
	var input []byte
	for {
		select {
		case piece, open := <-pieces:
			if !open {
				return string(input)
			}
			input = append(input, piece[:min(len(piece), httpbody.Limit-len(input))]...)
		case <-time.After(inputPause):
			return string(input)
		}
	}
}
