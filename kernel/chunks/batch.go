package chunks

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/memory"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// batch is edits that one worker builds, each on the result of those before it. So a
// thousand edits of one chunk take one frame and not a thousand.
type batch struct {
	inBatches list.Node[batch]
	// author is the owner of the first edit, in whose queue the batch waits.
	author *owner
	// open says that small edits may join, which they can until it is launched.
	open  bool
	edits []*edit
	// live counts the edits that are neither applied nor ended.
	live                       int
	chunks, pairs, commitTasks int // summed over the edits
	// cells are the chunks as they were. They stay pinned until the batch is applied.
	cells   []*cache.Cell
	build   *build
	request *work.Request
}

// What a batch of small edits may have. It is applied in one frame, and its first edit waits for its last.
const batchChunks, batchPairs, batchCommitTasks = 2048, 4096, 8192

func newBatch(first *edit) *batch { return &batch{author: first.owner, open: first.size == smallEdit} }

func (b *batch) takes(e *edit) bool {
	return b.open && e.size == smallEdit && b.chunks+len(e.change.Chunks()) <= batchChunks &&
		(b.pairs+e.pairs <= batchPairs && b.commitTasks+e.CommitTasks() <= batchCommitTasks || e.editor.tracker.Manual())
}

func (b *batch) locking() bool { return len(b.cells) > 0 }

func (b *batch) waitingFor() string {
	switch resource := b.request.WaitingFor(); resource {
	case "":
		return "a frame with time to apply it"
	case work.ForWorker:
		return "a worker to build its chunks"
	default:
		return resource + ", to read its chunks"
	}
}

// batches are those of a world, from their first edit until they are applied.
type batches struct {
	launched list.List[batch]
	locks    locks
}

// lockerOf returns a batch that has locked some of the chunks, if any has, and whether another has too.
func (bs *batches) lockerOf(chunks []Pos) (locker *batch, several bool) {
	for _, chunk := range chunks {
		b := bs.locks.holder(chunk)
		if b != nil && locker != nil && b != locker {
			return locker, true
		}
		locker = cmp.Or(locker, b)
	}
	return locker, false
}

func (bs *batches) add(b *batch, e *edit, c *cache.Cache) {
	e.batch, b.edits = b, append(b.edits, e)
	b.live++
	b.chunks += len(e.change.Chunks())
	b.pairs += e.pairs
	b.commitTasks += e.CommitTasks()
	b.cells = slices.Grow(b.cells, len(e.change.Chunks()))
	for _, chunk := range e.change.Chunks() {
		if bs.locks.holder(chunk) == nil {
			bs.locks.lock(chunk, b)
			cell := c.Cell(chunk)
			c.Pin(cell)
			b.cells = append(b.cells, cell)
		}
	}
}

func (bs *batches) launch(b *batch, tracker *work.Tracker, c *cache.Cache) {
	first := b.edits[0]
	b.open, b.build = false, &build{cells: b.cells, parts: make([]part, len(b.edits))}
	for i, e := range b.edits {
		b.build.parts[i] = part{change: e.change, memory: &e.memory, doubted: e.doubted}
	}
	if first.size == largeEdit {
		b.build.loading.memory = &first.memory
	}
	b.request = tracker.Launch(work.Spec{Kind: "edit", Inputs: c.Inputs(b.cells, b.build.load), Compute: b.build.run}).Request(first.queues())
	bs.launched.PushBack(&b.inBatches, b)
}

// leave notes that one of a batch's edits is applied, has ended, or goes to another batch. After the
// last, the batch is dropped, and its chunks are unlocked.
func (bs *batches) leave(b *batch, c *cache.Cache) {
	b.live--
	if b.live > 0 {
		return
	}
	b.build.dropped.Store(true)
	b.request.Cancel()
	for _, cell := range b.cells {
		bs.locks.unlock(cell.Pos())
		c.Unpin(cell)
	}
	bs.launched.Remove(&b.inBatches)
	*b = batch{}
}

// build is a batch as its worker sees it.
type build struct {
	cells   []*cache.Cell
	parts   []part
	dropped atomic.Bool
	// loading charges a large edit for its chunks as they are loaded.
	loading pacer
	// ran says that the cells were loaded, so that the parts have results.
	ran bool
}

// part is one edit of a build, and what the worker made of it.
type part struct {
	change  edits.Edit
	memory  *memory.Reservation
	doubted bool

	changes []edits.Change
	places  []changedPlace
	bounds  plan.Box
	// unread is why a chunk could not be read, and problem why else the edit failed.
	unread  error
	problem *kernel.Problem
}

func (b *build) load(sizeBytes int) bool {
	return !b.dropped.Load() && (b.loading.memory == nil || b.loading.proceed(sizeBytes))
}

// builders are kept because each takes 32 KiB, which is twenty times what a dig leaves.
var builders = sync.Pool{New: func() any { return new(edits.Builder) }}

func (b *build) run(w *workers.Worker) {
	b.ran = true
	current, unread := make(map[Pos]*voxel.Chunk, len(b.cells)), map[Pos]error{}
	for _, cell := range b.cells {
		cubes, err := cell.Content()
		current[cell.Pos()] = cubes
		if err != nil {
			unread[cell.Pos()] = err
		}
	}
	builder := builders.Get().(*edits.Builder)
	defer builders.Put(builder)
	for i := range b.parts {
		p := &b.parts[i]
		for _, chunk := range p.change.Chunks() {
			p.unread = cmp.Or(p.unread, unread[chunk])
		}
		p.problem = p.memory.Abandoned()
		if p.unread == nil && p.problem == nil {
			w.ChargeTo(p.memory)
			p.run(builder, current, &pacer{worker: w, memory: p.memory})
		}
	}
}

func (p *part) run(builder *edits.Builder, current map[Pos]*voxel.Chunk, pace *pacer) {
	changes, err := builder.Build(p.change, func(chunk Pos) *voxel.Chunk { return current[chunk] }, pace.proceed)
	p.places, p.bounds = changedPlaces(changes, pace.proceed)
	p.problem = pace.problem
	if err != nil && !errors.Is(err, edits.ErrStopped) {
		p.problem = &kernel.Problem{Reason: kernel.ReasonCondition, Message: err.Error()}
	}
	if p.problem == nil {
		p.changes = changes
	}
	if p.problem == nil && !p.doubted {
		for _, changed := range changes {
			current[changed.Pos] = changed.Cubes
		}
	}
}
