package chunks

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
	"github.com/frametide/frametide/kernel/chunks/internal/save"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// Driver is the kernel.Driver of one chunk world. It is a kernel.Tender too: between frames it
// evicts what the engine has no room for, lets go of work whose tasks have ended, and saves the kernel's state.
type Driver struct {
	engine *Engine
	config Config
	// materials lacks the colours that scenes add, which the editor's table has.
	materials *material.Table
	// stopReads ends the world's calls of its generator and its store, but for commits.
	stopReads context.CancelFunc
	// frame counts the calls of Pump. It lags behind the kernel's frame, which also counts those that are skipped.
	frame uint64
	loop  kernel.Loop

	jobs      *jobTable
	tracker   *work.Tracker
	cache     *cache.Cache
	scheduler *schedule.Scheduler
	viewers   *viewers
	editor    *editor
}

// graceSeconds is how long the cache keeps what is not used.
const graceSeconds = 30

// NewDriver opens a chunk world.
func (e *Engine) NewDriver(config Config) (*Driver, error) {
	if err := cmp.Or(material.Check(config.Materials), config.checkGenerator()); err != nil {
		return nil, err
	}
	saved, err := e.openSaved(config)
	if err != nil {
		return nil, err
	}
	if saved != nil && config.Generator == nil && saved.Header.TerrainVersion != terrain.Version {
		return nil, fmt.Errorf("it was saved on terrain version %d, and this build has version %d; use a newer one",
			saved.Header.TerrainVersion, terrain.Version)
	}
	return newDriver(e, config, terrain.New(config.Terrain, config.Seed), saved), nil
}

// newDriver makes a world of generated chunks, with edits kept in memory if saved is nil.
func newDriver(e *Engine, config Config, generator cache.Generator, saved *store.Opened) *Driver {
	config.FrameRate = cmp.Or(config.FrameRate, 60)
	d := &Driver{engine: e, config: config, scheduler: schedule.New(config.Manual), viewers: &viewers{}}
	d.materials = material.NewTable(terrain.Materials, config.Materials)
	d.tracker = work.NewTracker(config.Manual, func() { d.cache.MakeRoom() })
	queues := work.Queues{
		Read:    e.storeReaders.NewQueue(e.readsPerWorld, d.tracker.Fail),
		Compute: e.workers.NewQueue(0, d.tracker.Fail),
	}

	source, maxBytes := cache.Source{Generator: generator}, e.limits.CacheBytes
	source.Context, d.stopReads = context.WithCancel(context.Background())
	if saved != nil {
		source.Store = saved.World
	}
	if config.Generator != nil {
		shared := e.generators.Named(config.GeneratorName)
		source.Generator, source.Caller = nil, shared.NewCaller(config.Generator.withSeed(config.Seed))
		queues.Fetch = shared.Pool.NewQueue(e.readsPerWorld, d.tracker.Fail)
	}
	d.jobs = newJobTable(queues, e.workers.NewQueueInLine(d.tracker.Fail))
	if config.Manual {
		// If its loop never calls Tend it evicts only while it is stepped, so it may not have all the room.
		maxBytes /= 4
	}
	d.cache = cache.New(cache.Config{
		Source: source, Tracker: d.tracker, Room: e.room, GraceFrames: uint64(graceSeconds * config.FrameRate), MaxBytes: maxBytes,
		Transparent: d.materials.TransparentSet(),
	})

	d.editor = &editor{
		limits: &e.limits, memoryIsFull: config.MemoryIsFull, tracker: d.tracker, cache: d.cache, viewers: d.viewers,
		materials: d.materials,
		scenes:    scenes{files: e.fileReaders.NewQueue(e.readsPerWorld, d.tracker.Fail)},
	}
	if saved != nil {
		d.editor.open(&saved.Header, save.New(save.Config{
			World: saved, Journal: config.Journal, Cache: d.cache, Tracker: d.tracker, Logger: e.logger, Counts: &e.commits, RetryFrames: uint64(config.FrameRate),
		}))
	}
	return d
}

