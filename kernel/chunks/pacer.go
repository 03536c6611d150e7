package chunks

import (
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/memory"
)

// pacer is what long work for one task calls as it goes, on a worker. It runs the work in slices,
// reserves what the work allocates, and says when it must stop.
type pacer struct {
	// worker is nil if the work yields by itself.
	worker *workers.Worker
	memory *memory.Reservation
	// problem is why the work must stop.
	problem *kernel.Problem
}

// proceed is an edits.Proceed.
func (p *pacer) proceed(grownBytes int) bool {
	if p.problem == nil && grownBytes > 0 {
		p.problem = p.memory.Reserve(grownBytes)
	}
	if p.problem == nil && p.worker != nil && !p.worker.Yield() {
		p.problem = stopped()
	}
	if p.problem == nil {
		p.problem = p.memory.Abandoned()
	}
	return p.problem == nil
}

func stopped() *kernel.Problem {
	return &kernel.Problem{Reason: kernel.ReasonOwnerLeft, Message: "the engine closed before the work was done"}
}
