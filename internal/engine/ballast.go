package engine

import (
	"os"
	"sync"
)

// ballast is never touched, so it costs no memory, but it spaces out collections while the heap is
// small. A high GOGC would do the same, and then multiply the heap of a large scenario.
var ballast = sync.OnceValue(func() []byte {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	return make([]byte, 96<<20)
})
