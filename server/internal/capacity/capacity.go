// Package capacity shares out what all the worlds of a process draw on: memory, processors and the
// count of tasks.
package capacity

import (
	"runtime"
	"sync/atomic"
)

// Shared is all of it, for one server.
type Shared struct {
	Memory *Memory
	Budget *Budget
	Lanes  Lanes
	// Tasks counts those of all worlds. Each world adds its own change when it flushes its events.
	Tasks atomic.Int64
}

// NewShared makes a Shared. Close its Memory after the last use.
func NewShared(memoryLimitBytes int, cache Cache) *Shared {
	// One processor is left to the transport, and to the worlds that have little to do.
	processors := max(runtime.GOMAXPROCS(0)-1, 1)
	return &Shared{Memory: NewMemory(memoryLimitBytes, cache), Budget: NewBudget(processors), Lanes: NewLanes(processors)}
}
