package engine

import (
	"os"
	"sync"
)

// HeapReserve is how many bytes of heap an engine's process sets aside.
const HeapReserve = 96 << 20

// reserveHeap allocates memory that is never touched. That costs nothing, and spaces out garbage collections
// while the heap is small. A high GOGC would too, and then multiply the heap of a large scenario.
var reserveHeap = sync.OnceValue(func() []byte {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	return make([]byte, HeapReserve)
})
