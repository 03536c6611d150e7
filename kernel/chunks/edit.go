package chunks

import (
	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// editState says how far an edit has got. It goes through them in order.
type editState uint8

const (
	// editQueued is in the backlog, and holds nothing but its request.
	editQueued editState = iota
	// editListing has its memory, and waits for a worker to list its chunks.
	editListing
	// editListed waits for the batches that are being built on its chunks.
	editListed
	// editBuilding is in a batch.
	editBuilding
	// editApplied waits for the disk.
	editApplied
)

// editSize keeps an owner's digs from waiting for its large fills.
type editSize uint8

const (
	// A smallEdit shares a batch with others.
	smallEdit editSize = iota
	// A largeEdit has one of its own.
	largeEdit
)

const (
	// smallEditChunks and smallEditPairs are the most that a small edit has.
	smallEditChunks, smallEditPairs = 64, 512
	// editBytes is the memory of an edit that waits, beside its request.
	editBytes = jobBytes + 384
	// buildBytes is the memory for each of an edit's chunks while it is built, beside any cubes. A small
	// edit does not count its chunks' cubes as they are loaded, and allows cubesBytes for each.
	buildBytes, cubesBytes = 224, 1024
)

// allowanceBytes is how much an owner's edits of each size may reserve before later ones wait.
var allowanceBytes = [...]int{smallEdit: 4 << 20, largeEdit: 4 << 20}

// edit is an edit or a load_scene.
type edit struct {
	*job
	editor *editor
	// sequence is its place in the start order of the world's edits.
	sequence uint64
	state    editState
	size     editSize
	// short says that it was last refused the memory to leave editQueued.
	short bool
	// doubted says that its transaction is expected to fail, so that later edits are not built on it.
	doubted bool
	// chunks and pairs are as in its editRequest.
	chunks, pairs int
	// allowedBytes is what it has of its owner's allowance.
	allowedBytes int

	backlog edits.Entry[edit]
	// inQueue is in its owner's waiting or, once it is applied, in its unsaved.
	inQueue, inUnapplied list.Node[edit]

	scene   *scene
	listing *listing
	change  edits.Edit // from editListed on
	// batch is its own in editBuilding, and in editListed the last that it found in its way.
	batch *batch

	revision uint64 // 0 until it is applied
	value    kernel.Value
}

// ownerEdits is the edits of one owner.
type ownerEdits struct {
	started uint64
	// unapplied has them all until they are applied, and waiting until they are in a batch.
	unapplied, waiting list.List[edit]
	// unsaved are applied, and wait for the disk, by revision.
	unsaved list.List[edit]
	// building counts those that are in batches.
	building     int
	allowedBytes [len(allowanceBytes)]int
	queues       [len(allowanceBytes)]work.Queues

	// surveying is the scene that is being read only to learn its bounds.
	surveying *scene

	inEditor, inSaving list.Node[ownerEdits]
	cursor             cursor
}

// listing is a worker's listing of the chunks that some fills reach.
type listing struct {
	request *work.Request
	// The worker writes these.
	change  edits.Edit
	problem *kernel.Problem
}

func (r editRequest) start(d *Driver, j *job) *kernel.Problem {
	e := &edit{job: j, chunks: r.chunks, pairs: r.pairs}
	// Nothing in a manual world ends before its frame does, so only chunks decide there.
	if r.chunks > smallEditChunks || r.pairs > smallEditPairs && !d.config.Manual {
		e.size = largeEdit
	}
	e.backlog.Footprint = r.footprint
	return d.editor.add(e, editBytes)
}

func (e *edit) queues() work.Queues {
	queues := &e.owner.edits.queues[e.size]
	if queues.Compute == nil {
		*queues = e.owner.queues.NewQueues()
	}
	return *queues
}

// reserve claims the memory for listing and building the edit, and reports whether it could. If
// the owner's earlier edits have too much, this one waits for them. Otherwise a refusal fails it.
func (e *edit) reserve() bool {
	sizeBytes := edits.ExpandedBytes(len(e.backlog.Footprint.Fills), e.chunks, e.pairs) + buildBytes*e.chunks
	if e.size == smallEdit {
		sizeBytes += cubesBytes * e.chunks
	}
	o := &e.owner.edits
	mayWait, allowed := o.building > 0 || o.waiting.Front() != e, o.allowedBytes[e.size]
	if mayWait && allowed > 0 && allowed+sizeBytes > allowanceBytes[e.size] {
		return false
	}
	problem := e.memory.Reserve(sizeBytes)
	e.short = problem != nil
	switch {
	case problem == nil:
		e.allowedBytes = sizeBytes
		o.allowedBytes[e.size] += sizeBytes
	case !mayWait:
		e.refuse(problem)
	}
	return problem == nil
}

// startListing lists the edit's chunks at once if that costs about as much as locking them.
func (e *edit) startListing() {
	fills, chunks, memory := e.backlog.Footprint.Fills, e.chunks, &e.memory
	if len(fills) == 1 || e.pairs <= smallEditPairs {
		e.state, e.change = editListed, edits.Expand(fills, chunks, func(int) bool { return true })
		return
	}
	l := new(listing)
	e.state, e.listing = editListing, l
	l.request = e.editor.tracker.Launch(work.Spec{Kind: "plan", Compute: func(w *workers.Worker) {
		pace := pacer{worker: w, memory: memory}
		l.change = edits.Expand(fills, chunks, pace.proceed)
		l.problem = pace.problem
	}}).Request(e.queues())
}

func (e *edit) finishListing() {
	switch l := e.listing; {
	case !l.request.Ready():
	case l.problem != nil:
		e.refuse(l.problem)
	default:
		e.state, e.change, e.listing = editListed, l.change, nil
	}
}

func (e *edit) release() { e.editor.remove(e) }

func (e *edit) waitingFor() string {
	switch {
	case e.state == editApplied:
		return "the disk; it has been applied"
	case e.state == editBuilding:
		return e.batch.waitingFor()
	case e.state == editListing:
		return "a worker to list its chunks"
	case e.scene != nil && e.scene.loading != nil:
		return e.scene.loading.waitingFor()
	case e.short:
		return withCause(waitingForEdits, waitingForMemory)
	}
	return "earlier edits"
}
