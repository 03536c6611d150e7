// Package capacity shares out what all the worlds of a process draw on: memory, processors and the
// count of tasks. It holds each player to its quotas.
package capacity

import (
	"runtime"
	"sync/atomic"

	"github.com/frametide/frametide/server/internal/limits"
)

// Shared is all of it, for one server.
type Shared struct {
	Memory *Memory
	Quotas *Quotas
	Budget *Budget
	Lanes  Lanes
	// Tasks counts those of all worlds. Each world adds its own change when it flushes its events.
	Tasks atomic.Int64
}

// NewShared makes a Shared. Close its Memory after the last use.
func NewShared(inForce *limits.Limits, cache Cache) *Shared {
	// One processor is left to the transport, and to the worlds that have little to do.
	processors := max(runtime.GOMAXPROCS(0)-1, 1)
	memory := NewMemory(inForce.MemoryBytes, cache)
	return &Shared{Memory: memory, Quotas: newQuotas(inForce.Quotas, memory), Budget: newBudget(processors), Lanes: newLanes(processors)}
}
