package bubble

import (
	"bytes"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
)

const bubbleTag = ", synctest bubble "

// ID identifies the caller's bubble. It is "" outside any.
func ID() string {
	var buffer [128]byte
	header, _, _ := bytes.Cut(buffer[:runtime.Stack(buffer[:], false)], []byte("\n"))
	return bubbleIn(string(header))
}

func bubbleIn(header string) string {
	_, rest, _ := strings.Cut(header, bubbleTag)
	return rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
}

// goroutine is one entry of the runtime's stack dump.
type goroutine struct {
	state  string
	bubble string
	// frames holds two lines a call: the function, then its place.
	frames []string
}

func snapshot() []goroutine {
	buffer := make([]byte, 1<<18)
	length := runtime.Stack(buffer, true)
	for length == len(buffer) {
		buffer = make([]byte, 4*len(buffer))
		length = runtime.Stack(buffer, true)
	}
	var all []goroutine
	for dump := range strings.SplitSeq(strings.TrimSpace(string(buffer[:length])), "\n\n") {
		lines := strings.Split(dump, "\n")
		_, state, _ := strings.Cut(lines[0], "[")
		if end := strings.IndexAny(state, ",]"); end >= 0 {
			state = state[:end]
		}
		all = append(all, goroutine{state: state, bubble: bubbleIn(lines[0]), frames: lines[1:]})
	}
	return all
}

func (g goroutine) durable() bool { return strings.Contains(g.state, "(durable)") }

func (g goroutine) computing() bool {
	return slices.ContainsFunc([]string{"running", "runnable", "preempted", "copystack", "GC "}, func(state string) bool {
		return strings.HasPrefix(g.state, state)
	})
}

func (g goroutine) active() bool { return g.computing() || strings.HasPrefix(g.state, "syscall") }

// plumbing marks the frames that say nothing about whose goroutine it is.
var plumbing = []string{"runtime.", "internal/", "sync.", "time.", "testing", "net.", "k8s.io/apimachinery/pkg/util/wait."}

// String names the innermost call that is not plumbing. It is "" when there is none.
func (g goroutine) String() string {
	for frame := range slices.Chunk(g.frames, 2) {
		function := strings.TrimPrefix(frame[0], "created by ")
		if len(frame) < 2 || slices.ContainsFunc(plumbing, func(prefix string) bool { return strings.HasPrefix(function, prefix) }) {
			continue
		}
		if arguments := strings.LastIndex(function, "("); strings.HasSuffix(function, ")") {
			function = function[:arguments]
		}
		function, _, _ = strings.Cut(function, " in goroutine ")
		place, _, _ := strings.Cut(strings.TrimSpace(frame[1]), " +0x")
		if strings.Contains(function, "/base/bubble.Run") || strings.Contains(function, "/base/bubble.(") {
			return ""
		}
		return fmt.Sprintf("%s [%s] at %s", function, strings.TrimSuffix(g.state, " (durable)"), place)
	}
	return ""
}

func describe(goroutines []goroutine) string {
	const most = 5
	var names []string
	for _, g := range goroutines {
		if name := g.String(); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	if len(names) == 0 {
		return fmt.Sprintf("%d unnamed goroutines", len(goroutines))
	}
	return strings.Join(names, "; ")
}

// OthersAtWork reports whether any goroutine but the caller is running or ready to.
func OthersAtWork() bool {
	samples := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}, {Name: "/sched/goroutines/running:goroutines"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()+samples[1].Value.Uint64() > 1
}
