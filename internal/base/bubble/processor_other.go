//go:build !unix

package bubble

import "time"

// processorTime takes the process to compute all the time.
func processorTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
