package engine

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// HeapReserve is how many bytes of heap an engine's process sets aside.
const HeapReserve = 96 << 20

// A heap of largeHeap bytes may grow by largeHeapGrowth percent between collections, where Go would let it double.
const largeHeap, largeHeapGrowth = 640 << 20, 50

// tuneHeap allocates memory that is never touched. That costs nothing, and spaces out garbage collections
// while the heap is small. A high GOGC would too, and then multiply the heap of a large scenario.
var tuneHeap = sync.OnceValue(func() []byte {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	limitGrowth(nil)
	return make([]byte, HeapReserve)
})

// limitGrowth is called again after each collection. While the heap is large, usual is the setting to go back to.
func limitGrowth(usual *int) {
	switch large := LiveHeap() >= largeHeap; {
	case large && usual == nil:
		usual = new(debug.SetGCPercent(largeHeapGrowth))
	case !large && usual != nil:
		debug.SetGCPercent(*usual)
		usual = nil
	}
	runtime.AddCleanup(new(*byte), limitGrowth, usual)
}

// LiveHeap returns the bytes that the last collection kept.
func LiveHeap() uint64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return live[0].Value.Uint64()
}