// Close stops the world's work, gives back its memory, and saves the changes that are applied and
// not yet saved. It waits for nothing but two commits at most. Close the kernel's world first.
func (d *Driver) Close() error {
	d.stopReads()
	d.jobs.abandonAll()
	d.cache.Close()
	return d.Flush()
}

// Check implements kernel.Driver.
func (d *Driver) Check(owner *kernel.Owner, r kernel.Request) *kernel.Problem {
	if _, ours := r.(request); !ours {
		return invalid(r.Kind(), "is not a task of the chunk driver")
	}
	if _, moves := r.(moveRequest); moves && owner.ID() == 0 {
		return invalid(r.Kind(), "may not be in a spawn, since it is about a client's own view")
	}
	return nil
}

// Start implements kernel.Driver.
func (d *Driver) Start(handle kernel.Job, r kernel.Request) *kernel.Problem {
	d.catchUp()
	j := d.jobs.add(handle)
	problem := r.(request).start(d, j)
	if problem != nil {
		j.forget()
	}
	return problem
}

// Cancel implements kernel.Driver.
func (d *Driver) Cancel(handle kernel.Job) {
	d.catchUp()
	d.jobs.get(handle).forget()
	d.scheduler.Sweep()
	d.endSleep()
}

// WaitingFor implements kernel.Driver.
func (d *Driver) WaitingFor(handle kernel.Job) string { return d.jobs.get(handle).task.waitingFor() }

// Attach implements kernel.Tender.
func (d *Driver) Attach(loop kernel.Loop) {
	d.loop = loop
	d.tracker.Attach(loop)
}

// Tend implements kernel.Tender. It panics if a worker of this world has.
func (d *Driver) Tend() {
	d.catchUp()
	collected := d.tracker.Collect()
	if collected {
		d.endSleep()
	}
	if d.editor.saver != nil {
		d.editor.saver.Tend()
	}
	d.cache.MakeRoom()
}

// Pump implements kernel.Driver. It panics if a worker of this world has.
func (d *Driver) Pump() (busy bool) {
	const editsShare, deliveriesShare = 12, 6
	d.frame++
	d.catchUp()
	d.tracker.Collect()
	d.editor.pump(d.newBudget(editsShare))
	if d.scheduler.Busy() && !d.tracker.Interrupted() {
		d.scheduler.Run(d.newBudget(deliveriesShare))
	}
	d.cache.EndFrame()
	return d.needsNextFrame()
}

// newBudget allows a share of the period, at most that of a 60 Hz frame. A manual frame is bounded
// by counts alone, so that it does the same on any machine.
func (d *Driver) newBudget(share time.Duration) schedule.Budget {
	if d.config.Manual {
		return schedule.Unlimited()
	}
	return schedule.Timed(time.Second / time.Duration(max(d.config.FrameRate, 60)) / share)
}

// The names of the driver's figures in a kernel.Report.
const (
	// ResidentChunks counts the chunks whose cubes are in memory.
	ResidentChunks = "resident_chunks"
	// PinnedChunks counts those that work in flight or an unsaved edit keeps there.
	PinnedChunks = "pinned_chunks"
	// CacheBytes is the memory of the chunks and meshes that the world could evict.
	CacheBytes = "cache_bytes"
	// UnsavedBytes is the memory of the edited chunks that are not on disk, which it cannot.
	UnsavedBytes = "unsaved_bytes"
)

// Gauges implements kernel.Gauger.
func (d *Driver) Gauges(report map[string]uint64) {
	u := d.cache.Usage()
	report[ResidentChunks], report[PinnedChunks] = uint64(u.ResidentChunks), uint64(u.PinnedChunks)
	report[CacheBytes], report[UnsavedBytes] = uint64(u.EvictableBytes), uint64(u.UnsavedBytes)
}
