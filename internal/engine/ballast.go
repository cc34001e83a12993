package engine

import (
	"os"
	"sync"
)

// HeapReserve is how many bytes of heap an engine's process sets aside.
const HeapReserve = 96 << 20

// ballast is never touched, so it costs no memory, but it spaces out collections while the heap is
// small. A high GOGC would do the same, and then multiply the heap of a large scenario.
var ballast = sync.OnceValue(func() []byte {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	return make([]byte, HeapReserve)
})
