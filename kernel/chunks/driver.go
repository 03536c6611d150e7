package chunks

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/fifo"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
	"github.com/frametide/frametide/kernel/chunks/internal/workers"
)

// Driver is the kernel.Driver of one chunk world.
type Driver struct {
	engine *Engine
	config Config
	// frame counts pumps. No frame is skipped while anything depends on it.
	frame uint64

	source   source
	cache    cache
	finished finished
	inFlight int // works that have been launched, and not settled or dropped
	// onWorkerJob is read by workers.
	onWorkerJob atomic.Pointer[func(WorkerJob)]

	jobs   map[kernel.Job]*job
	owners map[*kernel.Owner]*owner
	// Owners with tasks to advance are in turns or, once they can do no more in this frame,
	// in resting.
	turns, resting fifo.Queue[*owner]
	// The jobs that have had a turn in this frame, and those of them that can do no more.
	visited, rested []*job

	views []*view
	// unreadNews counts the places in news that views have yet to look at.
	unreadNews int

	// revision numbers the last edit that was applied.
	revision  uint64
	materials Materials
	editing   editing
	saving    saving
}

// NewDriver opens a chunk world.
func (e *Engine) NewDriver(config Config) (*Driver, error) {
	saved, err := e.openSaved(config)
	if err != nil {
		return nil, err
	}
	if saved != nil && saved.Header.TerrainVersion != terrain.Version {
		return nil, fmt.Errorf("it was saved on terrain version %d, and this build has version %d; use a newer one",
			saved.Header.TerrainVersion, terrain.Version)
	}
	return newDriver(e, config, terrain.New(config.Terrain, config.Seed), saved), nil
}

// newDriver makes a world of generated chunks, with edits kept in memory if saved is nil.
func newDriver(e *Engine, config Config, generator generator, saved *store.Opened) *Driver {
	config.FrameRate = cmp.Or(config.FrameRate, 60)
	d := &Driver{
		engine: e, config: config,
		source:    source{generator: generator},
		cache:     cache{regions: map[Pos]*region{}},
		finished:  finished{signal: make(chan struct{}, 1)},
		jobs:      map[kernel.Job]*job{},
		owners:    map[*kernel.Owner]*owner{},
		materials: slices.Clone(terrain.Colors[:]),
	}
	editors := d.newGroup(e.pool)
	d.editing = editing{small: editors.NewQueue(), large: editors.NewQueue(), locks: map[Pos]*batch{}}
	if saved != nil {
		d.config.SavedAs = saved.Name
		d.source.store, d.revision, d.materials = saved.World, saved.Header.Revision, append(d.materials, saved.Header.Colors...)
		d.saving = saving{queue: d.newGroup(e.savers).NewQueue(), cells: map[Pos]*cell{}, revision: d.revision}
	}
	return d
}

func (d *Driver) newGroup(pool *workers.Pool) *workers.Group { return pool.NewGroup(d.finished.fail) }

// Close saves the edits that are applied and not yet saved, and gives back the world's share
// of the memory cap. Close the kernel's world first.
func (d *Driver) Close() error {
	d.editing.small.Clear()
	d.editing.large.Clear()
	d.engine.cacheBytes.Add(-int64(d.cache.countedBytes))
	d.cache.countedBytes = 0
	return d.saveRest()
}

// Check implements kernel.Driver.
func (d *Driver) Check(_ *kernel.Owner, r kernel.Request) *kernel.Problem {
	if _, ours := r.(request); !ours {
		return invalid(r.Kind(), "is not a task of the chunk driver")
	}
	return nil
}

// Start implements kernel.Driver.
func (d *Driver) Start(handle kernel.Job, r kernel.Request) *kernel.Problem {
	j := d.newJob(handle)
	problem := r.(request).start(j)
	if problem != nil {
		j.forget()
	}
	return problem
}

// Cancel implements kernel.Driver.
func (d *Driver) Cancel(handle kernel.Job) { d.jobs[handle].forget() }

// WaitingFor implements kernel.Driver.
func (d *Driver) WaitingFor(handle kernel.Job) string { return d.jobs[handle].task.waitingFor() }

// Pump implements kernel.Driver. It panics if a worker of this world has.
func (d *Driver) Pump() (busy bool) {
	d.frame++
	d.settleFinished()
	d.pumpEdits()
	d.takeTurns()
	d.evict()
	return d.turns.Len()+d.resting.Len()+d.inFlight+d.cache.recent.Len() > 0 || d.editing.busy() || d.unsaved()
}

// The names of the driver's figures in a kernel.Report.
const (
	// ResidentChunks counts the chunks whose cubes are in memory.
	ResidentChunks = "resident_chunks"
	// PinnedChunks counts those that work in flight or an unsaved edit keeps there.
	PinnedChunks = "pinned_chunks"
)

// Gauges implements kernel.Gauger.
func (d *Driver) Gauges(report map[string]uint64) {
	report[ResidentChunks], report[PinnedChunks] = uint64(d.cache.resident), uint64(d.cache.pinned)
}

// budget bounds one part of what a real-time frame does for chunks. A manual frame is
// bounded by counts alone, so that it does the same on any machine.
type budget struct {
	steps    int
	deadline time.Time
}

const (
	stepsPerFrame = 16_384
	// stepsPerLook is how often the clock is read, which costs as much as a step.
	stepsPerLook = 16
)

// newBudget allows a share of the period, at most that of a 60 Hz frame.
func (d *Driver) newBudget(share time.Duration) *budget {
	if d.config.Manual {
		return nil
	}
	return &budget{stepsPerFrame, time.Now().Add(time.Second / time.Duration(max(d.config.FrameRate, 60)) / share)}
}

// spend takes some steps, and reports false if the budget was used up already.
func (b *budget) spend(steps int) bool {
	if b == nil {
		return true
	}
	if b.steps <= 0 {
		return false
	}
	before := b.steps
	if b.steps -= steps; before/stepsPerLook != b.steps/stepsPerLook && time.Now().After(b.deadline) {
		b.steps = 0
	}
	return true
}
