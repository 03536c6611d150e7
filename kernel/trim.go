package kernel

import (
	"time"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// trimEvery is how long memory stays unused, at least, before frames give it back.
const trimEvery = 10 * time.Second

// Trim gives back the memory that the world keeps for later tasks. Frames do that by themselves, so
// Trim is for a world whose time stands still, such as a manual one that nobody steps. Call it
// between frames. It costs a step for each 64 tasks that the world has held at once, and after a
// peak one for each root, variable and owner.
func (w *World) Trim() {
	if w.tape.Records() {
		defer w.record(callTrim, 0).End()
	}
	w.phase.enter()
	// A trim keeps what was needed since the one before.
	w.trim()
	w.trim()
	w.phase.exit()
}

func (w *World) trimIfDue() {
	if now := w.clocks.Now(clock.Unscaled); !now.Before(w.nextTrim) {
		w.nextTrim = now.Add(w.clocks.Rate().Of(trimEvery))
		w.trim()
	}
}

func (w *World) trim() {
	pooled := w.nodes.Pooled()
	w.nodes.Trim()
	w.extras.trim()
	w.scopes.trim()
	w.clocks.Trim()
	w.variables.Trim()
	// A steady load keeps its buffers: they go only when the pool has shrunk by half.
	if released := pooled - w.nodes.Pooled(); released <= spare.Kept || released < w.nodes.Live()+w.nodes.Pooled() {
		return
	}
	w.clocks.Shrink()
	w.passes.Shrink()
	w.variables.Shrink()
	w.signals.Shrink()
	w.spawns.shrink()
	w.tallies, w.methods.parked = spare.Map(w.tallies), spare.Map(w.methods.parked)
	w.methods.serves, w.handoffs.tasks = spare.Map(w.methods.serves), spare.Slice(w.handoffs.tasks)
	for _, o := range w.Owners() {
		o.shrink()
	}
	w.Self().shrink()
}

func (o *Owner) shrink() {
	o.roots.shrink(o.world)
	o.scopes.shrink()
	o.work.shrink()
	o.timers.shrink()
	o.world.nodes.Shrink(&o.holders)
}
