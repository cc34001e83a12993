package bridge

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// How many beats a step may take. Computing is counted in processor time, so load does not matter.
const (
	computingBeats = 15
	blockedBeats   = 5
	silentBeats    = 60
)

// Process is the bridge's end of one process.
type Process struct {
	bridge    *Bridge
	agent     int
	outputs   [2]output
	inherited []*os.File
	buffer    [32 << 10]byte
}

type output struct {
	fd   int
	sink io.Writer
}

// Close frees what Attach made. Run does so too.
func (p *Process) Close() {
	p.closeInherited()
	closeFD(&p.agent)
	for i := range p.outputs {
		closeFD(&p.outputs[i].fd)
	}
}

func (p *Process) closeInherited() {
	for _, file := range p.inherited {
		_ = file.Close()
	}
	p.inherited = nil
}

// ask sends the agent a message, and waits until the program is idle.
func (p *Process) ask(message any) (answer report, err error) {
	encoded, err := binary.Append(nil, binary.NativeEndian, message)
	if err != nil {
		return answer, err
	}
	if _, open := write(p.agent, encoded); !open {
		return answer, errEnded
	}
	beat := p.bridge.beat
	var firstCPU time.Duration
	for stuck := 0; ; p.bridge.bubble.Progress() {
		if answer, err = p.awaitReport(); err != nil || answer.State == idle {
			return answer, err
		}
		text := string(bytes.TrimRight(answer.Text[:], "\x00"))
		if firstCPU = cmp.Or(firstCPU, answer.CPU); answer.State == blocked {
			stuck++
		}
		switch {
		case answer.State == unfit:
			return answer, errors.New(text)
		case stuck >= blockedBeats:
			return answer, fmt.Errorf("waited for %v in a system call or in C, in the goroutine of %s", blockedBeats*beat, text)
		case answer.CPU-firstCPU >= computingBeats*beat:
			return answer, fmt.Errorf("computed for %v without a pause, in the goroutine of %s", computingBeats*beat, cmp.Or(text, "a timer"))
		}
	}
}

// awaitReport reads what the process prints meanwhile, since a full pipe would block it.
func (p *Process) awaitReport() (answer report, err error) {
	b := p.bridge
	encoded := make([]byte, binary.Size(answer))
	for got, silence := 0, realNow(); got < len(encoded); {
		listeners := b.openListeners()
		fds := []int{p.agent, p.outputs[0].fd, p.outputs[1].fd}
		for _, l := range listeners {
			fds = append(fds, l.fd, l.tcp)
		}
		ready := readable(fds, b.beat)
		for i, l := range listeners {
			if ready[3+2*i] {
				b.accept(l)
			}
			if ready[4+2*i] {
				return answer, errors.New("is started by a command in which another process calls the API or a mock")
			}
		}
		if ready[1] || ready[2] {
			p.readOutputs()
		}
		if ready[0] {
			n, open := read(p.agent, encoded[got:])
			if got += n; !open {
				return answer, errEnded
			}
		} else if waited := realNow() - silence; waited > silentBeats*b.beat {
			return answer, fmt.Errorf("did not answer for %v", silentBeats*b.beat)
		} else if waited > b.beat {
			b.bubble.Progress()
		}
	}
	// What was printed before the report may have come after the pipes were looked at.
	p.readOutputs()
	_, err = binary.Decode(encoded, binary.NativeEndian, &answer)
	return answer, err
}

func (p *Process) readOutputs() {
	// A pipe holds less than this many buffers, and a program may print for ever.
	const mostReads = 64
	for i := range p.outputs {
		out := &p.outputs[i]
		for range mostReads {
			n, open := read(out.fd, p.buffer[:])
			if !open {
				closeFD(&out.fd)
			}
			if n == 0 {
				break
			}
			_, _ = out.sink.Write(p.buffer[:n])
		}
	}
}
