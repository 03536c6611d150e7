package kernel

import (
	"fmt"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Ref ends as the owner's earlier root with this id ends, or ended. Cancelling a
// Ref leaves that root running.
func Ref(id uint64) Task { return Task{kind: kindRef, number: id} }

func init() {
	kinds[kindRef] = behavior{
		name:       "ref",
		check:      func(c *checker, t spec) { checkTarget(c, t.field(), t.number) },
		begin:      beginRef,
		waitingFor: func(r running) string { return fmt.Sprint("root ", r.detail().total) },
	}
}

// sharedResult is what the refs to one root have in common: the wait for its end, and afterwards
// its result.
type sharedResult struct {
	ended   bool
	result  Completion
	waiters node.Queue
	// pins counts the unfinished trees that name the root. While there are any, the result counts
	// as their owner's memory.
	pins int
}

func (s *sharedResult) pin(u *usage) {
	if s.pins == 0 {
		u.sizeBytes += s.result.heapBytes()
	}
	s.pins++
}

func (s *sharedResult) unpin(u *usage) {
	s.pins--
	if s.pins == 0 {
		u.sizeBytes -= s.result.heapBytes()
	}
}

// publish records how the root ended, and has its refs follow.
func (s *sharedResult) publish(o *Owner, result *Completion) {
	s.ended, s.result = true, *result
	if s.pins > 0 {
		o.usage.sizeBytes += result.heapBytes()
	}
	o.work.push(continuation{run: followRef, state: s, pause: mayPause})
}

// followRef ends the oldest ref that still waits for a root.
func followRef(o *Owner, c continuation) {
	shared := c.state.(*sharedResult)
	for len(shared.waiters) > 0 {
		h := shared.waiters[0]
		shared.waiters = shared.waiters[1:]
		if n := o.world.nodes.Find(h); n != nil {
			o.work.push(c)
			result := shared.result
			running{o, h.Index(), n}.end(&result, ReasonParentEnded)
			return
		}
	}
	shared.waiters = nil
}

// scannedRootsPerWork is how much of the history one unit of work searches.
const scannedRootsPerWork = 128

// checkTarget fixes what a ref to id stands for.
func checkTarget(c *checker, field string, id uint64) {
	c.someID(field, id)
	if c.refused() || c.tree.targets[id] != nil {
		return
	}
	target := findTarget(c.owner, id)
	if target == nil {
		c.refuse(ReasonNotFound, field, fmt.Sprintf(
			"this owner has no root %d, running or among the last that ended, of which %d (max-history-roots) or %d bytes (max-history-bytes) are kept",
			id, c.limits.HistoryRoots, c.limits.HistoryBytes))
		return
	}
	if c.tree.targets == nil {
		c.tree.targets = map[uint64]*sharedResult{}
		c.tree.sizeBytes += smallMapBytes
	}
	c.tree.targets[id] = target
	c.tree.sizeBytes += targetBytes
}

// findTarget returns what a ref to id stands for at this moment, or nil.
func findTarget(o *Owner, id uint64) *sharedResult {
	i := o.roots.withID(id)
	if i == 0 {
		o.work.charge(o.history.count / scannedRootsPerWork)
		return o.history.find(id)
	}
	l := o.world.extras.labelOf(o.task(i).Node)
	if l.result == nil {
		l.result = new(sharedResult)
	}
	return l.result
}

func beginRef(r running, id uint64, _ *operands) {
	r.detail().total = id
	target := r.root().detail().targets[id]
	if target.ended {
		result := target.result
		r.end(&result, ReasonParentEnded)
		return
	}
	r.world().nodes.Enqueue(&target.waiters, r.handle())
}
