package bridge

import (
	"math"
	"time"
)

// These and the messages are repeated in internal/launch/gobuild/overlay/runtime.go.txt.
const (
	folderVariable = "REHEARSE_CLOCK"
	agentSocket    = 17
	magic          = 0x72656865617273

	never = math.MaxInt64
)

type state int64

const (
	idle state = iota + 1
	// computing and blocked come once a beat, for as long as the program is not idle.
	computing
	blocked
	unfit
)

// hello is the first step.
type hello struct {
	Magic, Now   int64
	Rapid        time.Duration
	SilenceRatio int64
	Beat         time.Duration
	// Renewer is the function that pauses between the renewals of a lease. A goroutine whose name
	// begins with Watcher is idle while it is in a system call.
	Renewer, Watcher [128]byte
	// A ticker that one of Housekeepers starts fires only when the program is woken for something else.
	Housekeepers [6]struct{ Package, Function [64]byte }
}

// housekeepers are the functions of libraries whose tickers only refresh a gauge, flush a log or back up
// an exact timer. A priority queue's other tickers are its requeues.
var housekeepers = [...]struct{ pkg, function string }{
	{"k8s.io/client-go/util/workqueue.", ".updateUnfinishedWorkLoop"},
	{"k8s.io/client-go/util/workqueue.", ".newDelayingQueue"},
	{"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue.", ".updateUnfinishedWorkLoop"},
	{"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue.", ".logState"},
	{"k8s.io/klog/v2.", "(*flushDaemon).run"},
}

// step has the program run until it is idle at a time, which is in Unix nanoseconds as all are.
type step struct{ Now, HoldRenewals int64 }

type report struct {
	State state
	CPU   time.Duration
	// WriteBlocked is 1 if a goroutine found a socket full during the step.
	WriteBlocked          int64
	Wakeups, RapidWakeups int64
	// These say when each sort of timer is next due. LatestTick is how long the tickers can be put
	// off, going by how long each has been silent.
	Exact, Rapid, Renewal, Tick, LatestTick int64
	// Text names a goroutine or, for unfit, says what the program does.
	Text [176]byte
}

func newHello(now time.Time, beat time.Duration, shortcuts bool) hello {
	h := hello{Magic: magic, Now: now.UnixNano(), Rapid: rapidSpan, SilenceRatio: silenceRatio, Beat: beat}
	copy(h.Renewer[:], "k8s.io/client-go/tools/leaderelection.(*LeaderElector).renew")
	// On macOS, the watcher of a webhook's certificate waits in kevent for ever.
	copy(h.Watcher[:], "github.com/fsnotify/fsnotify.")
	for i := 0; shortcuts && i < len(housekeepers); i++ {
		copy(h.Housekeepers[i].Package[:], housekeepers[i].pkg)
		copy(h.Housekeepers[i].Function[:], housekeepers[i].function)
	}
	return h
}
